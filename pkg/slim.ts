export * from "./audit/index.js";
export { type ErrorCode, LakepathError } from "./base/error.js";
export type { Diagnostic, ErrorKind, Fix, Span } from "./base/generated.js";
export { init, type WasmSource } from "./base/module.js";
export * from "./lakekeeper/index.js";
export {
  type ApplyOptions,
  apply,
  diff,
  identifySnapshot,
  type PlanOptions,
  type PlanResult,
  planMove,
  type SnapshotIdentity,
} from "./lakekeeper/moves.js";
export * from "./lance/index.js";
export * from "./link/index.js";
