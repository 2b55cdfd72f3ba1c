/** `lakepath/lakepath.wasm`, compiled or as bytes. */
export type WasmSource = WebAssembly.Module | BufferSource;

let source: WasmSource | (() => WasmSource) | undefined;

/** Hands `lakepath/slim` its module. A function is called on first use. The main entry does this itself. */
export function init(module: WasmSource | (() => WasmSource)): void {
  source = module;
}

export function compiledModule(): WebAssembly.Module | undefined {
  if (source === undefined) return undefined;
  const loaded = typeof source === "function" ? source() : source;
  source = loaded instanceof WebAssembly.Module ? loaded : new WebAssembly.Module(loaded);
  return source;
}
