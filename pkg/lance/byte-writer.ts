import { checkRowsSize } from "../base/limits.js";

const encoder = new TextEncoder();

/** Little-endian values in a growing buffer. Text and bytes follow their 32-bit length. */
export class ByteWriter {
  length = 0;
  #bytes: Uint8Array;
  #view: DataView;

  constructor(magic: string, capacity = 1024) {
    this.#bytes = new Uint8Array(capacity);
    this.#view = new DataView(this.#bytes.buffer);
    this.raw(encoder.encode(magic));
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(0, this.length);
  }

  text(text: string): void {
    const start = this.#claim(4 + text.length * 3);
    const { written } = encoder.encodeInto(text, this.#bytes.subarray(start + 4));
    this.#view.setUint32(start, written, true);
    this.length = start + 4 + written;
  }

  bytes(bytes: ArrayBufferView): void {
    this.size(bytes.byteLength);
    this.raw(bytes);
  }

  raw({ buffer, byteOffset, byteLength }: ArrayBufferView): void {
    const start = this.#claim(byteLength);
    this.#bytes.set(new Uint8Array(buffer, byteOffset, byteLength), start);
  }

  byte(value: number): void {
    const start = this.#claim(1);
    this.#view.setUint8(start, value);
  }

  size(value: number): void {
    const start = this.#claim(4);
    this.#view.setUint32(start, value, true);
  }

  double(value: number): void {
    const start = this.#claim(8);
    this.#view.setFloat64(start, value, true);
  }

  integer(value: bigint): void {
    const start = this.#claim(8);
    this.#view.setBigUint64(start, BigInt.asUintN(64, value), true);
  }

  /** Reserves bytes and returns where they start. It may replace the buffer and the view. */
  #claim(size: number): number {
    const start = this.length;
    this.length += size;
    if (this.length > this.#bytes.length) {
      checkRowsSize(this.length);
      const grown = new Uint8Array(Math.max(this.length, this.#bytes.length * 2));
      grown.set(this.#bytes.subarray(0, start));
      this.#bytes = grown;
      this.#view = new DataView(grown.buffer);
    }
    return start;
  }
}
