// Each search has a worker of its own, which keeps the report.
import { memory } from "lakepath/adapters";
import {
  baseOfCopy,
  type OrphansOptions,
  type OrphansProgress,
  type OrphansReport,
  orphans,
  orphansCsv,
} from "lakepath/slim";
import type { BucketKeys } from "../ui/bucket-fields.js";
import type { Folder } from "../ui/folder.js";
import type { Inputs } from "./audit.js";
import { auditSample } from "./audit-sample.js";
import { Bucket } from "./bucket.js";
import { folderCopy } from "./folder-copy.js";
import { oneInventory } from "./listings.js";

/** Where the tables' own metadata is read. */
export type Source =
  { kind: "sample" } | ({ kind: "folder" } & Folder) | { kind: "bucket"; keys: BucketKeys };

const MOST_LISTED = 100;

let report: OrphansReport | undefined;

export const first = <T>(list: T[]) => ({ total: list.length, first: list.slice(0, MOST_LISTED) });

/** So that many files of one reason do not hide the other reasons. */
function byReason(unknown: OrphansReport["unknown"]) {
  const groups = new Map<string, OrphansReport["unknown"]>();
  for (const entry of unknown) {
    const group = groups.get(entry.reason);
    if (group) group.push(entry);
    else groups.set(entry.reason, [entry]);
  }
  return [...groups].map(([reason, entries]) => ({ reason, ...first(entries) }));
}

/** The options that lead to the files, and what to say of the listing. */
export async function reach(
  source: Source,
  { catalog, listing: files, base }: Inputs,
): Promise<Partial<OrphansOptions> & { warnings: string[] }> {
  if (source.kind === "folder") {
    const listing = folderCopy(source.files);
    return { listing, base: base ?? (await baseOfCopy(catalog, listing)), warnings: [] };
  }
  const given = files.length > 0 ? await oneInventory(files) : { warnings: [] };
  if (source.kind === "sample") return { ...given, base, storage: memory(auditSample().metadata) };
  return { ...given, base, storage: (root) => new Bucket(root, source.keys).storage };
}

export const orphansMethods = {
  async findOrphans(
    inputs: Inputs,
    source: Source,
    olderThan: string,
    onProgress: (progress: OrphansProgress) => void,
  ) {
    const { catalog, utcOffsetMinutes } = inputs;
    const { warnings: leftOut, ...place } = await reach(source, inputs);
    report = await orphans({ catalog, utcOffsetMinutes, olderThan, onProgress, ...place });
    const { warehouse, summary, incomplete, caveats, warnings, missing, unreadable, tabulars } = report;
    const spare = (table: (typeof tabulars)[number]): number =>
      table["orphan-bytes"] + table["history-bytes"];
    const largest = tabulars.toSorted((left, right) => spare(right) - spare(left));
    return {
      warehouse,
      asOf: report["as-of"],
      hasUncountedVersions: report["uncounted-versions"],
      summary,
      incomplete,
      caveats,
      warnings: [...warnings, ...leftOut],
      base: report.base,
      missing: first(missing.filter(({ role }) => role !== "earlier-metadata")),
      truncated: first(report.truncated),
      unreadable: first(unreadable),
      tabulars: first(largest),
      orphans: first(report.orphans),
      unclaimed: first(report.unclaimed),
      unknown: byReason(report.unknown),
    };
  },

  orphansJson: () => JSON.stringify(report),

  orphansCsv: () => (report ? orphansCsv(report) : ""),
};
