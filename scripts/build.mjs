import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const dev = process.argv.includes("--dev");
const run = (command, ...args) => execFileSync(command, args, { stdio: "inherit" });

const target = "wasm32-unknown-unknown";
run(
  "cargo",
  "rustc",
  "-q",
  "--lib",
  "--crate-type=cdylib",
  `--target=${target}`,
  ...(dev ? [] : ["--release"]),
);
run(
  "cargo",
  "run",
  "-q",
  "-p",
  "lakepath-bindgen",
  `target/${target}/${dev ? "debug" : "release"}/lakepath.wasm`,
  "build",
);

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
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
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2023",
  alias: { "#bindings": "./build/lakepath.js" },
  tsconfigRaw: {},
  external: ["node:*", "aws4fetch", "./lakepath.wasm"],
});
copyFileSync("build/lakepath_bg.wasm", "dist/lakepath.wasm");
run("node_modules/.bin/tsc");
