import { type Row, valuesOf } from "./columns.js";
import type { ColumnBuffers } from "./generated.js";

/** Some of a query's rows, with the methods by which apache-arrow's class of this name gives them. */
export class RecordBatch implements Iterable<Row> {
  readonly #columns: ColumnBuffers;
  readonly #buffer: ArrayBuffer;
  #rows: Row[] | undefined;

  /** `bytes` has its buffer to itself. */
  constructor(columns: ColumnBuffers, bytes: Uint8Array) {
    this.#columns = columns;
    this.#buffer = bytes.buffer as ArrayBuffer;
  }

  get numRows(): number {
    return this.#columns.length;
  }

  get numCols(): number {
    return this.#columns.children.length;
  }

  toArray(): Row[] {
    this.#rows ??= valuesOf(this.#columns, this.#buffer);
    return this.#rows;
  }

  get(index: number): Row | null {
    return this.toArray()[index] ?? null;
  }

  [Symbol.iterator](): Iterator<Row> {
    return this.toArray()[Symbol.iterator]();
  }
}
