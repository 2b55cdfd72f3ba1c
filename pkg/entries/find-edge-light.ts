// Next.js's edge runtime is like workerd, but wants the import marked.
import module from "#module?module";

// Its sandbox compiles the module outside, where `instanceof` does not reach.
export const findModule = (): WebAssembly.Module =>
  Object.setPrototypeOf(module, WebAssembly.Module.prototype);
