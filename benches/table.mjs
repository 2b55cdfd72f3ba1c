// A benchmark's rows as a Markdown table.

/**
 * @typedef {object} Row
 * @property {string} work What was measured.
 * @property {string} unit Such as "ms", "MB" or "requests". Less is always better.
 * @property {number} lakepath
 * @property {[name: string, value: number]} [peer] The same work done another way.
 * @property {{ faster: number } | { atMostTimes: number } | { atMost: number }} [target]
 *   `faster` and `atMostTimes` compare with the peer; `atMost` is in `unit`.
 * @property {number} [earlier] lakepath's figure at another commit.
 */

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

/** @param {Row} row */
export function cells(row) {
  const { work, unit, lakepath, peer } = row;
  const [target, met] = verdict(row) ?? [];
  const beside = peer ? `${peer[0]}: ${figure(peer[1])} ${unit}` : "";
  const result = target ? (met ? "met" : "missed") : "";
  return [work, `${figure(lakepath)} ${unit}`, beside, ratio(row), target ?? "", result];
}

/**
 * Gives each of one benchmark's rows its earlier figure. Rows of one name are paired in order.
 * @param {Row[]} rows
 * @param {Row[]} earlierRows
 * @returns {Row[]}
 */
export function withEarlier(rows, earlierRows) {
  return rows.map((row) => {
    const isAlike = (/** @type {Row} */ other) => other.work === row.work && other.unit === row.unit;
    return { ...row, earlier: earlierRows.filter(isAlike)[rows.filter(isAlike).indexOf(row)]?.lakepath };
  });
}

/** @param {Row} row */
function comparison({ work, unit, lakepath, earlier }) {
  if (earlier === undefined) return ["not measured", ""];
  const isSame = figure(earlier) === figure(lakepath);
  return [
    `${figure(earlier)} ${unit}`,
    isSame ? "the same" : ratio({ work, unit, lakepath, peer: ["", earlier] }),
  ];
}

/** @param {string[][]} lines The first holds the titles. */
function markdown(lines) {
  const [titles = [], ...body] = lines;
  const widths = titles.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const padded = (/** @type {string[]} */ line) =>
    `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [titles, widths.map((width) => "-".repeat(width)), ...body].map(padded).join("\n");
}

/**
 * @param {Row[]} rows
 * @param {string} [commit] The one that they are compared with.
 */
export function table(rows, commit) {
  const titles = ["Work", "lakepath", "Beside", "Ratio", "Target", "Result"];
  if (!commit) return markdown([titles, ...rows.map(cells)]);
  return markdown([
    [...titles, `At ${commit}`, "Now"],
    ...rows.map((row) => [...cells(row), ...comparison(row)]),
  ]);
}
