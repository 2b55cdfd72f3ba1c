// Decodes one column of a Parquet row group, in little memory.
import { gunzipSync } from "fflate";
import { decompress } from "fzstd";
import type { ColumnChunk, Compressors, FileMetaData, PageHeader } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { readPlain } from "hyparquet/src/plain.js";
import { getSchemaPath } from "hyparquet/src/schema.js";
import { snappyUncompress } from "hyparquet/src/snappy.js";

const MAX_PAGE_VALUES = 1 << 24;
const MAX_PART_BYTES = 2 ** 30;
const RUN_VALUES = 1024;

type Decoder = Parameters<typeof readPage>[2];
type Run = ArrayLike<unknown>;

// Text stays bytes and times stay numbers: a string or a Date for each row would cost more than all the rest.
const parsers = {
  ...DEFAULT_PARSERS,
  stringFromBytes: (bytes: Uint8Array) => bytes,
  timestampFromMilliseconds: Number,
  timestampFromMicroseconds: (time: bigint) => Number(time / 1000n),
  timestampFromNanoseconds: (time: bigint) => Number(time / 1_000_000n),
};

/** By column, the buffer that its pages are unpacked into in turn. Some writers make pages of 100 MB. */
export type PageBuffers = Map<string, Uint8Array<ArrayBuffer>>;

function unpackers(room: (size: number) => Uint8Array<ArrayBuffer>): Compressors {
  return {
    GZIP: (packed, size) => gunzipSync(packed, { out: room(size) }),
    ZSTD: (packed, size) => decompress(packed, room(size)),
    SNAPPY(packed, size) {
      const page = room(size);
      snappyUncompress(packed, page);
      return page;
    },
  };
}

function reused(buffers: PageBuffers, column: string, size: number): Uint8Array<ArrayBuffer> {
  const kept = buffers.get(column);
  const buffer = kept && kept.length >= size ? kept.fill(0, 0, size) : new Uint8Array(size + (size >> 3));
  buffers.set(column, buffer);
  return buffer.subarray(0, size);
}

export interface Seekable {
  size: number;
  slice(start: number, end: number): Promise<Uint8Array>;
}

export function part({ size, slice }: Seekable, start: number, end: number): Promise<Uint8Array> {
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

/** hyparquet would hold an object for each text of the page at once, which takes more room than the page. */
function* plainTexts(page: Uint8Array, count: number, decoder: Decoder): Generator<Run> {
  const reader = { view: new DataView(page.buffer, page.byteOffset, page.length), offset: 0 };
  const present = new Uint8Array(count);
  if (decoder.element.repetition_type === "REQUIRED") present.fill(1);
  else readRleBitPackedHybrid(reader, 1, present);
  for (let start = 0; start < count; start += RUN_VALUES) {
    const run = [...present.subarray(start, start + RUN_VALUES)];
    const values = convert(readPlain(reader, "BYTE_ARRAY", run.filter(Boolean).length, undefined), decoder);
    if (reader.offset > page.length) throw new Error("a value runs past its page");
    let next = 0;
    yield run.map((isPresent) => (isPresent ? values[next++] : null));
  }
}

/** Gives the values in turn. Each is valid until the next is asked for. */
export async function cursor(
  source: Seekable,
  { schema }: FileMetaData,
  chunk: ColumnChunk | undefined,
  buffers: PageBuffers,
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
  let isDictionary = false;
  const compressors = unpackers((size) =>
    isDictionary ? new Uint8Array(size) : reused(buffers, element.name, size),
  );
  const decoder = { pathInSchema, type, codec, schemaPath, element, parsers, compressors };

  function* runs(): Generator<Run, never> {
    let dictionary: ReturnType<typeof convert> | undefined;
    while (reader.offset < length) {
      const header = checked(parquetHeader(reader));
      const { data_page_header: v1, compressed_page_size: packedSize, uncompressed_page_size: size } = header;
      isDictionary = header.type === "DICTIONARY_PAGE";
      if (header.type === "DATA_PAGE" && v1?.encoding === "PLAIN" && type === "BYTE_ARRAY") {
        const packed = new Uint8Array(buffer, byteOffset + reader.offset, packedSize);
        reader.offset += packedSize;
        yield* plainTexts(decompressPage(packed, size, codec, compressors), v1.num_values, decoder);
        continue;
      }
      const { data = [] } = readPage(reader, header, decoder, dictionary, 0);
      if (isDictionary) dictionary = convert(data, decoder);
      else yield data;
    }
    throw new Error("a row group has fewer rows than it says");
  }

  const pages = runs();
  let [run, at]: [Run, number] = [[], 0];
  return () => {
    while (at >= run.length) [run, at] = [pages.next().value, 0];
    return run[at++];
  };
}
