// The tarball in each bundler, with no configuration.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { build } from "esbuild";
import * as support from "../support/index.mjs";
import { LAYOUT_PROBE, LAYOUT_RESULT, PROBE, PROBE_RESULT } from "./probe.mjs";

const { succeed } = support;
const tarball = await support.pack();
const BOTH = [PROBE_RESULT, LAYOUT_RESULT];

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

describe("in a page", await support.needs("chromium"), () => {
  let browser;
  before(async () => {
    browser = await support.launchChromium();
  });
  after(() => browser.close());

  async function shownAt(url) {
    const page = await browser.newPage();
    const failed = new Promise((_, reject) => page.on("pageerror", reject));
    await page.goto(url, { timeout: 120_000 });
    const shown = page.textContent("output:not(:empty)", { timeout: 120_000 });
    return JSON.parse(await Promise.race([shown, failed]));
  }

  for (const version of ["6.4.6", "7.3.8", "8.4.5"]) {
    test(`Vite ${version}, built and in development`, async (t) => {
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
      for (const { url } of [built, development]) assert.deepEqual(await shownAt(url), BOTH);
    });
  }

  for (const bundler of ["--webpack", "--turbopack"]) {
    test(`Next.js ${bundler}: a client component, a Node route and an edge route`, async (t) => {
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
