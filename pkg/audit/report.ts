import type { TabularKind, TabularState } from "../iceberg/snapshot.js";

export interface Tally {
  objects: number;
  bytes: number;
  /** The latest time of any of the objects, if the listing has times. */
  newest: string | null;
}

export interface AuditedTabular extends Tally {
  name: string;
  /** `null` if the catalog does not tell it and no folder has the tabular's UUID. */
  location: string | null;
  state: TabularState;
  kind: TabularKind;
  namespace: string[];
  /** No object is in its folders. One that shares a folder may count none and still have files. */
  empty: boolean;
}

/** With the namespaces below it. */
export interface AuditedNamespace extends Tally {
  name: string;
  tabulars: number;
}

export interface UnclaimedFolder extends Tally {
  /** Ends in a slash, unless it is the key of a single object. */
  prefix: string;
}

export interface UnknownFolder extends UnclaimedFolder {
  reason:
    | "outside-base"
    | "newer-than-catalog"
    | "maybe-soft-deleted"
    | "incomplete-catalog"
    | "shared-folder"
    | "lookalike"
    | "backslash"
    | "ambiguous-name"
    | "too-many-folders"
    | "lance-catalog"
    | "lance-table"
    | "clone-source";
  explanation: string;
}

export interface ListingNotes {
  formats: string[];
  /** Whether a listing is known to leave objects out. */
  partial: boolean;
  /** Counted as objects, since they take up space. */
  "old-versions": number;
  /** Not counted. */
  "delete-markers": number;
  "unreadable-lines": number;
  /** The first thousand of them. */
  unreadable: { file: string; line: number; cause: string; text: string }[];
}

/** `tabulars`, `unclaimed` and `unknown` add up to `totals`. */
export interface AuditReport {
  tabulars: AuditedTabular[];
  namespaces: AuditedNamespace[];
  /** Largest first, like `unknown`. Show `caveats` beside them. */
  unclaimed: UnclaimedFolder[];
  /** No table claims these, yet they are not safe to call unclaimed. */
  unknown: UnknownFolder[];
  /** Equal or nested locations. The outer tabular comes first. */
  overlaps: [string, string][];
  totals: { objects: number; bytes: number };
  summary: Record<TabularState | "unclaimed" | "unknown", Tally> & { "empty-tabulars": number };
  caveats: string[];
  warnings: string[];
  "catalog-complete": boolean;
  "catalog-time": string | null;
  /** Where relative keys were taken to start. */
  base: string;
  /** Only within these can anything be unclaimed. */
  "warehouse-bases": string[];
  listing: ListingNotes;
}

/** What a path is. The first four are `null` unless the catalog has its owner. */
export interface PathOwner {
  name: string | null;
  location: string | null;
  kind: TabularKind | null;
  state: TabularState | null;
  /** Other tabulars whose folders hold the path too. */
  "shared-with": string[];
  /** For a path that no tabular owns, the namespace whose folder holds it. */
  namespace: string | null;
  /** Such as "metadata file". */
  role: string;
  layout: string | null;
  /** The part of the path that is, or looks like, a table's folder. */
  folder: string | null;
  uuids: { uuid: string; created: string | null; name: string | null }[];
  /** How to ask Lakekeeper, if the owner is not known. */
  search: string | null;
}

export interface PathMention extends PathOwner {
  path: string;
  /** Where it is first mentioned, counted from 1. */
  line: number;
}
