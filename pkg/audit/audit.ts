import { invalidInput } from "../base/error.js";
import { checkFileSize } from "../base/limits.js";
import { knownOptions } from "../base/options.js";
import { withCore } from "../base/wasm.js";
import type { Snapshot } from "../iceberg/generated.js";
import { STORAGE_ACCESS, type StorageAccess } from "../iceberg/snapshot.js";
import { type Content, isContent, readWhole } from "./chunks.js";
import type { AuditReport, PathMention, PathOwner } from "./generated.js";
import {
  type AuditProgress,
  AuditSession,
  type AuditSettings,
  type CatalogFile,
  coreSettings,
} from "./session.js";
import { type Listing, openListing } from "./sources.js";

export interface AuditOptions extends AuditSettings, StorageAccess {
  /** A snapshot, or the content of a snapshot file or of a `name,location` CSV. */
  catalog: Snapshot | Content;
  /** Several are added up. An S3 Inventory is its `manifest.json` together with the files it names. Without any, only overlaps are found. */
  listing?: Listing | Listing[];
  /** Results of `auditPart` to add. */
  parts?: Uint8Array[];
  onProgress?: (progress: AuditProgress) => void;
}

const AUDIT_OPTIONS = [
  "catalog",
  "listing",
  "parts",
  "base",
  "warehouseBase",
  "asOf",
  "utcOffsetMinutes",
  "maxFolders",
  "onProgress",
  ...STORAGE_ACCESS,
] as const;

function bytesOf(catalog: Snapshot | string | Uint8Array | undefined): Uint8Array {
  if (catalog instanceof Uint8Array) return catalog;
  if (!catalog && catalog !== "") throw invalidInput("the catalog is a snapshot or a name,location CSV");
  return new TextEncoder().encode(typeof catalog === "string" ? catalog : JSON.stringify(catalog));
}

/** @internal */
export async function catalogFile(catalog: Snapshot | Content | undefined): Promise<CatalogFile> {
  const name = (catalog as File | undefined)?.name ?? "catalog";
  return { name, bytes: isContent(catalog) ? await readWhole(name, catalog) : bytesOf(catalog) };
}

async function run<T>(options: AuditOptions, finish: (session: AuditSession) => T): Promise<T> {
  const { catalog, listing = [], parts = [] } = knownOptions(options, AUDIT_OPTIONS);
  const listings = Array.isArray(listing) ? listing : [listing];
  // An empty list, or a key without a value, is a listing that went missing.
  if (listings.length + parts.length === 0 && ("listing" in options || "parts" in options))
    throw invalidInput("an audit needs { catalog, listing }, or only { catalog } for its overlaps");
  return AuditSession.run(await catalogFile(catalog), options, async (session) => {
    const sources = await Promise.all(listings.map((each, position) => openListing(each, position, options)));
    for (const task of await session.plan(sources)) await session.read(task);
    for (const part of parts) session.merge(part);
    return finish(session);
  });
}

/** Attributes every object of a bucket listing to its table. Listings are streamed; nothing is deleted. */
export function audit(options: AuditOptions): Promise<AuditReport> {
  return run(options, (session) => session.report());
}

/** Reads some of a listing's files, on any thread or machine. `audit` takes the results as `parts`. */
export function auditPart(options: AuditOptions): Promise<Uint8Array> {
  return run(options, (session) => session.partial());
}

export interface WhichOptions {
  /** A snapshot, or the content of a snapshot file or of a `name,location` CSV. */
  catalog?: Snapshot | string | Uint8Array;
  /** How errors name the catalog. */
  catalogName?: string;
  /** The URI that a relative path starts from. By default the catalog's bucket. */
  base?: string;
}

function askWhich<T>(method: "whichPath" | "whichInLog", text: string, options: WhichOptions): T {
  const {
    catalog,
    catalogName = "catalog",
    base,
  } = knownOptions(options, ["catalog", "catalogName", "base"]);
  if (typeof text !== "string") throw invalidInput("which needs a path");
  const bytes = catalog === undefined ? undefined : bytesOf(catalog);
  checkFileSize(catalogName, bytes?.length ?? 0);
  return withCore((core) => core[method](text, bytes, catalogName, coreSettings({ base })));
}

/** Names the table that owns a path. Without a catalog, says what the path alone tells. */
export function which(path: string, options: WhichOptions = {}): PathOwner {
  return askWhich("whichPath", path, options);
}

/** `which` for each distinct path that a log mentions. */
export function whichInLog(log: string, options: WhichOptions = {}): PathMention[] {
  return askWhich("whichInLog", log, options);
}
