/** Turns rows and schemas into bytes for the core, which makes every decision about them. */

import { invalidInput } from "../base/error.js";
import type { Callback } from "../base/host.js";
import { checkRowsSize } from "../base/limits.js";
import { type ArrowSchema, schemaJson } from "./arrow-schema.js";
import type { RowFeed } from "./generated.js";
import type { JsonField } from "./json-schema.js";
import { type ArrowTable, encodeTable, isArrowTable } from "./rows-arrow.js";
import { encodeObjects } from "./rows-wire.js";

export type { ArrowSchema, ArrowTable };

/** Plain objects, an apache-arrow `Table`, or the bytes of Arrow IPC, JSON Lines or a JSON array. */
export type Rows = Iterable<object> | ArrowTable | Uint8Array | ArrayBuffer;

/** Rows, arrays of rows or Arrow batches, or else the bytes of JSON Lines, a JSON array or Arrow IPC. */
export type RowStream = AsyncIterable<object> | ReadableStream<object>;

/** What the function `rows` tells the core after the last piece. */
export const NO_MORE_ROWS = "end";

/** An apache-arrow `Schema`, its IPC bytes, a list of fields, or type names by column. */
export type SchemaLike =
  | ArrowSchema
  | Uint8Array
  | ArrayBuffer
  | { fields: readonly JsonField[]; metadata?: Record<string, string> }
  | readonly JsonField[]
  | Record<string, string>;

export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export function isStream(value: unknown): value is RowStream {
  return isObject(value) && (Symbol.asyncIterator in value || "getReader" in value);
}

const readOnce = new WeakSet<object>();

/** An iterator or a Node stream gives its rows once, so a second try with it would succeed and write nothing. */
export function checkUnread<T extends object>(rows: T): T {
  if (readOnce.has(rows))
    throw invalidInput(
      "an earlier write has already read these rows, which come only once; open their source again",
    );
  if ("next" in rows || "pipe" in rows) readOnce.add(rows);
  return rows;
}

export function encodeRows(data: Rows): Uint8Array[] {
  const bytes = asBytes(data);
  checkRowsSize(bytes?.length ?? 0);
  if (bytes) return [bytes];
  if (isArrowTable(data)) return encodeTable(data);
  if (isObject(data) && Symbol.iterator in data) return encodeObjects(checkUnread(data));
  if (isStream(data))
    throw invalidInput("only add takes a stream of rows; for a new table, call createEmptyTable first");
  throw invalidInput("rows must be an array of objects, an apache-arrow Table, or Arrow IPC bytes");
}

/** Encoded rows as a call carries them. The core asks for many objects a part at a time, so that it holds few. */
export interface Cargo {
  feed: RowFeed | null;
  bytes: Uint8Array[];
  callbacks?: { rows: Callback };
}

export function cargoOf(data: Rows): Cargo {
  const parts = encodeRows(data);
  if (parts.length === 1 || isArrowTable(data)) return { feed: null, bytes: parts };
  return { feed: "parts", bytes: [], callbacks: { rows: (index: number) => parts[index] ?? NO_MORE_ROWS } };
}

export function encodeSchema(schema: SchemaLike): Uint8Array {
  if (!isObject(schema)) throw invalidInput("a schema must be an object, or Arrow IPC bytes");
  return asBytes(schema) ?? new TextEncoder().encode(JSON.stringify(schemaJson(schema)));
}
