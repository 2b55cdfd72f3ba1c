export type * from "../iceberg/generated.js";
export type * from "../iceberg/snapshot.js";
export { snapshot, snapshotFolder, snapshotLance } from "../iceberg/snapshot.js";
export { type AuditOptions, audit, auditPart, type WhichOptions, which, whichInLog } from "./audit.js";
export { type ReadTextOptions, readText } from "./chunks.js";
export { baseOfCopy } from "./copy.js";
export { auditCsv } from "./csv.js";
export type * from "./generated.js";
export { diffOrphans, type Growth, type GrowthReport, type TableGrowth } from "./growth.js";
export { growthMarkdown, orphansMarkdown } from "./markdown.js";
export {
  mergeOrphans,
  type OrphansOptions,
  type OrphansReport,
  orphans,
  orphansCsv,
  type UnknownPlace,
} from "./orphans.js";
export { preflightWithMetadata } from "./preflight.js";
export type { OrphansProgress } from "./search.js";
export type { AuditProgress, AuditSettings } from "./session.js";
export type { Listing, ListingContent } from "./sources.js";
export { type SweepOptions, type SweepProgress, sweep } from "./sweep.js";
export { type NamespaceBytes, type PriceOptions, type Usage, usageCsv } from "./usage.js";
