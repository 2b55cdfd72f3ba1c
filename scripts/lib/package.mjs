// Everything from the sources to dist/.
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, progress, ROOT, run } from "./shell.mjs";
import { BUILD, DIST } from "./stamp.mjs";
import { ensurePackages, packageProgram } from "./toolchain.mjs";
import { buildWasm, MODULE } from "./wasm.mjs";

const ENTRIES = {
  "node-entry": "pkg/entries/node.ts",
  workerd: "pkg/entries/workerd.ts",
  browser: "pkg/entries/browser.ts",
  "edge-node": "pkg/entries/edge-node.ts",
  "edge-workerd": "pkg/entries/edge-workerd.ts",
  "edge-browser": "pkg/entries/edge-browser.ts",
  slim: "pkg/slim.ts",
  adapters: "pkg/adapters/index.ts",
  node: "pkg/node/index.ts",
  testing: "pkg/testing/index.ts",
  cli: "pkg/cli/main.ts",
  "audit-worker": "pkg/cli/commands/audit/worker.ts",
};

async function bundle() {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: ROOT,
    entryPoints: ENTRIES,
    outdir: DIST,
    bundle: true,
    splitting: true,
    inject: ["pkg/entries/shared.ts"],
    format: "esm",
    target: "es2023",
    alias: { "#bindings": join(BUILD, "lakepath.js") },
    tsconfigRaw: {},
    external: ["node:*", "aws4fetch", "./lakepath.wasm"],
  }).catch(() => {
    throw new Failure("bundling failed: see above");
  });
  copyFileSync(MODULE, join(DIST, "lakepath.wasm"));
  chmodSync(join(DIST, "cli.js"), 0o755);
}

function writeTypes() {
  run(process.execPath, [packageProgram("typescript", "tsc")]);
  // Some declarations mention the glue's classes, which no user ever holds. package.json's "imports" leads here.
  const classes = [...readFileSync(join(BUILD, "glue.d.ts"), "utf8").matchAll(/^export class (\w+)/gm)];
  const opaque = ["Core", ...classes.map(([, name]) => name)].map(
    (name) => `export type ${name} = unknown;\n`,
  );
  writeFileSync(join(DIST, "types/bindings.d.ts"), opaque.join(""));
}

/** @param {boolean} dev */
export async function buildPackage(dev) {
  ensurePackages(ROOT);
  progress(dev ? "building, unoptimised" : "building; the first time takes a few minutes");
  await buildWasm(dev);
  rmSync(DIST, { recursive: true, force: true });
  await bundle();
  writeTypes();
  // Like esbuild, this can be imported only once the packages are installed.
  const { buildPlayground } = await import("../../www/build.mjs");
  await buildPlayground({ outdir: join(DIST, "playground"), dev });
}
