/** Makes JavaScript's values of the columns that `src/lance/format/buffers.rs` lays out, a column at a time. */

import { LakepathError, unsupported } from "../base/error.js";
import type { ColumnBuffers } from "./generated.js";
import { dateOf, decimalText, halfFloat, Vector } from "./values.js";

/** A row's values by column. Their types are the table's, which the compiler cannot know. */
// biome-ignore lint/suspicious/noExplicitAny: as in LanceDB, so that ported code compiles
export type Row = any;

type Numbers = new (buffer: ArrayBuffer, start: number, length: number) => ArrayLike<number | bigint>;

const NUMBERS: Record<string, Numbers> = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float: Float32Array,
  double: Float64Array,
  time32: Int32Array,
  time64: BigInt64Array,
  duration: BigInt64Array,
};
const NANOSECONDS: Record<string, number> = { s: 1e9, ms: 1e6, us: 1000, ns: 1 };
const DAY = 86_400e9;

function each<T>(length: number, make: (index: number) => T): T[] {
  const values = new Array<T>(length);
  for (let index = 0; index < length; index++) values[index] = make(index);
  return values;
}

/** What `make` gives for each value's span among the column's bytes, or among its child's values. */
function spans<T>(
  { ends, length }: ColumnBuffers,
  buffer: ArrayBuffer,
  make: (from: number, to: number) => T,
): T[] {
  const all = new Uint32Array(buffer, ends, length);
  return each(length, (index) => make(index === 0 ? 0 : (all[index - 1] as number), all[index] as number));
}

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** One call decodes the whole column, since a call costs more than a short string does. */
function texts(column: ColumnBuffers, buffer: ArrayBuffer): string[] {
  const bytes = new Uint8Array(buffer, column.start, column.size);
  let whole: string;
  try {
    whole = decoder.decode(bytes);
  } catch {
    const message = `column "${column.name}" holds text that is not UTF-8, or more of it than a string can`;
    throw new LakepathError({ code: "InvalidTableState", kind: "refused", message });
  }
  if (whole.length === bytes.length) return spans(column, buffer, (from, to) => whole.slice(from, to));
  let end = 0;
  return spans(column, buffer, (from, to) => {
    const start = end;
    for (let at = from; at < to; at++) {
      const byte = bytes[at] as number;
      // A character's first byte counts, and twice if UTF-16 needs a pair for it.
      if (byte >> 6 !== 2) end += byte >= 0xf0 ? 2 : 1;
    }
    return whole.slice(start, end);
  });
}

function decimals({ start, size, length }: ColumnBuffers, buffer: ArrayBuffer, scale: number): string[] {
  const words = new BigUint64Array(buffer, start, size / 8);
  const count = words.length / length;
  return each(length, (index) => {
    const own = words.subarray(index * count, (index + 1) * count);
    const unsigned = own.reduceRight((high, word) => (high << 64n) | word, 0n);
    return decimalText(BigInt.asIntN(64 * count, unsigned), scale);
  });
}

function vectors({ children, length }: ColumnBuffers, buffer: ArrayBuffer): unknown[] {
  const item = children[0] as ColumnBuffers;
  const dimension = item.length / length;
  if (item.type === "float")
    return each(length, (index) => new Vector(buffer, item.start + index * dimension * 4, dimension));
  const items = valuesOf(item, buffer);
  const lists = each(length, (index) => items.slice(index * dimension, (index + 1) * dimension));
  return item.type === "halffloat" ? lists.map((list) => new Vector(list as number[])) : lists;
}

function maps(column: ColumnBuffers, buffer: ArrayBuffer): unknown[] {
  const parts = (column.children[0] as ColumnBuffers).children;
  const [keys = [], values = []] = parts.map((part) => valuesOf(part, buffer));
  return spans(column, buffer, (from, to) => {
    const pairs = each(to - from, (index) => [keys[from + index], values[from + index]] as const);
    const map = new Map(pairs);
    // Arrow allows a key twice, and a Map would lose one of the values.
    if (map.size === pairs.length) return map;
    return pairs.map((pair) => Object.fromEntries(parts.map(({ name }, index) => [name, pair[index]])));
  });
}

function structs({ children, length }: ColumnBuffers, buffer: ArrayBuffer): Row[] {
  // Copies of one object share its shape, and have even `__proto__` as a property of their own.
  const blank = Object.fromEntries(children.map(({ name }) => [name, null]));
  const rows = each<Row>(length, () => ({ ...blank }));
  for (const child of children) {
    const { name } = child;
    const values = valuesOf(child, buffer);
    for (let index = 0; index < length; index++) rows[index][name] = values[index];
  }
  return rows;
}

function ignoringNulls(column: ColumnBuffers, buffer: ArrayBuffer): unknown[] {
  const { start, size, length } = column;
  const [type = "", ...details] = column.type.split(":");
  const mapped = <T>(numbers: ArrayLike<T>, make: (stored: T) => unknown): unknown[] =>
    each(length, (index) => make(numbers[index] as T));
  const Stored = NUMBERS[type];
  if (Stored) return mapped(new Stored(buffer, start, length), (number) => number);
  const bytes = new Uint8Array(buffer, start, size);
  switch (type) {
    case "string":
    case "large_string":
    case "json":
      return texts(column, buffer);
    case "binary":
    case "large_binary":
      return spans(column, buffer, (from, to) => bytes.slice(from, to));
    case "fixed_size_binary":
      return each(length, (index) => bytes.slice((index * size) / length, ((index + 1) * size) / length));
    case "bool":
      return mapped(bytes, (byte) => byte !== 0);
    case "halffloat":
      return mapped(new Uint16Array(buffer, start, length), halfFloat);
    case "date32":
      return mapped(new Int32Array(buffer, start, length), (days) => dateOf(days, DAY));
    case "date64":
    case "timestamp": {
      const tick = NANOSECONDS[details[0] ?? ""] as number;
      return mapped(new BigInt64Array(buffer, start, length), (ticks) => dateOf(ticks, tick));
    }
    case "decimal":
      return decimals(column, buffer, Number(details.at(-1)));
    case "vector":
      return vectors(column, buffer);
    case "list": {
      const items = valuesOf(column.children[0] as ColumnBuffers, buffer);
      return spans(column, buffer, (from, to) => items.slice(from, to));
    }
    case "map":
      return maps(column, buffer);
    case "struct":
      return structs(column, buffer);
    case "null":
      return each(length, () => null);
    default:
      throw unsupported(`column "${column.name}" has type ${column.type}, which only toIPC() gives`);
  }
}

/** The values of a column, or the rows if it is the struct of all columns. */
export function valuesOf(column: ColumnBuffers, buffer: ArrayBuffer): unknown[] {
  if (column.length === 0) return [];
  const values = ignoringNulls(column, buffer);
  if (column.nulls === null) return values;
  const nulls = new Uint8Array(buffer, column.nulls, column.length);
  for (let index = 0; index < nulls.length; index++) if (nulls[index]) values[index] = null;
  return values;
}
