// The tarball in each bundler, with no configuration.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { build } from "esbuild";
import * as support from "../support/index.mjs";
import { LAYOUT_PROBE, LAYOUT_RESULT, PROBE, PROBE_RESULT } from "./probe.mjs";

const { succeed } = support;
const tarball = await support.pack();
const BOTH = [PROBE_RESULT, LAYOUT_RESULT];

const MARKS = {
  azure: "x-ms-blob-type",
  gcs: "ifGenerationMatch",
  aws: "AWS_CONTAINER_CREDENTIALS_FULL_URI",
};

/** The parts that load on demand which these scripts hold. */
const extrasIn = (scripts) =>
  Object.keys(MARKS).filter((name) => scripts.some((script) => script.includes(MARKS[name])));

/** A project with the tarball, these packages and these files, and `both()` in both.js. */
async function project(packages, files) {
  const cwd = await support.installInProject([tarball, ...packages]);
  const probes = {
    "whole.js": `import * as lakepath from "lakepath";\nexport ${PROBE}`,
    "small.js": `import * as lakepath from "lakepath/layout";\nexport ${LAYOUT_PROBE}`,
    "both.js": `import { probe as whole } from "./whole.js";
      import { probe as small } from "./small.js";
      export const both = async () => "[" + [await whole(), await small()] + "]";`,
  };
  for (const [name, text] of Object.entries({ ...probes, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return cwd;
}

test("an esbuild bundle for Node runs alone, as CommonJS and as a module", async () => {
  const main = `import { connect } from "lakepath"; import { both } from "./both.js";
    connect("./lake").then((db) => db.createTable("t", [{ id: 1 }])).then(both).then(console.log);`;
  const cwd = await project([], { "main.js": main });
  for (const [format, name] of [
    ["cjs", "main.cjs"],
    ["esm", "main.mjs"],
  ]) {
    const alone = support.tempDir();
    const outfile = join(alone, name);
    await build({
      absWorkingDir: cwd,
      entryPoints: ["main.js"],
      bundle: true,
      platform: "node",
      format,
      outfile,
    });
    assert.deepEqual((await succeed(process.execPath, [outfile], { cwd: alone })).json(), BOTH);
  }
});

test("a Worker's bundle holds only the adapters that it can reach, and never AWS's credential chain", async () => {
  const cwd = await project([], {});
  const extrasOf = async (contents, options) => {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: cwd },
      bundle: true,
      write: false,
      format: "esm",
      conditions: ["workerd"],
      external: ["*.wasm"],
      ...options,
    });
    return extrasIn(outputFiles.map(({ text }) => text));
  };
  const catalog = 'export { connect } from "lakepath"; export { createHandler } from "lakepath/edge";';
  assert.deepEqual(await extrasOf('export { r2, s3 } from "lakepath/adapters";'), []);
  assert.deepEqual(await extrasOf(catalog), ["azure", "gcs"]);
  assert.deepEqual(await extrasOf('export { audit } from "lakepath";'), ["azure", "gcs"]);
  assert.ok((await extrasOf(catalog, { platform: "node", conditions: ["module"] })).includes("aws"));
});

const older = await support.onlyWithAll();

describe("in a page", await support.needs("chromium"), () => {
  let browser;
  before(async () => {
    browser = await support.launchChromium();
  });
  after(() => browser.close());

  async function shownAt(url, scripts = []) {
    const page = await browser.newPage();
    page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.url()));
    const failed = new Promise((_, reject) => page.on("pageerror", reject));
    await page.goto(url, { timeout: 120_000 });
    const shown = page.textContent("output:not(:empty)", { timeout: 120_000 });
    return JSON.parse(await Promise.race([shown, failed]));
  }

  for (const [version, options] of [
    ["6.4.6", older],
    ["7.3.8", older],
    ["8.4.5", {}],
  ]) {
    test(`Vite ${version}, built and in development`, options, async (t) => {
      const cwd = await project([`vite@${version}`], {
        "index.html": '<!doctype html><output></output><script type="module" src="page.js"></script>',
        "page.js": `import { both } from "./both.js";
          both().then((text) => document.querySelector("output").append(text));`,
      });
      const [vite, env] = [join(cwd, "node_modules/.bin/vite"), { NO_COLOR: "1" }];
      await succeed(vite, ["build"], { cwd, env });
      const built = await support.serveFolders(join(cwd, "dist"));
      const port = String(await support.freePort());
      const development = await support.startServer(vite, ["--host", "127.0.0.1", "--port", port], {
        cwd,
        env,
      });
      t.after(() => Promise.all([built.stop(), development.stop()]));
      const loaded = [];
      assert.deepEqual(await shownAt(built.url, loaded), BOTH);
      assert.deepEqual(await shownAt(development.url), BOTH);
      const read = (name) => readFileSync(join(cwd, "dist/assets", name.split("/").at(-1)), "utf8");
      assert.ok(extrasIn(readdirSync(join(cwd, "dist/assets")).map(read)).includes("azure"));
      assert.ok(loaded.length > 0);
      assert.deepEqual(extrasIn(loaded.map(read)), []);
    });
  }

  for (const [bundler, options] of [
    ["--webpack", older],
    ["--turbopack", {}],
  ]) {
    test(`Next.js ${bundler}: a client component, a Node route and an edge route`, options, async (t) => {
      const route = (runtime) => `import { both } from "../../both.js";
        export const runtime = "${runtime}";
        export const dynamic = "force-dynamic";
        export async function GET() { return new Response(await both()); }`;
      const cwd = await project(["next@16.5.3", "react@19.3.1", "react-dom@19.3.1"], {
        // With "type": "module", Next.js builds no edge route under webpack.
        "package.json": '{ "private": true }',
        "app/layout.js":
          "export default function Layout({ children }) { return <html><body>{children}</body></html>; }",
        "app/page.js": `"use client";
          import { useEffect, useState } from "react";
          import { both } from "../both.js";
          export default function Page() {
            const [text, setText] = useState("");
            useEffect(() => void both().then(setText), []);
            return <output>{text}</output>;
          }`,
        "app/node/route.js": route("nodejs"),
        "app/edge/route.js": route("edge"),
      });
      const [next, env] = [
        join(cwd, "node_modules/.bin/next"),
        { NEXT_TELEMETRY_DISABLED: "1", NO_COLOR: "1" },
      ];
      await succeed(next, ["build", bundler], { cwd, env });
      const port = String(await support.freePort());
      const server = await support.startServer(next, ["start", "-H", "127.0.0.1", "-p", port], { cwd, env });
      t.after(server.stop);
      assert.deepEqual(await shownAt(server.url), BOTH);
      for (const path of ["/node", "/edge"]) {
        const text = await (await fetch(server.url + path)).text();
        assert.equal(text, JSON.stringify(BOTH), `${path}: ${server.printed.stderr}`);
      }
    });
  }
});
