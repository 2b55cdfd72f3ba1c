// Chunks that are written once and read several times, kept out of memory where there is a disk.

export interface Overflow {
  append(chunk: Uint8Array): void;
  read(start: number, length: number): Uint8Array;
  close(): void;
}

const MEMORY_BYTES = 16 << 20;

let openOverflow: (() => Overflow) | undefined;

/** Lets an entry point add what only its runtime has. */
export function registerOverflow(open: () => Overflow): void {
  openOverflow = open;
}

export class Spool {
  readonly #kept: Uint8Array[] = [];
  #keptBytes = 0;
  #overflow: Overflow | undefined;
  readonly #lengths: number[] = [];

  add(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    if (this.#keptBytes > MEMORY_BYTES) this.#overflow ??= openOverflow?.();
    if (this.#overflow) {
      this.#overflow.append(chunk);
      this.#lengths.push(chunk.length);
    } else {
      this.#kept.push(chunk);
      this.#keptBytes += chunk.length;
    }
  }

  *[Symbol.iterator](): Generator<Uint8Array> {
    yield* this.#kept;
    let start = 0;
    for (const length of this.#lengths) {
      if (this.#overflow) yield this.#overflow.read(start, length);
      start += length;
    }
  }

  close(): void {
    this.#overflow?.close();
    [this.#overflow, this.#kept.length] = [undefined, 0];
  }
}
