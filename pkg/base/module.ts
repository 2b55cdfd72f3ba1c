/** `lakepath/lakepath.wasm`, as bytes or as a `WebAssembly.Module`, for which Node's types have no name. */
export type WasmSource = ArrayBuffer | ArrayBufferView | object;

let source: WasmSource | (() => WasmSource) | undefined;

/** Hands `lakepath/slim` its module. A function is called on first use. The main entry does this itself. */
export function init(module: WasmSource | (() => WasmSource)): void {
  source = module;
}

/** @internal */
export function compiledModule(): WebAssembly.Module | undefined {
  if (source === undefined) return undefined;
  const loaded = typeof source === "function" ? (source as () => WasmSource)() : source;
  source = loaded instanceof WebAssembly.Module ? loaded : new WebAssembly.Module(loaded as BufferSource);
  return source;
}
