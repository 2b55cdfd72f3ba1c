// Installs the real programs that the build, the tests and the benchmarks use, outside the checkout.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { withLock } from "./lock.mjs";
import { Failure, progress, run, WINDOWS, which } from "./shell.mjs";

export const CACHE =
  process.env.LAKEPATH_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "lakepath");

const BIN = WINDOWS ? "Scripts" : "bin";

/** @param {string} name */
const markerOf = (name) => join(CACHE, name, ".installed");

/**
 * Whether the cache holds a whole install, as opposed to none or a broken one.
 * @param {string} name
 */
export const isCached = (name) => existsSync(markerOf(name));

/**
 * A component that lives in its own folder of the cache.
 * @param {string} name
 * @param {string} program
 * @param {(folder: string) => void} install
 */
function cached(name, program, install) {
  const folder = join(CACHE, name);
  return async () => {
    if (!isCached(name)) {
      await withLock(`${folder}.lock`, () => {
        if (isCached(name)) return;
        progress(`installing ${name} into ${folder}`);
        rmSync(folder, { recursive: true, force: true });
        install(folder);
        writeFileSync(markerOf(name), "");
      });
    }
    return join(folder, program);
  };
}

/**
 * @param {string} name
 * @param {string} program
 * @param {string[]} packages
 */
function fromConda(name, program, packages) {
  return cached(name, join("bin", program), (folder) => {
    if (!which("micromamba")) throw new Failure(`${name} is installed with micromamba, which is not on PATH`);
    run("micromamba", ["create", "--quiet", "--yes", "-p", folder, "-c", "conda-forge", ...packages]);
  });
}

/**
 * @param {string} name
 * @param {string} program
 * @param {string[]} packages
 */
function fromPypi(name, program, packages) {
  return cached(name, join(BIN, program), (folder) => {
    const python = which("python3", "python");
    if (!python) throw new Failure(`${name} needs Python 3, which is not on PATH`);
    run(python, ["-m", "venv", folder]);
    run(join(folder, BIN, "pip"), ["install", "--quiet", "--disable-pip-version-check", ...packages]);
  });
}

/**
 * @param {string} name
 * @param {() => Promise<string>} otherwise
 */
const onPathOr = (name, otherwise) => async () => which(name) ?? otherwise();

async function chromium() {
  const found = process.env.CHROMIUM ?? which("chromium", "chromium-browser", "google-chrome");
  if (!found) throw new Failure("Chromium is not on PATH: install it, or set CHROMIUM to its program");
  return found;
}

async function firefox() {
  const found = process.env.FIREFOX ?? which("firefox-esr", "firefox");
  if (!found) throw new Failure("Firefox is not on PATH: install it, or set FIREFOX to its program");
  return found;
}

const COMPONENTS = {
  rust: fromConda("rust", "cargo", ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"]),
  minio: onPathOr("minio", fromConda("minio-server", "minio", ["minio-server"])),
  deno: onPathOr("deno", fromConda("deno", "deno", ["deno"])),
  "lancedb-0.42.1": fromPypi("lancedb-0.42.1", "python", ["lancedb==0.42.1", "pylance==15.0.0"]),
  "lancedb-0.30.2": fromPypi("lancedb-0.30.2", "python", ["lancedb==0.30.2", "pylance==4.0.0"]),
  duckdb: fromPypi("duckdb", "python", ["duckdb==2.0.1"]),
  // DuckDB's Avro reader is not yet built for its newest release.
  "duckdb-avro": fromPypi("duckdb-avro", "python", ["duckdb==1.5.5", "duckdb-extension-avro==1.5.5"]),
  "duckdb-iceberg": fromPypi("duckdb-iceberg", "python", [
    "duckdb==1.5.5",
    ...["avro", "httpfs", "iceberg"].map((name) => `duckdb-extension-${name}==1.5.5`),
  ]),
  "duckdb-lance": fromPypi("duckdb-lance", "python", ["duckdb==1.5.5", "duckdb-extension-lance==1.5.5"]),
  pyiceberg: fromPypi("pyiceberg", "python", ["pyiceberg[pyarrow,sql-sqlite,snappy]==0.12.0"]),
  "gcs-emulator": fromPypi("gcs-emulator", "gcp-storage-emulator", ["gcp-storage-emulator==2026.7.19"]),
  pyspark: fromPypi("pyspark", "python", ["pyspark==4.3.0"]),
  java: onPathOr("java", fromConda("java", "java", ["openjdk=21"])),
  ruff: fromPypi("ruff", "ruff", ["ruff==0.17.8"]),
  "cargo-fuzz": onPathOr(
    "cargo-fuzz",
    cached("cargo-fuzz", join("bin", "cargo-fuzz"), (folder) =>
      run("cargo", ["install", "--quiet", "--debug", "--locked", "--root", folder, "cargo-fuzz@0.13.2"]),
    ),
  ),
  chromium,
  firefox,
};

/** @typedef {keyof typeof COMPONENTS} Component */

/**
 * The path of a component's program, installed first if need be. Throws a `Failure` that says why not.
 * @param {Component} name
 */
export function component(name) {
  return COMPONENTS[name]();
}
