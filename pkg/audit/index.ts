export { type AuditOptions, audit, auditPart, type WhichOptions, which, whichInLog } from "./audit.js";
export { auditCsv } from "./csv.js";
export type * from "./report.js";
export type { AuditProgress, AuditSettings } from "./session.js";
export type * from "./snapshot.js";
export { snapshot, snapshotLance } from "./snapshot.js";
export type { Listing, ListingContent } from "./sources.js";
