// Runs one code block of the docs. docs/development.md lists the words that steer a run.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { transformSync } from "esbuild";
import * as support from "../support/index.mjs";

const { ROOT } = support;

/** A stand-in for the repository's root that samples may write to, with the package installed. */
export function scratchRoot() {
  const folder = support.tempDir({ "package.json": '{ "type": "module" }' });
  for (const path of ["examples", "schemas", "tests/data"].filter((each) => existsSync(join(ROOT, each))))
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  symlinkSync(join(ROOT, "tests/node_modules"), join(folder, "node_modules"));
  mkdirSync(join(folder, ".bin"));
  symlinkSync(support.CLI, join(folder, ".bin/lakepath"));
  return folder;
}

const pythonOf = (options) => (options.pyiceberg ? "pyiceberg" : support.LANCEDBS[0]);

/** The components that a block cannot run without. */
export function componentsOf({ language, options }) {
  const runtimes = [
    language === "python" && pythonOf(options),
    options.browser && "chromium",
    options.deno && "deno",
  ];
  return [...runtimes, ["minio", "catalog"].includes(options.needs) && "minio"].filter(Boolean);
}

async function startService(name) {
  return name === "minio" ? support.startMinio() : (await import(`./services/${name}.mjs`)).start();
}

/** The blocks of one page, which share a folder and whatever servers they start. */
export class PageRun {
  #cwd = scratchRoot();
  #services = new Map();
  #running = [];

  /** Gives what the block printed. */
  async run({ language, options, code, line }) {
    const file = join(this.#cwd, options.file ?? `sample-${line}.${language === "ts" ? "js" : language}`);
    const source = language === "ts" && !options.file ? transformSync(code, { loader: "ts" }).code : code;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, source);
    if (options.file) return "";
    if (options.fixture && !existsSync(join(this.#cwd, options.fixture))) {
      renameSync(support.fixture(options.fixture).root, join(this.#cwd, options.fixture));
    }
    if (options.worker) return this.#runWorker(file);
    if (options.browser) return this.#runInBrowser(file);
    return this.#runProgram(await commandFor(language, options, file), options);
  }

  async stop() {
    for (const each of this.#running.reverse()) await each.stop();
  }

  async #environment(service) {
    if (service && !this.#services.has(service))
      this.#services.set(service, this.#keep(await startService(service)));
    return {
      PATH: `${join(this.#cwd, ".bin")}${delimiter}${process.env.PATH}`,
      ...(await support.awayFromAws()),
      ...this.#services.get(service)?.env,
    };
  }

  #keep(started) {
    this.#running.push(started);
    return started;
  }

  async #runProgram([program, ...args], options) {
    const settings = { cwd: this.#cwd, env: await this.#environment(options.needs) };
    const result = options.server
      ? { status: 0, ...this.#keep(await support.startServer(program, args, settings)).printed }
      : await support.execute(program, args, settings);
    const printed = result.stdout + result.stderr;
    assert.equal(result.status, Number(options.exit ?? 0), `ended with ${result.status}\n${printed}`);
    return printed;
  }

  async #runWorker(entry) {
    const response = await fetch(this.#keep(await support.startWorker({ entry })).url);
    const body = await response.text();
    assert.ok(response.status < 500, body);
    return body;
  }

  async #runInBrowser(file) {
    const capture = 'globalThis.printed = []; console.log = (...values) => printed.push(values.join(" "));';
    const source = `${capture}\n${readFileSync(file, "utf8")}`;
    const { page } = this.#keep(await support.startPage({ source, resolveDir: this.#cwd }));
    return page.evaluate(() => printed.join("\n"));
  }
}

async function commandFor(language, options, file) {
  if (language === "sh") return ["bash", "-e", file];
  if (language === "python") return [await support.component(pythonOf(options)), file];
  if (!options.deno) return [process.execPath, file];
  const permissions = ["--allow-read", "--allow-write", "--allow-env", "--allow-net=127.0.0.1"];
  return [
    await support.component("deno"),
    "run",
    "--no-lock",
    "--node-modules-dir=manual",
    ...permissions,
    file,
  ];
}
