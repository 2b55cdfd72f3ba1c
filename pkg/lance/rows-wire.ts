/** Writes objects in the form that `src/lance/format/rows/wire.rs` reads and describes. */

import { isPromise } from "../base/async.js";
import { invalidInput } from "../base/error.js";
import { checkRowsSize } from "../base/limits.js";
import { ByteWriter } from "./byte-writer.js";
import { PreciseDate } from "./values.js";

const Tag = {
  end: 0,
  name: 1,
  sameName: 2,
  hidden: 3,
  null: 4,
  bool: 5,
  number: 6,
  int: 7,
  uint: 8,
  text: 9,
  bytes: 10,
  date: 11,
  doubles: 12,
  packed: 13,
  list: 14,
  object: 15,
  other: 16,
  map: 17,
  valueKey: 18,
} as const;

const PACKED = "Float16 Float32 Float64 Int8 Int16 Int32 BigInt64 Uint8Clamped Uint16 Uint32 BigUint64"
  .split(" ")
  .map((name) => `${name}Array`);
/** Past the core's own limit, which it reports. This one only ends a cycle. */
const MAX_DEPTH = 64;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** The built-in class of a value, which unlike `instanceof` holds across frames and test sandboxes. */
function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** The names that an object's class answers to with a getter or a value, which `Object.entries` does not see. */
function inheritedNames(prototype: object | null): string[] {
  if (prototype === null) return [];
  const names = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name, { value }]) => typeof value !== "function" && name !== "__proto__")
    .map(([name]) => name);
  return [...names, ...inheritedNames(Object.getPrototypeOf(prototype))];
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return (
    prototype === null || (Object.getPrototypeOf(prototype) === null && Object.keys(prototype).length === 0)
  );
}

/** Whether it would be written as nulls although it holds something. */
function isOpaque(value: object): boolean {
  return Object.keys(value).length === 0 && (!isPlain(value) || Reflect.ownKeys(value).length > 0);
}

const MAGIC = "\0rows";
const PART_BYTES = 2 ** 20;

export class RowWriter {
  readonly out = new ByteWriter(MAGIC);
  readonly #names = new Map<string, number>();
  readonly #inherited = new Map<object | null, string[]>();
  #rows = 0;

  get isEmpty(): boolean {
    return this.out.length === MAGIC.length;
  }

  get isFull(): boolean {
    return this.out.length >= PART_BYTES;
  }

  /** The rows since the last part, valid until the next row. Parts can be read alone, or joined. */
  takePart(): Uint8Array {
    const part = this.out.finish();
    this.out.length = MAGIC.length;
    this.#names.clear();
    return part;
  }

  row(row: unknown): void {
    const number = ++this.#rows;
    if (isPromise(row))
      throw invalidInput(`row ${number} is a promise: await the rows first, as with Promise.all`);
    if (
      typeof row !== "object" ||
      !row ||
      Array.isArray(row) ||
      row instanceof Map ||
      ArrayBuffer.isView(row)
    )
      throw invalidInput(`row ${number} is not an object of column names and values`);
    if (isOpaque(row))
      throw invalidInput(`row ${number} has no values that can be seen: make it a plain object`);
    this.#entries(row, 0);
  }

  #entries(object: object, depth: number): void {
    for (const [name, value] of Object.entries(object)) {
      if (value === undefined) continue;
      this.#key(name);
      this.#value(value, depth);
    }
    const prototype = Object.getPrototypeOf(object);
    if (!this.#inherited.has(prototype)) this.#inherited.set(prototype, inheritedNames(prototype));
    for (const name of this.#inherited.get(prototype) ?? [])
      if (!Object.hasOwn(object, name)) this.#tagged(Tag.hidden).text(name);
    this.out.byte(Tag.end);
  }

  #key(name: string): void {
    const number = this.#names.get(name);
    if (number === undefined) {
      if (LONE_SURROGATE.test(name))
        throw invalidInput(`row ${this.#rows} has a key that is not valid Unicode`);
      this.#names.set(name, this.#names.size);
      this.#tagged(Tag.name).text(name);
    } else this.#tagged(Tag.sameName).size(number);
  }

