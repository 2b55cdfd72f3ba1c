// npm run bench [-- --against COMMIT] [NAME...]: runs benches/NAME.bench.mjs, or all, and prints one table.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../scripts/lib/paths.mjs";
import { Failure, main, progress } from "../scripts/lib/shell.mjs";
import { ensureBuilt } from "../scripts/lib/stamp.mjs";
import { ensurePackages } from "../scripts/lib/toolchain.mjs";
import { findCommit, prepareCommit } from "./earlier.mjs";
import { table, withEarlier } from "./table.mjs";

/** @typedef {import("./table.mjs").Row} Row */

/**
 * Each benchmark gets a process of its own, so that none inherits another's heap or warm code.
 * @param {string} root
 * @param {string} name
 */
async function runBenchmark(root, name) {
  /** @type {Row[]} */
  const rows = [];
  const child = fork(join(root, "benches", `${name}.bench.mjs`), {
    cwd: root,
    execArgv: ["--expose-gc"],
    stdio: ["ignore", 2, 2, "ipc"],
  });
  child.on("message", (row) => rows.push(/** @type {Row} */ (row)));
  const [status] = await once(child, "close");
  return { rows, finished: status === 0 };
}

function parseCommandLine() {
  try {
    return parseArgs({ options: { against: { type: "string" } }, allowPositionals: true });
  } catch (thrown) {
    throw new Failure(/** @type {Error} */ (thrown).message);
  }
}

/** @param {string[]} asked */
function chooseBenchmarks(asked) {
  const files = readdirSync(join(ROOT, "benches"));
  const known = files.flatMap((file) => file.match(/^(.*)\.bench\.mjs$/)?.[1] ?? []);
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown) throw new Failure(`there is no benchmark "${unknown}"; there are ${known.join(", ")}`);
  return asked.length > 0 ? asked : known;
}

await main(async () => {
  const { values, positionals } = parseCommandLine();
  const names = chooseBenchmarks(positionals);
  const commit = values.against === undefined ? undefined : findCommit(values.against);

  await ensureBuilt();
  ensurePackages(join(ROOT, "tests"));
  const earlierRoot = commit && prepareCommit(commit);

  /** @type {Row[]} */
  const rows = [];
  const failed = [];
  for (const name of names) {
    progress(`measuring ${name}`);
    const now = await runBenchmark(ROOT, name);
    if (!now.finished) failed.push(name);
    if (earlierRoot) progress(`measuring ${name} at ${commit}`);
    const earlier = earlierRoot ? await runBenchmark(earlierRoot, name) : undefined;
    rows.push(...withEarlier(now.rows, earlier?.rows ?? []));
  }

  const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`${table(rows, commit)}\n\n${machine}, ${process.platform}, Node ${process.versions.node}`);
  if (failed.length > 0) throw new Failure(`did not finish: ${failed.join(", ")}`);
});
