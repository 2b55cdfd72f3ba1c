import { inflateSync, strToU8 } from "fflate";

/** Bundlers agree on no way to carry a `.wasm` file, so they get it as text: deflated, then in base64. */
export function unpack(packed: string): Uint8Array {
  return inflateSync(strToU8(atob(packed), true));
}
