// Bytes as a stream of chunks, whatever they came as.
import { drain } from "../base/async.js";
import { joined } from "../base/bytes.js";
import { invalidInput, LakepathError, messageOf } from "../base/error.js";
import { checkFileSize } from "../base/limits.js";
import { knownOptions } from "../base/options.js";
import { decodeAs, STREAM } from "../base/text.js";
import { withCore } from "../base/wasm.js";

/** A chunk is valid only until the next one is asked for. */
export type Chunks = AsyncIterable<Uint8Array>;

export type Content =
  string | Uint8Array | ArrayBuffer | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

export type Gunzip = (packed: Chunks) => Chunks;

const CHUNK_BYTES = 1 << 20;

export function isContent(value: unknown): value is Content {
  if (typeof value !== "object" || value === null) return typeof value === "string";
  const isBytes = ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
  return isBytes || "stream" in value || "getReader" in value || Symbol.asyncIterator in value;
}

export async function* chunksOf(content: Content): Chunks {
  if (typeof content === "string") yield* chunksOf(new TextEncoder().encode(content));
  else if (content instanceof ArrayBuffer) yield* chunksOf(new Uint8Array(content));
  else if (ArrayBuffer.isView(content)) {
    for (let at = 0; at < content.length; at += CHUNK_BYTES) yield content.subarray(at, at + CHUNK_BYTES);
  } else if ("stream" in content) yield* drain(content.stream());
  else {
    for await (const part of "getReader" in content ? drain(content) : content) {
      if (typeof part !== "string" && !ArrayBuffer.isView(part))
        throw invalidInput("a stream must give bytes or text");
      yield* chunksOf(part);
    }
  }
}

export const webGunzip: Gunzip = (packed) => {
  const chunks = packed[Symbol.asyncIterator]();
  const stream = new ReadableStream<BufferSource>({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(new Uint8Array(next.value));
    },
    cancel: async () => void (await chunks.return?.()),
  });
  return drain(stream.pipeThrough(new DecompressionStream("gzip")));
};

/** At least the first `size` bytes, if there are that many, and then all of them again. `close` ends the source. */
export async function peeked(
  source: Chunks,
  size: number,
): Promise<{ head: Uint8Array; whole: Chunks; close(): Promise<unknown> }> {
  const rest = source[Symbol.asyncIterator]();
  let head = new Uint8Array();
  while (head.length < size) {
    const next = await rest.next();
    if (next.done) break;
    head = joined([head, next.value]);
  }
  async function* whole(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, whole: whole(), close: async () => rest.return?.() };
}

const isGzip = (head: Uint8Array): boolean => head[0] === 0x1f && head[1] === 0x8b;

/** Undoes gzip if the first bytes call for it. */
export async function* unpacked(name: string, source: Chunks, gunzip: Gunzip): Chunks {
  const { head, whole, close } = await peeked(source, 2);
  let sourceFailed = false;
  async function* all(): Chunks {
    try {
      yield* whole;
    } catch (thrown) {
      sourceFailed = true;
      throw thrown;
    }
  }
  try {
    yield* isGzip(head) ? gunzip(all()) : all();
  } catch (thrown) {
    if (sourceFailed || thrown instanceof LakepathError) throw thrown;
    throw invalidInput(`${name} is a damaged or truncated gzip file (${messageOf(thrown)})`);
  } finally {
    await close();
  }
}

/** A listing as UTF-8. What does not fit `encoding` becomes U+FFFD, and the audit calls such a key unknown. */
export async function* transcoded(source: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of source) yield* chunksOf(decoder.decode(chunk, STREAM));
  yield* chunksOf(decoder.decode());
}

/** All of a file that may be gzipped. */
export async function readWhole(name: string, content: Content): Promise<Uint8Array> {
  if (content instanceof Uint8Array) checkFileSize(name, content.length);
  if (content instanceof Uint8Array && !isGzip(content)) return content;
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of unpacked(name, chunksOf(content), webGunzip)) {
    size += chunk.length;
    checkFileSize(name, size);
    parts.push(new Uint8Array(chunk));
  }
  return joined(parts);
}

export interface ReadTextOptions {
  /** A label of `TextDecoder`, for a file that is not UTF-8 and has no byte order mark. */
  encoding?: string;
}

/** A file's text, unpacked if it is gzipped. Bytes that do not fit its encoding are an error that names the line. */
export async function readText(content: Content, options: ReadTextOptions = {}): Promise<string> {
  const { encoding } = knownOptions(options, ["encoding"]);
  if (!isContent(content)) throw invalidInput("readText takes bytes, a Blob or a stream");
  if (typeof content === "string") return content;
  const name = (content as File).name ?? "the file";
  const bytes = await readWhole(name, content);
  return encoding === undefined ? decodeFile(name, bytes) : decodeAs(name, bytes, encoding);
}

/** @internal UTF-8, or what the byte order mark says. */
export function decodeFile(name: string, bytes: Uint8Array): string {
  try {
    return withCore((core) => core.decodeFile(bytes));
  } catch (thrown) {
    // The core's excerpt is left out, since the file may hold a key.
    throw invalidInput(`cannot read ${name}: ${messageOf(thrown)}`);
  }
}
