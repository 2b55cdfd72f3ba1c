import { unpack } from "./unpack.js";

export async function findModule(): Promise<WebAssembly.Module> {
  const { default: packed } = await import("#packed");
  return WebAssembly.compile(unpack(packed) as BufferSource);
}
