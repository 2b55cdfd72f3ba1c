import { compareKeys } from "../adapters/keys.js";
import { invalidInput, LakepathError } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import { release, withCore } from "../base/wasm.js";
import type { Snapshot } from "../iceberg/generated.js";
import {
  type SeveralWarehouses,
  SNAPSHOT_OPTIONS,
  type SnapshotOptions,
  STORAGE_ACCESS,
} from "../iceberg/snapshot.js";
import { catalogFile } from "./audit.js";
import type { Content } from "./chunks.js";
import { cell, quoted } from "./csv.js";
import type { Orphan, OrphansSummary, UnknownFile, UnknownFolder } from "./generated.js";
import { type Found, type Inputs, type SearchSettings, search } from "./search.js";
import { type Listing, openFolder, openListing } from "./sources.js";
import { byNamespace, type NamespaceBytes, refuseShard } from "./usage.js";

export interface OrphansOptions extends SearchSettings, Omit<SnapshotOptions, "onProgress" | "warehouse"> {
  /** A snapshot, or the content of a snapshot file or of a CSV with `metadata_location`. */
  catalog?: Snapshot | Content;
  /** A live catalog instead, reached as by `snapshot`. */
  url?: string;
  /** Its name or id. Several are searched as one, and their tables are named `warehouse.namespace.table`. */
  warehouse?: string | string[];
  /** Every active warehouse of `project`, or else of all projects. */
  allWarehouses?: boolean;
  /** As for `audit`. An adapter also serves the tables' metadata. Without any, the warehouse is listed live. */
  listing?: Listing | Listing[];
}

/** Objects in a place that is no table's. Only this kind of unknown has a `prefix`. */
export type UnknownPlace = UnknownFolder & { location: string };

export type OrphansReport = OrphansSummary & {
  /** The largest first. Each has only its own tabulars, not those of the namespaces below it. */
  namespaces: NamespaceBytes[];
  /** In the listing's order. An incomplete report has none, nor has a shard. */
  orphans: Orphan[];
  /** No table needs these, yet they are not safe to delete. */
  unknown: (UnknownFile | UnknownPlace)[];
};

/** @internal */
export const SEARCH_OPTIONS = [
  ...(["catalog", "url", "allWarehouses", "listing", "olderThan", "skip"] as const),
  ...(["base", "warehouseBase", "asOf", "utcOffsetMinutes", "maxFolders"] as const),
  ...STORAGE_ACCESS,
  ...SNAPSHOT_OPTIONS,
];

/** @internal The unknown files and then the unknown places, as JSON lists of a few each. */
export function* allUnknown({ rest, rows }: Found): Generator<string> {
  yield* rows("unknown");
  yield JSON.stringify(rest.unknown.map((folder): UnknownPlace => ({ ...folder, location: folder.prefix })));
}

function wholeReport(found: Found): OrphansReport {
  const parsed = <T>(lists: Iterable<string>): T[] => Array.from(lists, (text) => JSON.parse(text)).flat();
  return {
    ...found.rest,
    namespaces: byNamespace(found.rest.tabulars),
    orphans: parsed(found.rows("orphans")),
    unknown: parsed(allUnknown(found)),
  };
}

/** @internal What a catalog's options say of its warehouses. Only a live one offers a choice. */
export function chosenWarehouses(
  { warehouse, allWarehouses }: Pick<OrphansOptions, "warehouse" | "allWarehouses">,
  isLive: boolean,
): Pick<SnapshotOptions, "warehouse"> & SeveralWarehouses {
  const names = [...new Set([warehouse ?? []].flat())];
  if (Array.isArray(warehouse) && names.length === 0) throw invalidInput("the list of warehouses is empty");
  if (allWarehouses && names.length > 0) throw invalidInput("name warehouses or take all of them, not both");
  if (!allWarehouses && names.length < 2) return { warehouse: names[0] };
  if (!isLive) throw invalidInput("several warehouses need a server's URL: a saved catalog is of one");
  return { warehouse: undefined, warehouses: names, allWarehouses };
}

/** @internal `name` is that of the caller. */
export async function searchInputs(
  options: Omit<OrphansOptions, "onProgress">,
  name = "orphans",
): Promise<Inputs> {
  const { catalog, url, listing } = options;
  if ((catalog === undefined) === (url === undefined))
    throw invalidInput(`${name} needs either a catalog or a url`);
  const given = Array.isArray(listing) ? listing : [listing as Listing];
  if (given.length === 0) throw invalidInput("the list of listings is empty");
  const warehouses = chosenWarehouses(options, url !== undefined);
  const server = Object.fromEntries(SNAPSHOT_OPTIONS.map((key) => [key, (options as OrphansOptions)[key]]));
  return {
    catalog: url === undefined ? await catalogFile(catalog) : { url, options: { ...server, ...warehouses } },
    listings: (_: string, folders: string[]) =>
      Promise.all(
        "listing" in options
          ? given.map((each, position) => openListing(each, position, options))
          : folders.map((folder) => openFolder(folder, options)),
      ),
  };
}

