/** The writer of the form that `src/lance/format/rows/wire.rs` reads and describes. */

import { checkRowsSize } from "../base/limits.js";

const MAGIC = [0, 114, 111, 119, 115];
const Tag = {
  endRow: 0,
  name: 1,
  null: 2,
  bool: 3,
  number: 4,
  int: 5,
  uint: 6,
  text: 7,
  bytes: 8,
  instant: 9,
  doubles: 10,
  singles: 11,
  other: 12,
  hidden: 13,
} as const;

/** Arrow's number for the time unit. */
export const MILLISECOND = 1;

/** A moment that a `Date` cannot hold exactly. */
export class Instant {
  constructor(
    readonly unit: number,
    readonly count: bigint,
  ) {}
}

const LONE_SURROGATE = /\p{Surrogate}/u;
const encoder = new TextEncoder();

/** The built-in class of a value, which unlike `instanceof` holds across frames and test sandboxes. */
function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export class RowWriter {
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;
  #columns = new Map<string, number>();

  constructor(schema: string) {
    for (const byte of MAGIC) this.#byte(byte);
    this.#text(schema);
  }

  value(name: string, value: unknown): void {
    let column = this.#columns.get(name);
    if (column === undefined) {
      column = this.#columns.size;
      this.#columns.set(name, column);
      this.#byte(Tag.name);
      this.#text(name);
    }
    const start = this.#claim(5);
    const tag = this.#content(value);
    this.#view.setUint8(start, tag);
    this.#view.setUint32(start + 1, column, true);
  }

  /** Says that the row has something under this name which is not among its own values. */
  hidden(name: string): void {
    this.#byte(Tag.hidden);
    this.#text(name);
  }

  endRow(): void {
    this.#byte(Tag.endRow);
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(0, this.#length);
  }

  /** Writes a value and returns its tag. */
  #content(value: unknown): number {
    if (value === null || value === undefined) return Tag.null;
    switch (typeof value) {
      case "boolean":
        this.#byte(Number(value));
        return Tag.bool;
      case "number":
        this.#double(value);
        return Tag.number;
      case "bigint":
        if (value < -(2n ** 63n) || value >= 2n ** 64n) return this.#other("an integer of more than 64 bits");
        this.#integer(value);
        return value < 0n ? Tag.int : Tag.uint;
      case "string":
        if (LONE_SURROGATE.test(value)) return this.#other("a string that is not valid Unicode");
        this.#text(value);
        return Tag.text;
      case "object":
        return this.#object(value);
      default:
        return this.#other(`a ${typeof value}`);
    }
  }

  #object(value: object): number {
    if (value instanceof Instant) {
      this.#byte(value.unit);
      this.#integer(value.count);
      return Tag.instant;
    }
    const kind = classOf(value);
    if (kind === "Date") {
      const time = Number(value);
      return Number.isNaN(time)
        ? this.#other("an invalid Date")
        : this.#object(new Instant(MILLISECOND, BigInt(time)));
    }
    if (kind === "ArrayBuffer") return this.#object(new Uint8Array(value as ArrayBuffer));
    if (ArrayBuffer.isView(value) && ["Uint8Array", "DataView", "Float32Array"].includes(kind)) {
      this.#size(value.byteLength);
      const start = this.#claim(value.byteLength);
      this.#bytes.set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength), start);
      return kind === "Float32Array" ? Tag.singles : Tag.bytes;
    }
    return kind.endsWith("Array") ? this.#numbers(value as ArrayLike<unknown>) : this.#other("an object");
  }

  #numbers(items: ArrayLike<unknown>): number {
    const start = this.#length;
    this.#size(items.length * 8);
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (typeof item !== "number" && typeof item !== "bigint") {
        this.#length = start;
        const isNull = item === null || item === undefined;
        return this.#other(isNull ? "a list that holds a null" : "a list of other things than numbers");
      }
      this.#double(Number(item));
    }
    return Tag.doubles;
  }

  #other(description: string): number {
    this.#text(description);
    return Tag.other;
  }

  #text(text: string): void {
    const start = this.#claim(4 + text.length * 3);
    const { written } = encoder.encodeInto(text, this.#bytes.subarray(start + 4));
    this.#view.setUint32(start, written, true);
    this.#length = start + 4 + written;
  }

  #byte(value: number): void {
    const start = this.#claim(1);
    this.#view.setUint8(start, value);
  }

  #size(value: number): void {
    const start = this.#claim(4);
    this.#view.setUint32(start, value, true);
  }

  #double(value: number): void {
    const start = this.#claim(8);
    this.#view.setFloat64(start, value, true);
  }

  #integer(value: bigint): void {
    const start = this.#claim(8);
    this.#view.setBigUint64(start, BigInt.asUintN(64, value), true);
  }

  /** Reserves bytes and returns where they start. It may replace the buffer and the view. */
  #claim(size: number): number {
    const start = this.#length;
    this.#length += size;
    if (this.#length > this.#bytes.length) {
      checkRowsSize(this.#length);
      const grown = new Uint8Array(Math.max(this.#length, this.#bytes.length * 2));
      grown.set(this.#bytes.subarray(0, start));
      this.#bytes = grown;
      this.#view = new DataView(grown.buffer);
    }
    return start;
  }
}
