// Whose a report's bytes are, and what they cost.
import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import { cell } from "./csv.js";
import type { FileCount, OrphansSummary, TabularBytes } from "./generated.js";

const PARTS = [
  "current-bytes",
  "ref-bytes",
  "history-bytes",
  "metadata-bytes",
  "orphan-bytes",
  "soft-deleted-bytes",
  "view-bytes",
  "other-bytes",
] as const;

/** `bytes` is the sum of the parts. Unlike a tabular's, `other-bytes` is without the soft-deleted and the views. */
export type Usage = Record<"objects" | "bytes" | (typeof PARTS)[number], number>;

export interface NamespaceBytes extends Usage {
  /** Empty for tables that are in no namespace. */
  name: string;
  tabulars: number;
}

export interface PriceOptions {
  /** For storing 2^30 bytes for a month, in any currency. */
  pricePerGb?: number;
}

const FIGURES = ["objects", "bytes", ...PARTS] as const;

const NOTHING = Object.fromEntries(FIGURES.map((key) => [key, 0])) as Usage;

/** @internal */
export function usageOf(row: TabularBytes): Usage {
  const usage = { ...NOTHING, objects: row.objects };
  for (const part of ["current", "ref", "history", "metadata", "orphan"] as const)
    usage[`${part}-bytes`] = row[`${part}-bytes`];
  const rest = row.state === "soft-deleted" ? "soft-deleted" : row.kind === "view" ? "view" : "other";
  usage[`${rest}-bytes`] = row["other-bytes"];
  usage.bytes = PARTS.reduce((sum, part) => sum + usage[part], 0);
  return usage;
}

/** @internal Earlier releases' reports have only the whole name. */
export const namespaceOf = ({ namespace, name }: TabularBytes): string =>
  namespace ?? name.split(".").slice(0, -1).join(".");

/** @internal */
export const namespaceLabel = (name: string): string => name || "(no namespace)";

/** @internal The largest first. */
export function byNamespace(tabulars: TabularBytes[]): NamespaceBytes[] {
  const sums = new Map<string, NamespaceBytes>();
  for (const row of tabulars) {
    const name = namespaceOf(row);
    const sum = sums.get(name) ?? { name, tabulars: 0, ...NOTHING };
    const usage = usageOf(row);
    sum.tabulars += 1;
    for (const key of FIGURES) sum[key] += usage[key];
    sums.set(name, sum);
  }
  return [...sums.values()].sort((left, right) => right.bytes - left.bytes);
}

/** @internal What some bytes cost a month, if there is a price. */
export function monthlyCost({ pricePerGb }: PriceOptions): ((bytes: number) => number) | undefined {
  if (pricePerGb === undefined) return undefined;
  if (!Number.isFinite(pricePerGb) || pricePerGb < 0)
    throw invalidInput("pricePerGb is a number such as 0.023");
  return (bytes) => (bytes / 2 ** 30) * pricePerGb;
}

/** @internal A shard has no figures and no orphans, which must not pass for a warehouse that has none. */
export function refuseShard({ shard }: OrphansSummary): void {
  if (shard) throw invalidInput("the report is of one shard: merge the shards first");
}

/** The parts of a listing that no tabular is charged for. */
function unowned({ summary }: OrphansSummary): [string, FileCount][] {
  return [
    ["unclaimed", summary.unclaimed],
    ["unknown", summary.unknown],
    ["trash", summary.trash],
  ];
}

/** A row for each tabular or each namespace, and then one for each part of the listing that is nobody's. */
export function usageCsv(
  report: OrphansSummary,
  options: PriceOptions & { by?: "table" | "namespace" } = {},
): string {
  refuseShard(report);
  const { by = "table" } = knownOptions(options, ["by", "pricePerGb"]);
  if (by !== "table" && by !== "namespace") throw invalidInput('by is "table" or "namespace"');
  const cost = monthlyCost(options);
  const note = report.incomplete ? "the search is incomplete" : "";
  const line = (labels: (string | null)[], usage: Usage): string => {
    const price = cost ? [cost(usage.bytes).toFixed(6)] : [];
    const cells = [
      report.warehouse,
      report["as-of"],
      ...labels,
      ...FIGURES.map((key) => usage[key]),
      ...price,
      note,
    ];
    return cells.map(cell).join(",");
  };
  const labels = by === "table" ? ["kind", "namespace", "name", "id", "state"] : ["kind", "namespace"];
  const owned =
    by === "table"
      ? report.tabulars.map((row) =>
          line([row.kind, namespaceOf(row), row.name, row.id, row.state], usageOf(row)),
        )
      : byNamespace(report.tabulars).map((row) => line(["namespace", row.name], row));
  const rest = unowned(report).map(([kind, { objects, bytes }]) =>
    line([kind, ...labels.slice(1).fill("")], { ...NOTHING, objects, bytes, "other-bytes": bytes }),
  );
  const header = ["warehouse", "as-of", ...labels, ...FIGURES, ...(cost ? ["monthly-cost"] : []), "note"];
  return `${[header.join(","), ...owned, ...rest].join("\r\n")}\r\n`;
}

/** @internal What is left of `other` without the soft-deleted and the views. */
export function notLookedInto({ summary }: OrphansSummary): FileCount {
  const left = (key: keyof FileCount): number =>
    Math.max(0, summary.other[key] - summary["soft-deleted"][key] - summary.views[key]);
  return { objects: left("objects"), bytes: left("bytes") };
}
