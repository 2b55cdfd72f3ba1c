export * from "./audit/index.js";
export type { Diagnostic, Fix, Span } from "./core/diagnostic.js";
export { type ErrorKind, LakepathError } from "./core/error.js";
export { init, type WasmSource } from "./core/module.js";
export * from "./lance/index.js";
export * from "./layout/index.js";
