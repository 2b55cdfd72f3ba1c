// npm run lint [-- --dev]: every formatter, linter and type checker. All run, even after one fails.
import { component } from "./lib/components.mjs";
import { Failure, main, passes, progress } from "./lib/shell.mjs";
import { ensureBuilt } from "./lib/stamp.mjs";
import { ensureRust, packageProgram, WASM_TARGET } from "./lib/toolchain.mjs";

await main(async () => {
  // The build checks the types of pkg/, and writes the ones that www/ is checked against.
  await ensureBuilt({ dev: process.argv.includes("--dev") });
  await ensureRust();
  const [node, ruff] = [process.execPath, await component("ruff")];
  const tsc = packageProgram("typescript", "tsc");
  const clippy = (/** @type {string[]} */ ...args) => [
    "cargo",
    "clippy",
    "--quiet",
    "--locked",
    ...args,
    "--",
    "-Dwarnings",
  ];
  const checks = {
    rustfmt: ["cargo", "fmt", "--all", "--check"],
    "rustfmt, fuzz targets": ["cargo", "fmt", "--check", "--manifest-path=fuzz/Cargo.toml"],
    "clippy, native": clippy("--workspace", "--all-targets"),
    "clippy, wasm32": clippy(`--target=${WASM_TARGET}`),
    "clippy, fuzz targets": clippy("--manifest-path=fuzz/Cargo.toml"),
    biome: [node, packageProgram("@biomejs/biome", "biome"), "check", "--error-on-warnings"],
    "ruff check": [ruff, "check", "--quiet"],
    "ruff format": [ruff, "format", "--check", "--quiet"],
    "tsc, www": [node, tsc, "--project", "www"],
    "tsc, scripts": [node, tsc, "--project", "scripts"],
  };
  const failed = Object.entries(checks).filter(([name, [program = "", ...args]]) => {
    progress(name);
    return !passes(program, args);
  });
  if (failed.length > 0) throw new Failure(`failed: ${failed.map(([name]) => name).join("; ")}`);
});
