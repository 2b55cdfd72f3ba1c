/** `lakepath/lakepath.wasm`, compiled or as bytes. */
export type WasmSource = WebAssembly.Module | BufferSource;

let load: (() => WasmSource) | undefined;

/** Hands `lakepath/slim` its module. A function is called on first use. The main entry does this itself. */
export function init(source: WasmSource | (() => WasmSource)): void {
  load = typeof source === "function" ? (source as () => WasmSource) : () => source;
}

export function loadedModule(): WasmSource | undefined {
  return load?.();
}
