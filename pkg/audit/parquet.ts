// Turns the rows of a Parquet listing into CSV for the core. It is loaded only when such a file is met.
import { type ColumnChunk, type FileMetaData, parquetMetadataAsync, parquetSchema } from "hyparquet";
import { invalidInput, LakepathError, messageOf } from "../base/error.js";
import type { Chunks } from "./chunks.js";
import { cursor, type PageBuffers, part, type Seekable } from "./parquet-column.js";

const CHUNK_BYTES = 1 << 18;
const [QUOTE, COMMA, LINE_END] = [34, 44, 10];

function copyAscii(text: string, out: Uint8Array, start: number): number {
  for (let index = 0; index < text.length; index++) out[start + index] = text.charCodeAt(index);
  return start + text.length;
}

function copyQuoting(text: Uint8Array, out: Uint8Array, start: number): number {
  if (text.includes(QUOTE)) {
    let at = start;
    for (const byte of text) {
      if (byte === QUOTE) out[at++] = QUOTE;
      out[at++] = byte;
    }
    return at;
  }
  out.set(text, start);
  return start + text.length;
}

class Csv {
  #bytes = new Uint8Array(2 * CHUNK_BYTES);
  length = 0;

  add(value: unknown, end: number): void {
    const text =
      value instanceof Uint8Array ? value : value instanceof Date ? value.toISOString() : `${value ?? ""}`;
    let [bytes, at] = [this.#bytes, this.length];
    if (at + 2 * text.length + 3 > bytes.length) {
      this.#bytes = new Uint8Array(2 * (at + text.length + 2));
      this.#bytes.set(bytes.subarray(0, at));
      bytes = this.#bytes;
    }
    bytes[at++] = QUOTE;
    at = typeof text === "string" ? copyAscii(text, bytes, at) : copyQuoting(text, bytes, at);
    bytes[at++] = QUOTE;
    bytes[at++] = end;
    this.length = at;
  }

  take(): Uint8Array {
    const taken = this.#bytes.subarray(0, this.length);
    this.length = 0;
    return taken;
  }
}

async function* csvOf(
  source: Seekable,
  metadata: FileMetaData,
  columns: string[],
  buffers: PageBuffers,
): Chunks {
  const csv = new Csv();
  for (const { columns: chunks, num_rows } of metadata.row_groups.filter((group) => group.num_rows > 0)) {
    const chunkOf = (name: string): ColumnChunk | undefined =>
      chunks.find((chunk) => chunk.meta_data?.path_in_schema[0] === name);
    const cursors = await Promise.all(
      columns.map((name) => cursor(source, metadata, chunkOf(name), buffers)),
    );
    const last = cursors.at(-1);
    for (let rows = Number(num_rows); rows > 0; rows--) {
      for (const next of cursors) csv.add(next(), next === last ? LINE_END : COMMA);
      if (csv.length >= CHUNK_BYTES) yield csv.take();
    }
  }
  yield csv.take();
}

export async function openParquet(
  name: string,
  source: Seekable,
  buffers: PageBuffers,
): Promise<{ columns: string[]; csv(columns: string[]): Chunks }> {
  const refuse = (thrown: unknown): never => {
    throw thrown instanceof LakepathError
      ? thrown
      : invalidInput(`${name} cannot be read as Parquet: ${messageOf(thrown)}`);
  };
  try {
    const slice = async (start: number, end = source.size): Promise<ArrayBuffer> =>
      new Uint8Array(await part(source, start, end)).buffer;
    const metadata = await parquetMetadataAsync({ byteLength: source.size, slice });
    if (
      metadata.row_groups.reduce((rows, group) => rows + Number(group.num_rows), 0) !==
      Number(metadata.num_rows)
    )
      throw new Error("its row groups do not add up to its rows");
    const flat = parquetSchema(metadata).children.filter(
      ({ element, children }) => children.length === 0 && element.repetition_type !== "REPEATED",
    );
    return {
      columns: flat.map(({ element }) => String(element.name)),
      async *csv(columns) {
        try {
          yield* csvOf(source, metadata, columns, buffers);
        } catch (thrown) {
          refuse(thrown);
        }
      },
    };
  } catch (thrown) {
    return refuse(thrown);
  }
}