  #value(value: unknown, depth: number): void {
    if (value === null || value === undefined) this.out.byte(Tag.null);
    else if (typeof value === "number") this.#tagged(Tag.number).double(value);
    else if (typeof value === "boolean") this.#tagged(Tag.bool).byte(Number(value));
    else if (typeof value === "object") this.#object(value, depth + 1);
    else if (typeof value === "string") {
      if (LONE_SURROGATE.test(value)) this.#other("a string that is not valid Unicode");
      else this.#tagged(Tag.text).text(value);
    } else if (typeof value !== "bigint") this.#other(`a ${typeof value}`);
    else if (value < -(2n ** 63n) || value >= 2n ** 64n) this.#other("an integer of more than 64 bits");
    else this.#tagged(value < 0n ? Tag.int : Tag.uint).integer(value);
  }

  #object(value: object, depth: number): void {
    if (depth > MAX_DEPTH) throw invalidInput(`row ${this.#rows} holds itself, or is nested too deeply`);
    const kind = classOf(value);
    if (kind === "Array") this.#list(value as unknown[], depth);
    else if (kind === "Map") this.#map(value as Map<unknown, unknown>, depth);
    else if (kind === "ArrayBuffer") this.#tagged(Tag.bytes).bytes(new Uint8Array(value as ArrayBuffer));
    else if (ArrayBuffer.isView(value)) {
      if (!PACKED.includes(kind)) this.out.byte(Tag.bytes);
      else this.#tagged(Tag.packed).byte(PACKED.indexOf(kind));
      this.out.bytes(value);
    } else if (kind === "Date") {
      if (Number.isNaN(Number(value))) this.#other("an invalid Date");
      // A column of times reads every digit of ISO 8601 text.
      else if (value instanceof PreciseDate) this.#tagged(Tag.text).text(value.toISOString());
      else this.#tagged(Tag.date).integer(BigInt(Number(value)));
    }
    // The rows that LanceDB returns hold apache-arrow's `Vector` and `Row`.
    else if (kind.includes("Vector") && Symbol.iterator in value)
      this.#list([...(value as unknown[])], depth);
    else if (kind !== "Row" && (kind !== "Object" || isOpaque(value) || isPromise(value)))
      this.#other(kind === "Object" ? "an object whose values cannot be seen" : `a ${kind}`);
    else {
      this.out.byte(Tag.object);
      this.#entries(value, depth);
    }
  }

  #map(map: Map<unknown, unknown>, depth: number): void {
    this.out.byte(Tag.map);
    for (const [key, value] of map) {
      if (typeof key === "string") this.#key(key);
      else {
        this.out.byte(Tag.valueKey);
        this.#value(key, depth);
      }
      this.#value(value, depth);
    }
    this.out.byte(Tag.end);
  }

  #list(items: unknown[], depth: number): void {
    const { out } = this;
    const start = out.length;
    this.#tagged(Tag.doubles).size(items.length * 8);
    let index = 0;
    while (index < items.length && typeof items[index] === "number") out.double(items[index++] as number);
    if (index === items.length) return;
    out.length = start;
    out.byte(Tag.list);
    for (const item of items) this.#value(item, depth);
    out.byte(Tag.end);
  }

  #other(description: string): void {
    this.#tagged(Tag.other).text(description);
  }

  #tagged(tag: number): ByteWriter {
    this.out.byte(tag);
    return this.out;
  }
}

export function encodeObjects(rows: Iterable<unknown>): Uint8Array[] {
  const writer = new RowWriter();
  const parts: Uint8Array[] = [];
  let size = 0;
  for (const row of rows) {
    if (writer.isFull) {
      size += writer.out.length;
      checkRowsSize(size);
      parts.push(writer.takePart().slice());
    }
    writer.row(row);
  }
  return [...parts, writer.takePart()];
}
