import { findModule } from "#find";
import { compiledModule, init as useModule, type WasmSource } from "./base/module.js";

export { type ErrorCode, LakepathError } from "./base/error.js";
export type { Diagnostic, ErrorKind, Fix, Span } from "./base/generated.js";
export type { TabularKind, TabularState } from "./iceberg/generated.js";
export * from "./lakekeeper/index.js";
export type { WasmSource };

/** Loads the small module, once. Await it before the first call. It finds the module unless it is given one. */
export async function init(module?: WasmSource): Promise<void> {
  if (module === undefined && compiledModule()) return;
  useModule(module ?? (await findModule()));
}
