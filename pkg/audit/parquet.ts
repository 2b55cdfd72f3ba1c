// Turns the rows of a Parquet listing into CSV for the core. It is loaded only when such a file is met.
import { gunzipSync } from "fflate";
import { decompress } from "fzstd";
import {
  type ColumnChunk,
  type FileMetaData,
  type PageHeader,
  parquetMetadataAsync,
  parquetSchema,
} from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { getSchemaPath } from "hyparquet/src/schema.js";
import { invalidInput, LakepathError, messageOf } from "../base/error.js";
import type { Chunks } from "./chunks.js";

const CHUNK_BYTES = 1 << 18;
const MAX_PAGE_VALUES = 1 << 24;
const MAX_PART_BYTES = 2 ** 30;
const [QUOTE, COMMA, LINE_END] = [34, 44, 10];

const DECODING = {
  compressors: {
    GZIP: (packed: Uint8Array, size: number) => gunzipSync(packed, { out: new Uint8Array(size) }),
    ZSTD: (packed: Uint8Array, size: number) => decompress(packed, new Uint8Array(size)),
  },
  // Text stays bytes and times stay numbers: a string or a Date for each row would cost more than all the rest.
  parsers: {
    ...DEFAULT_PARSERS,
    stringFromBytes: (bytes: Uint8Array) => bytes,
    timestampFromMilliseconds: Number,
    timestampFromMicroseconds: (time: bigint) => Number(time / 1000n),
    timestampFromNanoseconds: (time: bigint) => Number(time / 1_000_000n),
  },
};

export interface Seekable {
  size: number;
  slice(start: number, end: number): Promise<Uint8Array>;
}

function part({ size, slice }: Seekable, start: number, end: number): Promise<Uint8Array> {
  if (start >= 0 && end > start && end <= size && end - start <= MAX_PART_BYTES) return slice(start, end);
  throw new Error("a part lies outside the file, or is over 1 GiB");
}

/** hyparquet takes a page's header at its word, and loops for ever on one that lacks a length. */
function checked(header: PageHeader): PageHeader {
  const { data_page_header_v2: v2, data_page_header: v1, dictionary_page_header: dictionary } = header;
  const fits = (most: number) => (count: unknown) => typeof count === "number" && count >= 0 && count <= most;
  const levels = v2 ? [v2.definition_levels_byte_length, v2.repetition_levels_byte_length] : [];
  const counts = v2 ? [v2.num_values, v2.num_rows, v2.num_nulls] : [(v1 ?? dictionary)?.num_values];
  const sizes = [header.compressed_page_size, header.uncompressed_page_size, ...levels];
  if (sizes.every(fits(MAX_PART_BYTES)) && counts.every(fits(MAX_PAGE_VALUES))) return header;
  throw new Error("a page's header is damaged");
}

/** Gives one column's values in turn. A row group can hold millions of keys, so only one page is decoded at a time. */
async function cursor(
  source: Seekable,
  { schema }: FileMetaData,
  chunk: ColumnChunk | undefined,
): Promise<() => unknown> {
  if (!chunk?.meta_data) throw new Error("a row group lacks a column");
  const { path_in_schema: pathInSchema, type, codec, ...place } = chunk.meta_data;
  const start = Number(place.dictionary_page_offset || place.data_page_offset);
  const { buffer, byteOffset, length } = await part(
    source,
    start,
    start + Number(place.total_compressed_size),
  );
  const [reader, schemaPath] = [
    { view: new DataView(buffer, byteOffset, length), offset: 0 },
    getSchemaPath(schema, pathInSchema),
  ];
  const element = schemaPath.at(-1)?.element ?? { name: "" };
  const decoder = { pathInSchema, type, codec, schemaPath, element, ...DECODING };
  let dictionary: ReturnType<typeof convert> | undefined;
  let [page, at]: [ArrayLike<unknown>, number] = [[], 0];
  return () => {
    while (at >= page.length) {
      if (reader.offset >= length) throw new Error("a row group has fewer rows than it says");
      [page, at] = [[], 0];
      const header = checked(parquetHeader(reader));
      const { data = [] } = readPage(reader, header, decoder, dictionary, 0);
      if (header.type === "DICTIONARY_PAGE") dictionary = convert(data, decoder);
      else page = data;
    }
    return page[at++];
  };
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
    for (let index = 0; index < text.length; index++) {
      const byte = typeof text === "string" ? text.charCodeAt(index) : (text[index] as number);
      if (byte === QUOTE) bytes[at++] = QUOTE;
      bytes[at++] = byte;
    }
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

async function* csvOf(source: Seekable, metadata: FileMetaData, columns: string[]): Chunks {
  const csv = new Csv();
  for (const { columns: chunks, num_rows } of metadata.row_groups.filter((group) => group.num_rows > 0)) {
    const chunkOf = (name: string): ColumnChunk | undefined =>
      chunks.find((chunk) => chunk.meta_data?.path_in_schema[0] === name);
    const cursors = await Promise.all(columns.map((name) => cursor(source, metadata, chunkOf(name))));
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
          yield* csvOf(source, metadata, columns);
        } catch (thrown) {
          refuse(thrown);
        }
      },
    };
  } catch (thrown) {
    return refuse(thrown);
  }
}
