import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ROOT } from "../../scripts/lib/paths.mjs";
import { tempDir } from "./files.mjs";
import { succeed } from "./processes.mjs";

export const WASM = join(ROOT, "dist", "lakepath.wasm");

export const LAYOUT_WASM = join(ROOT, "dist", "lakepath-layout.wasm");

/** The most bytes allowed for each gzipped module, and for the installed package with its dependencies. */
export const BUDGETS = { wasm: 1_600_000, layout: 350_000, installed: 15_000_000 };

/** Whether this is a `--dev` build, of which no size can be asked. CI never has one. */
export const isUnoptimised = () =>
  !process.env.CI &&
  WebAssembly.Module.customSections(new WebAssembly.Module(readFileSync(WASM)), "name").length > 0;

export const gzippedSize = (file) => gzipSync(readFileSync(file), { level: 9 }).length;

export function folderSize(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0);
}

/** Runs npm without the settings that an outer `npm test` in this checkout hands down. */
export function npm(args, options) {
  const env = { npm_config_local_prefix: undefined, npm_config_loglevel: "error", ...options.env };
  return succeed("npm", args, { ...options, env });
}

/** A new project outside the checkout, with one package or several installed. */
export async function installInProject(specs, options) {
  const cwd = tempDir({ "package.json": '{ "private": true, "type": "module" }' });
  await npm(["install", "--no-audit", "--no-fund", "--prefer-offline", ...[specs].flat()], {
    cwd,
    ...options,
  });
  return cwd;
}

/** The path of the tarball that `npm publish` would upload for the present build. */
export async function pack() {
  const folder = tempDir();
  await npm(["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: ROOT });
  return join(folder, readdirSync(folder)[0]);
}
