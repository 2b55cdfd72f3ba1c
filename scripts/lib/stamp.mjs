// Decides whether a build is needed. Every `npm start` pays for this, so it loads little.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = join(ROOT, "build");
export const DIST = join(ROOT, "dist");

const STAMP = join(BUILD, "package.stamp");
const FOLDERS = ["src", "pkg", "www", "examples", "schemas", "scripts", "tools"];
const FILES = ["Cargo.toml", "Cargo.lock", "package.json", "package-lock.json", "tsconfig.json"];
const PRODUCTS = ["dist/cli.js", "dist/lakepath.wasm", "node_modules/aws4fetch"];

/**
 * A hash of the names and contents of these files and of all below these folders.
 * @param {string[]} paths
 */
export function fingerprint(paths) {
  const hash = createHash("sha1");
  /** @param {string} path */
  const add = (path) => {
    const absolute = resolve(ROOT, path);
    const stats = statSync(absolute, { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path}\0${stats.size}\0`).update(readFileSync(absolute));
    if (!stats?.isDirectory()) return;
    for (const name of readdirSync(absolute).sort()) {
      if (name !== "node_modules" && !name.startsWith(".")) add(`${path}/${name}`);
    }
  };
  paths.forEach(add);
  return hash.digest("hex");
}

/**
 * Builds dist/, unless it was built from these very sources.
 * @param {{ dev?: boolean }} [options] `dev` compiles in seconds and runs several times slower.
 */
export async function ensureBuilt({ dev = false } = {}) {
  const wanted = `${dev ? "dev" : "release"} ${fingerprint([...FOLDERS, ...FILES])}`;
  const isCurrent = () =>
    [STAMP, ...PRODUCTS].every((path) => existsSync(resolve(ROOT, path))) &&
    readFileSync(STAMP, "utf8") === wanted;
  if (isCurrent()) return;

  const { main } = await import("./shell.mjs");
  const { withLock } = await import("./lock.mjs");
  const { buildPackage } = await import("./package.mjs");
  await main(() =>
    withLock(join(BUILD, "lock"), async () => {
      if (isCurrent()) return;
      rmSync(STAMP, { force: true });
      await buildPackage(dev);
      writeFileSync(STAMP, wanted);
    }),
  );
}
