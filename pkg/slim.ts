export * from "./audit/index.js";
export type { Diagnostic, Fix, Span } from "./base/diagnostic.js";
export { type ErrorKind, LakepathError } from "./base/error.js";
export { init, type WasmSource } from "./base/module.js";
export * from "./lakekeeper/index.js";
export * from "./lance/index.js";
