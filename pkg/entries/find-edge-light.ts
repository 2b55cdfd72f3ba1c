// Next.js's edge runtime is like workerd, but wants the import marked.
import module from "#module?module";

export const findModule = (): WebAssembly.Module => module;
