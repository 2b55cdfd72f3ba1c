// The package as users get it: packed, installed outside the checkout, and loaded by each runtime.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, createServer } from "vite";
import * as support from "../support/index.mjs";
import { assertWorks, PROBE, PROBE_RESULT } from "./probe.mjs";

const { ROOT, needs, succeed } = support;

const tarball = await support.pack();
const cwd = await support.installInProject(tarball);

function write(name, content) {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

const tool = (name) => join(ROOT, "tests/node_modules/.bin", name);
const MAIN = `import * as lakepath from "lakepath";\n${PROBE}`;

test("the command and the API work in Node", () => assertWorks(cwd));

test("the installed package is within its size budget and has one module", () => {
  const size = support.folderSize(join(cwd, "node_modules"));
  assert.ok(
    size <= support.BUDGETS.installed,
    `${size} bytes, over the budget of ${support.BUDGETS.installed}`,
  );
  const files = readdirSync(join(cwd, "node_modules/lakepath"), { recursive: true });
  assert.deepEqual(
    files.filter((file) => file.endsWith(".wasm")),
    ["dist/lakepath.wasm"],
  );
});

test("lakepath/slim says what it lacks, then takes the module by hand", async () => {
  const script = `
    import assert from "node:assert/strict";
    import { readFileSync } from "node:fs";
    import * as lakepath from "lakepath/slim";
    ${PROBE}
    await assert.rejects(probe(), /call "init" first/);
    lakepath.init(readFileSync(new URL(import.meta.resolve("lakepath/lakepath.wasm"))));
    console.log(await probe());`;
  assert.deepEqual(
    (await succeed(process.execPath, [write("slim.js", script)], { cwd })).json(),
    PROBE_RESULT,
  );
});

test(
  "it works in Deno, local folders included, with only the permission to read",
  await needs("deno"),
  async () => {
    const script = `${MAIN}
    console.log(await probe());
    console.log(JSON.stringify(await (await lakepath.connect(Deno.args[0])).tableNames()));`;
    const args = [
      "run",
      "--no-lock",
      "--allow-read",
      write("deno.js", script),
      support.fixture("mixed").root,
    ];
    assert.deepEqual((await support.deno(args, { cwd })).lines(), [PROBE_RESULT, ["orders", "users"]]);
  },
);

test("it works in workerd", async (t) => {
  const entry = write(
    "worker.js",
    `${MAIN}\nexport default { fetch: async () => new Response(await probe()) };`,
  );
  const worker = await support.startWorker({ entry });
  t.after(worker.stop);
  assert.deepEqual(await (await fetch(worker.url)).json(), PROBE_RESULT);
});

test(
  "it works in a page, built by Vite or served by its development server",
  await needs("chromium"),
  async (t) => {
    write("page.js", `${MAIN}\ndocument.querySelector("output").textContent = await probe();`);
    write("index.html", '<!doctype html><output></output><script type="module" src="page.js"></script>');
    const settings = { root: cwd, configFile: false, logLevel: "error" };
    await build(settings);
    const built = await support.serveFolders(join(cwd, "dist"));
    const development = await (
      await createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })
    ).listen();
    const browser = await support.launchChromium();
    t.after(() => Promise.all([browser.close(), built.stop(), development.close()]));
    for (const url of [built.url, development.resolvedUrls.local[0]]) {
      const page = await browser.newPage();
      const failed = new Promise((_, reject) => page.on("pageerror", reject));
      await page.goto(url);
      assert.deepEqual(
        JSON.parse(await Promise.race([page.textContent("output:not(:empty)"), failed])),
        PROBE_RESULT,
      );
    }
  },
);

test("publint finds nothing", () => succeed(tool("publint"), ["run", "--strict", tarball]));

test("every entry's types resolve", () =>
  succeed(tool("attw"), [
    tarball,
    "--profile",
    "esm-only",
    "--no-definitely-typed",
    "--exclude-entrypoints",
    "lakepath.wasm",
  ]));

test("the types hold in a strict project, with the browser's library or with Node's", async () => {
  const anywhere = ["", "/slim", "/adapters", "/edge", "/testing"];
  const node = ["--lib", "es2023", "--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
  for (const [entries, library] of [
    [anywhere, ["--lib", "es2023,dom"]],
    [[...anywhere, "/node"], node],
  ]) {
    const source = entries.map((entry, index) => `export * as e${index} from "lakepath${entry}";`).join("\n");
    const options = ["--noEmit", "--strict", "--module", "nodenext", ...library];
    await succeed(join(ROOT, "node_modules/.bin/tsc"), [...options, write("types.ts", source)], { cwd });
  }
});