/** Accounts for every file of a warehouse by its tables' own metadata. It only reads. */
export async function orphans(options: OrphansOptions): Promise<OrphansReport> {
  knownOptions(options, [...SEARCH_OPTIONS, "shard"]);
  return search(await searchInputs(options), options, wholeReport);
}

/** The report without its single files, and those of them that the merge judged. Older shards judged their own. */
function mergeInCore(heads: string[]): {
  report: Found["rest"];
  withheld: Pick<UnknownFile, "reason" | "explanation"> | null;
  judged: Record<"orphans" | "unknown", (Orphan | UnknownFile)[][]>;
} {
  const core = withCore(({ OrphanSearch }) => new OrphanSearch());
  try {
    return withCore(() => {
      const result = { ...JSON.parse(core.merge(heads)), judged: { orphans: [], unknown: [] } };
      for (let chunk = core.takeMergedChunk(); chunk; chunk = core.takeMergedChunk()) {
        result.judged.orphans.unshift(JSON.parse(core.rows(chunk, true)));
        result.judged.unknown.unshift(JSON.parse(core.rows(chunk, false)));
      }
      return result;
    });
  } finally {
    release(core);
  }
}

/** @internal A merged report, as a search gives one. */
export function merged(shards: OrphansReport[]): Found {
  const isPlace = (entry: UnknownFile | UnknownPlace): entry is UnknownPlace => "prefix" in Object(entry);
  if (
    !Array.isArray(shards) ||
    !shards.every((shard) => Array.isArray(shard?.orphans) && Array.isArray(shard.unknown))
  )
    throw invalidInput(
      "a shard's report is what orphans gives with a shard, or prints with --shard I/N --json",
    );
  const heads = shards.map((shard) =>
    JSON.stringify({ ...shard, orphans: undefined, unknown: shard.unknown.filter(isPlace) }),
  );
  const { report: rest, withheld, judged } = mergeInCore(heads);
  const filesOf = (shard: OrphansReport, kind: "orphans" | "unknown"): (Orphan | UnknownFile)[] => {
    if (shard.shard?.handover) return [];
    if (kind === "orphans") return withheld ? [] : shard.orphans;
    const unknown = shard.unknown.filter((entry): entry is UnknownFile => !isPlace(entry));
    return withheld ? [...unknown, ...shard.orphans.map((file) => ({ ...file, ...withheld }))] : unknown;
  };
  return {
    rest,
    *rows(kind) {
      const files = [...judged[kind], ...shards.map((shard) => filesOf(shard, kind))].flat();
      files.sort((left, right) => compareKeys(left.location, right.location));
      for (let at = 0; at < files.length; at += 10_000) yield JSON.stringify(files.slice(at, at + 10_000));
    },
  };
}

/** Joins the reports of all the shards of one search. Its files come in the order of their locations. */
export function mergeOrphans(shards: OrphansReport[]): OrphansReport {
  return wholeReport(merged(shards));
}

/** @internal Why an incomplete report has no orphans, and what to do. */
export function whyIncomplete({ unreadable }: OrphansSummary, howToSkip = ""): string {
  const names = unreadable.filter(({ skipped }) => !skipped).map(({ table }) => table);
  if (names.length === 0)
    return "no orphans are given while the listing is incomplete, since it may lack metadata that needs them; list the warehouse again";
  const listed = names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
  return `no orphans are given while ${listed} could not be read whole and may need them; skip each that borrows from no other table${howToSkip}`;
}

/** @internal */
export const CSV_HEADER = "location,bytes,table\n";

/** @internal A location must stay as it is, so the core calls no file an orphan whose name would need escaping. */
export const csvRows = (rows: Orphan[]): string =>
  rows.map(({ location, bytes, table }) => `${quoted(location)},${cell(bytes)},${cell(table)}\n`).join("");

/** What `--output` writes. An incomplete report is refused, and so is a shard's. */
export function orphansCsv(report: OrphansReport): string {
  refuseShard(report);
  if (report.incomplete)
    throw new LakepathError({ code: "InvalidTableState", kind: "refused", message: whyIncomplete(report) });
  return CSV_HEADER + csvRows(report.orphans);
}
