/** LanceDB's methods that lakepath lacks. They are left out of the types, so that a compiler finds them first. */

import { LakepathError } from "../base/error.js";

/** What to do instead, and the names of the methods that it goes for. */
type Refusals = Record<string, string>;

const WITH_LANCEDB = "open the table's location with LanceDB";
const ARROW = "use apache-arrow's tableFromIPC(await query.toIPC()), or toArray()";
export const NO_TEXT_SEARCH = `full-text search and embedding functions are LanceDB's: search for a vector, filter with LIKE, or ${WITH_LANCEDB}`;

export const CONNECTION: Refusals = {
  "use dropTable, which ends when the table is gone": "dropTableAsync",
  "views are LanceDB's: connect with LanceDB":
    "createMaterializedView openMaterializedView listMaterializedViews dropMaterializedView " +
    "dropMaterializedViewAsync createView describeView dropView dropViewAsync listViews",
  "jobs are LanceDB's: connect with LanceDB": "openJob listJobs cancelJob pauseJob resumeJob",
};

export const TABLE: Refusals = {
  [`read the rows, change them and give them to mergeInsert, or ${WITH_LANCEDB}`]: "update",
  [`searches here are exact and need no index; to manage indices, ${WITH_LANCEDB}`]:
    "createIndex createIndexAsync dropIndex prewarmIndex waitForIndex listIndices indexStats",
  "leave it out; a query fills the session's cache": "prewarmData",
  [`to change columns, ${WITH_LANCEDB}`]:
    "addColumns alterColumns dropColumns updateFieldMetadata setUnenforcedPrimaryKey refreshColumn " +
    "refreshColumnAsync functionErrors",
  [`views are LanceDB's: ${WITH_LANCEDB}`]: "refreshMaterializedView materializedViewDefinition",
  [`blobs are LanceDB's: ${WITH_LANCEDB}`]: "blobColumns fetchBlobs fetchBlobFiles",
  [`writes here go straight to the table; for the LSM writer, ${WITH_LANCEDB}`]:
    "setLsmWriteSpec unsetLsmWriteSpec getLsmWriteSpec closeLsmWriters flushLsm compactLsm checkpointLsm getLsmStats",
  [`use tags or cloneTable, or ${WITH_LANCEDB}`]: "branches",
  [NO_TEXT_SEARCH]: "tokenize",
  "use apache-arrow's tableFromIPC(await table.query().toIPC()), or query().toArray()": "toArrow",
  [`use countRows() and listVersions(), or ${WITH_LANCEDB}`]: "stats",
  "use latestStorageOptions()": "initialStorageOptions",
  [`both kinds of manifest name are read; to change them, ${WITH_LANCEDB}`]:
    "usesV2ManifestPaths migrateManifestPathsV2",
};

export const TABLE_AT_ONCE: Refusals = {
  "use query() with offset and limit, or with a filter on a column of ids": "takeOffsets takeRowIds",
};

export const QUERY: Refusals = {
  [ARROW]: "toArrow",
  "use the table's schema(), or the schema in the bytes of limit(1).toIPC()": "outputSchema",
  "every query is a scan, with no plan to show": "explainPlan analyzePlan",
};

export const QUERY_AT_ONCE: Refusals = {
  [NO_TEXT_SEARCH]: "fullTextSearch nearestToText rerank",
  [`sort what toArray() gives, or ${WITH_LANCEDB}`]: "orderBy",
  [`select a column of ids, or ${WITH_LANCEDB}`]: "withRowId",
  "it would leave out the rows that no index covers; leave it out, and all are searched": "fastSearch",
  "leave it out; only committed rows are read": "useLsm",
  "make one search for each vector": "addQueryVector",
};

export const MERGE_AT_ONCE: Refusals = {
  "leave it out; writes here go straight to the table": "useLsm validateSingleShard",
};

export function notSupported(what: string, advice: string): LakepathError {
  return new LakepathError({
    code: "NotSupported",
    kind: "refused",
    message: `lakepath has no ${what}: ${advice}`,
  });
}

/** Gives a class the methods. Where `rejects` says so they reject, as those of LanceDB that give promises would. */
export function addRefusals<T>(
  { prototype }: { prototype: T },
  refusals: Refusals,
  rejects: (self: T) => boolean = () => false,
): void {
  for (const [advice, names] of Object.entries(refusals)) {
    for (const name of names.split(" ")) {
      function refuse(this: T): Promise<never> {
        if (rejects(this)) return Promise.reject(notSupported(`${name}()`, advice));
        throw notSupported(`${name}()`, advice);
      }
      Object.defineProperty(prototype, name, { value: refuse, writable: true, configurable: true });
    }
  }
}

/** The options of a query's or a merge's execution. None of those that are taken changes the rows. */
export function refuseTimeout({ timeoutMs }: { timeoutMs?: unknown }): void {
  if (timeoutMs !== undefined)
    throw notSupported("timeoutMs", "leave it out; the storage option timeout limits each request");
}
