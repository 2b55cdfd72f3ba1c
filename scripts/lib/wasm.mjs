// Rust to build/: the module, its JavaScript glue and the glue's types.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Failure, progress, ROOT, run } from "./shell.mjs";
import { BUILD, fingerprint } from "./stamp.mjs";
import { ensureRust, packageProgram, WASM_TARGET } from "./toolchain.mjs";

export const MODULE = join(BUILD, "lakepath.wasm");

const WASM_OPT = [
  "-Oz",
  // LLVM has inlined what pays. Further inlining only makes the code compress worse.
  "--one-caller-inline-max-function-size=0",
  // The lowest addresses are the far end of the stack.
  "--low-memory-unused",
  // Functions with like names have like code, which gzip finds only close by.
  "--reorder-functions-by-name",
  "--strip-debug",
  "--strip-producers",
  ...["simd", "bulk-memory", "reference-types", "multivalue", "sign-ext", "nontrapping-float-to-int"].map(
    (feature) => `--enable-${feature}`,
  ),
];

function releaseEnvironment() {
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  // Panics name their source file, which must not tell where the module was built.
  const remap = `--remap-path-prefix=${cargoHome}=cargo`;
  // LLVM inlines a function marked #[inline] six times as readily as any other, even when optimising for size.
  const flags = ["-Ctarget-feature=+simd128", "-Cllvm-args=-inlinehint-threshold=50", remap];
  return { ...process.env, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") };
}

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
async function cargo(args, env) {
  const [status] = await once(spawn("cargo", args, { cwd: ROOT, env, stdio: ["ignore", 2, 2] }), "close");
  if (status !== 0) throw new Failure(`cargo ${args.join(" ")} failed: see above`);
}

/** @param {boolean} dev */
async function compile(dev) {
  await ensureRust();
  const library = ["rustc", "--quiet", "--lib", "--crate-type=cdylib", `--target=${WASM_TARGET}`];
  // Link-time optimisation keeps one core busy, so the glue generator compiles beside it.
  await Promise.all([
    dev ? cargo(library, process.env) : cargo([...library, "--release"], releaseEnvironment()),
    cargo(["build", "--quiet", "--package", "lakepath-bindgen"], process.env),
  ]);
  const target = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
  return join(target, WASM_TARGET, dev ? "debug" : "release", "lakepath.wasm");
}

/** Wraps the glue, which assumes one instance for ever, in a function, so that a trapped one can be replaced. */
async function writeBindings() {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    stdin: { contents: 'export * from "./glue.js";', resolveDir: BUILD },
    bundle: true,
    write: false,
    format: "iife",
    globalName: "glue",
  });
  const code = `${outputFiles[0]?.text}glue.initSync({ module });\nreturn { ...glue };`;
  writeFileSync(join(BUILD, "lakepath.js"), `export function instantiate(module) {\n${code}\n}\n`);
  const types = [
    'export type * from "./glue.js";',
    'export type Core = typeof import("./glue.js");',
    "export function instantiate(module: WebAssembly.Module): Core;",
  ];
  writeFileSync(join(BUILD, "lakepath.d.ts"), `${types.join("\n")}\n`);
}

/** @param {boolean} dev Leaves the module unoptimised, with its function names. */
export async function buildWasm(dev) {
  const compiled = await compile(dev);
  const stamp = join(BUILD, "wasm.stamp");
  const inputs = fingerprint([compiled, "tools", "scripts/lib/wasm.mjs", "package-lock.json"]);
  if (existsSync(MODULE) && existsSync(stamp) && readFileSync(stamp, "utf8") === inputs) return;
  rmSync(stamp, { force: true });

  run("cargo", ["run", "--quiet", "--package", "lakepath-bindgen", compiled, BUILD]);
  await writeBindings();
  const bound = join(BUILD, "glue_bg.wasm");
  if (dev) {
    writeFileSync(MODULE, readFileSync(bound));
  } else {
    progress("optimising the module");
    run(process.execPath, [packageProgram("binaryen", "wasm-opt"), ...WASM_OPT, bound, "-o", MODULE]);
  }
  writeFileSync(stamp, inputs);
}
