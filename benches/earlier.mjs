// An earlier commit, built, with today's benchmarks beside it, so that both builds get the same work.
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, TARGET } from "../scripts/lib/paths.mjs";
import { Failure, output, progress, run } from "../scripts/lib/shell.mjs";
import { ensurePackages } from "../scripts/lib/toolchain.mjs";

/** @param {string} revision */
export function findCommit(revision) {
  const commit = output("git", [
    "rev-parse",
    "--short",
    "--verify",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
  if (!commit) throw new Failure(`there is no commit "${revision}" in this checkout`);
  return commit;
}

/**
 * @param {string} commit
 * @param {string} folder
 */
function build(commit, folder) {
  progress(`building ${commit}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run("git", ["archive", "--output", join(folder, "sources.tar"), commit]);
  run("tar", ["-xf", "sources.tar"], { cwd: folder });
  run(process.execPath, ["scripts/build.mjs"], { cwd: folder });
}

/**
 * Gives the root of the commit's copy, which is built only once.
 * @param {string} commit
 */
export function prepareCommit(commit) {
  const folder = join(TARGET, "against", commit);
  const stamp = join(folder, "built");
  if (!existsSync(stamp)) {
    build(commit, folder);
    writeFileSync(stamp, "");
  }
  const filter = (/** @type {string} */ path) => basename(path) !== "node_modules";
  for (const name of ["benches", "scripts", "tests"])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter });
  ensurePackages(join(folder, "tests"));
  return folder;
}
