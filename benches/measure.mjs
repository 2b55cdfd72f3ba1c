// What every NAME.bench.mjs uses to time its work and to report it to run.mjs.

/**
 * @typedef {object} Row
 * @property {string} work What was measured.
 * @property {string} unit Such as "ms", "MB" or "requests". Less is always better.
 * @property {number} lakepath
 * @property {[name: string, value: number]} [peer] The same work done another way.
 * @property {{ faster: number } | { atMostTimes: number } | { atMost: number }} [target]
 *   `faster` and `atMostTimes` compare with the peer; `atMost` is in `unit`.
 */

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

/** @param {number} value */
const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 6 });

/**
 * @param {Row} row
 * @returns {[target: string, met: boolean] | undefined}
 */
function verdict({ lakepath, peer, target, unit }) {
  if (!target) return undefined;
  const other = peer?.[1] ?? Number.NaN;
  if ("atMost" in target) return [`at most ${figure(target.atMost)} ${unit}`, lakepath <= target.atMost];
  if ("atMostTimes" in target)
    return [`at most ${target.atMostTimes}x`, lakepath <= other * target.atMostTimes];
  return [target.faster === 1 ? "no slower" : `${target.faster}x faster`, lakepath * target.faster <= other];
}

/** @param {Row} row */
function ratio({ lakepath, peer, target, unit }) {
  if (!peer) return "";
  if ((target && "atMostTimes" in target) || lakepath > peer[1])
    return `${figure(lakepath / peer[1])}x as much`;
  return `${figure(peer[1] / lakepath)}x ${/^[nµm]?s$/.test(unit) ? "faster" : "less"}`;
}

export const COLUMNS = ["Work", "lakepath", "Beside", "Ratio", "Target", "Result"];

/**
 * Adds a row to the table of run.mjs, or prints it when the benchmark runs on its own.
 * @param {Row} row
 */
export function report(row) {
  const { work, unit, lakepath, peer } = row;
  const [target, met] = verdict(row) ?? [];
  const beside = peer ? `${peer[0]}: ${figure(peer[1])} ${unit}` : "";
  const result = target ? (met ? "met" : "missed") : "";
  const cells = [work, `${figure(lakepath)} ${unit}`, beside, ratio(row), target ?? "", result];
  if (process.send) process.send(cells);
  else console.log(cells.filter(Boolean).join(" | "));
}
