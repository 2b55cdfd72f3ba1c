// What every NAME.bench.mjs uses to time its work and to report it to run.mjs.
import { cells } from "./table.mjs";

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/**
 * The median wall time of `work` in milliseconds.
 * @param {(run: number) => unknown} work Gets a new number on each call, the warm-up included.
 * @param {{ runs?: number, warmup?: number }} [options]
 */
export async function time(work, { runs = 9, warmup = 1 } = {}) {
  const times = [];
  for (let run = 0; run < warmup + runs; run++) {
    const start = performance.now();
    await work(run);
    times.push(performance.now() - start);
  }
  return median(times.slice(warmup));
}

/**
 * The CPU time of all threads for one run of `work`, and its result.
 * @template T
 * @param {() => T} work
 */
export async function cpuTime(work) {
  const start = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(start);
  return { ms: (user + system) / 1000, result };
}

/**
 * The median wall times of several works in milliseconds. They take turns, so that a busy spell hits them alike.
 * @param {(() => unknown)[]} works
 * @param {{ runs: number, warmup: number }} options
 */
export async function timeInTurns(works, { runs, warmup }) {
  const times = works.map(() => /** @type {number[]} */ ([]));
  for (let run = 0; run < warmup + runs; run++) {
    for (const [index, work] of works.entries()) times[index]?.push(await time(work, { runs: 1, warmup: 0 }));
  }
  return times.map((each) => median(each.slice(warmup)));
}

/**
 * Adds a row to the table of run.mjs, or prints it when the benchmark runs on its own.
 * @param {import("./table.mjs").Row} row
 */
export function report(row) {
  if (process.send) process.send(row);
  else console.log(cells(row).filter(Boolean).join(" | "));
}
