// State in the URL's fragment: a version, a dot, then zlib-compressed JSON in base64url.
// zlib's checksum tells a damaged link from a whole one.
import { isState, type State } from "./state.js";

/** v2 added `release`. A playground that passed over it would give other answers. */
const VERSION = "v2";
const READABLE = ["v1", VERSION];
const MAX_BYTES = 1 << 20;

export async function toFragment(state: State): Promise<string> {
  const text = new Blob([JSON.stringify(state)]);
  if (text.size > MAX_BYTES) throw new RangeError("This is too large for a link.");
  const packed = text.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws an error that is worded for the user. */
export async function fromFragment(fragment: string): Promise<State> {
  const [, version, data = ""] = /^#(v\d+)\.(.*)$/s.exec(fragment) ?? [];
  if (version && !READABLE.includes(version))
    throw new Error("This link was made by a newer playground than this one.");
  const state = await inflate(data)
    .then(JSON.parse)
    .catch(() => undefined);
  if (!isState(state)) throw new Error("This link is damaged; perhaps its end was cut off.");
  // The earliest links carried the text with its credentials struck out, and did not say so.
  const isStruck = !state.leftOut && JSON.stringify(state).includes("REDACTED");
  return isStruck ? { ...state, leftOut: ["credential"] } : state;
}

async function inflate(data: string): Promise<string> {
  const binary = atob(data.replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_BYTES) output.error(new RangeError());
      else output.enqueue(chunk);
    },
  });
  const packed = new Blob([Uint8Array.from(binary, (character) => character.charCodeAt(0))]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).text();
}
