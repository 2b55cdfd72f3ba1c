// Turns the rows of a Parquet listing into CSV for the core. It is loaded only when such a file is met.
import { gunzipSync } from "fflate";
import { decompress } from "fzstd";
import {
  type AsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
} from "hyparquet";
import { invalidInput, LakepathError, messageOf } from "../base/error.js";
import type { Chunks } from "./chunks.js";

/** A row group is decoded in windows, since it can hold millions of keys. */
const WINDOW_ROWS = 1 << 17;
const CHUNK_ROWS = 2048;
const MAX_GROUP_BYTES = 2 ** 30;

const DECODING = {
  compressors: {
    GZIP: (packed: Uint8Array, size: number) => gunzipSync(packed, { out: new Uint8Array(size) }),
    ZSTD: (packed: Uint8Array, size: number) => decompress(packed, new Uint8Array(size)),
  },
  // Times stay milliseconds: a Date for each row would cost more than all the rest.
  parsers: {
    timestampFromMilliseconds: Number,
    timestampFromMicroseconds: (time: bigint) => Number(time / 1000n),
    timestampFromNanoseconds: (time: bigint) => Number(time / 1_000_000n),
  },
};

export interface Seekable {
  size: number;
  slice(start: number, end: number): Promise<Uint8Array>;
}

/** Keeps what it reads, so that each window of a row group does not fetch the group again. */
function remembering({ size, slice }: Seekable): AsyncBuffer {
  const read = new Map<string, Promise<ArrayBuffer>>();
  const fetch = async (start: number, end: number): Promise<ArrayBuffer> => {
    if (!(start >= 0 && end <= size && end - start <= MAX_GROUP_BYTES))
      throw new Error("a part lies outside the file, or is over 1 GiB");
    const bytes = await slice(start, end);
    return (bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes)).buffer as ArrayBuffer;
  };
  return {
    byteLength: size,
    slice(start, end = size) {
      const bytes = read.get(`${start} ${end}`) ?? fetch(start, end);
      read.set(`${start} ${end}`, bytes);
      return bytes;
    },
  };
}

function cell(value: unknown): string {
  if (typeof value === "string") return value.includes('"') ? value.replaceAll('"', '""') : value;
  return value instanceof Date ? value.toISOString() : `${value ?? ""}`;
}

async function* csvOf(source: Seekable, metadata: FileMetaData, columns: string[]): Chunks {
  const encoder = new TextEncoder();
  let end = 0;
  for (const group of metadata.row_groups) {
    const [file, first] = [remembering(source), end];
    end += Number(group.num_rows);
    for (let rowStart = first; rowStart < end; rowStart += WINDOW_ROWS) {
      let rows: unknown[][] = [];
      const rowEnd = Math.min(rowStart + WINDOW_ROWS, end);
      await parquetRead({
        file,
        metadata,
        columns,
        rowStart,
        rowEnd,
        ...DECODING,
        onComplete: (read) => (rows = read),
      });
      for (let at = 0; at < rows.length; at += CHUNK_ROWS)
        yield encoder.encode(
          rows
            .slice(at, at + CHUNK_ROWS)
            .map((row) => `"${row.map(cell).join('","')}"\n`)
            .join(""),
        );
    }
  }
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
    const metadata = await parquetMetadataAsync(remembering(source));
    return {
      columns: parquetSchema(metadata).children.flatMap(({ element, children }) =>
        children.length > 0 ? [] : String(element.name),
      ),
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
