// workerd compiles no bytes at run time: the module must arrive as an import.
import module from "#module";

export const findModule = (): WebAssembly.Module => module;
