/** Turns rows and schemas into bytes for the core, which makes every decision about them. */

import { isPromise } from "../base/async.js";
import { invalidInput } from "../base/error.js";
import { checkRowsSize } from "../base/limits.js";
import { type ArrowSchema, type ArrowTable, arrowColumns, isArrowTable, schemaJson } from "./rows-arrow.js";
import { RowWriter } from "./rows-wire.js";

export type { ArrowSchema, ArrowTable };

/** Plain objects, an apache-arrow `Table`, or the bytes of Arrow IPC, JSON Lines or a JSON array. */
export type Rows = Iterable<object> | ArrowTable | Uint8Array | ArrayBuffer;

/** A field in the Lance Namespace spec's JSON form. A type may also be a name such as `"float32[768]"`. */
export interface JsonField {
  name: string;
  type: string | { type: string; length?: number; fields?: JsonField[]; unit?: string; timezone?: string };
  nullable?: boolean;
  metadata?: Record<string, string>;
}

/** An apache-arrow `Schema`, its IPC bytes, a list of fields, or type names by column. */
export type SchemaLike =
  | ArrowSchema
  | Uint8Array
  | ArrayBuffer
  | { fields: readonly JsonField[]; metadata?: Record<string, string> }
  | readonly JsonField[]
  | Record<string, string>;

function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function encodeTable(table: ArrowTable): Uint8Array {
  const writer = new RowWriter(JSON.stringify(schemaJson(table.schema)));
  const columns = arrowColumns(table);
  for (let row = 0; row < table.numRows; row++) {
    for (const { name, values } of columns) writer.value(name, values.next().value);
    writer.endRow();
  }
  return writer.finish();
}

/** The names that a row's class answers to with a getter or a value, which `Object.entries` does not see. */
function inheritedNames(prototype: object | null): string[] {
  if (prototype === null) return [];
  const names = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name, { value }]) => typeof value !== "function" && name !== "__proto__")
    .map(([name]) => name);
  return [...names, ...inheritedNames(Object.getPrototypeOf(prototype))];
}

function isPlain(row: object): boolean {
  const prototype = Object.getPrototypeOf(row);
  return (
    prototype === null || (Object.getPrototypeOf(prototype) === null && Object.keys(prototype).length === 0)
  );
}

/** Refuses what would be written as a row of nulls although it holds something. */
function entriesOf(row: unknown, number: number): [string, unknown][] {
  if (isPromise(row))
    throw invalidInput(`row ${number} is a promise: await the rows first, as with Promise.all`);
  if (!isObject(row) || Array.isArray(row) || row instanceof Map || ArrayBuffer.isView(row))
    throw invalidInput(`row ${number} is not an object of column names and values`);
  const entries = Object.entries(row);
  if (entries.length === 0 && (!isPlain(row) || Reflect.ownKeys(row).length > 0))
    throw invalidInput(`row ${number} has no values that can be seen: make it a plain object`);
  return entries;
}

function encodeObjects(rows: Iterable<unknown>): Uint8Array {
  const writer = new RowWriter("");
  const inherited = new Map<object | null, string[]>();
  let count = 0;
  for (const row of rows) {
    count++;
    for (const [name, value] of entriesOf(row, count)) {
      if (value !== undefined) writer.value(name, value);
    }
    const prototype = Object.getPrototypeOf(row);
    if (!inherited.has(prototype)) inherited.set(prototype, inheritedNames(prototype));
    for (const name of inherited.get(prototype) ?? [])
      if (!Object.hasOwn(row as object, name)) writer.hidden(name);
    writer.endRow();
  }
  return writer.finish();
}

export function encodeRows(data: Rows): Uint8Array {
  const bytes = asBytes(data);
  checkRowsSize(bytes?.length ?? 0);
  if (bytes) return bytes;
  if (isArrowTable(data)) return encodeTable(data);
  if (isObject(data) && Symbol.iterator in data) return encodeObjects(data);
  throw invalidInput("rows must be an array of objects, an apache-arrow Table, or Arrow IPC bytes");
}

export function encodeSchema(schema: SchemaLike): Uint8Array {
  if (!isObject(schema)) throw invalidInput("a schema must be an object, or Arrow IPC bytes");
  return asBytes(schema) ?? new TextEncoder().encode(JSON.stringify(schemaJson(schema)));
}
