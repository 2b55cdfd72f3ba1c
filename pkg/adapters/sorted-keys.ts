import { chunks, compareKeys, partitionPoint, sortKeys } from "./keys.js";

const BLOCK = 512;

/** Keys in order. They are kept in blocks, so that adding or deleting one does not shift all the others. */
export class SortedKeys {
  /** None is empty. */
  readonly #blocks: string[][];

  constructor(keys: string[]) {
    this.#blocks = chunks(sortKeys(keys), BLOCK);
  }

  /** The keys from the first that `isBefore` rejects. */
  *from(isBefore: (key: string) => boolean): Generator<string, undefined> {
    for (let [at, keys, index] = this.#find(isBefore); at < this.#blocks.length; index = 0) {
      while (index < keys.length) yield keys[index++] as string;
      keys = this.#blocks[++at] ?? [];
    }
  }

  /** `key` must be new. */
  add(key: string): void {
    const [at, keys, index] = this.#find((other) => compareKeys(other, key) < 0);
    keys.splice(index, 0, key);
    this.#blocks[at] = keys;
    if (keys.length > 2 * BLOCK) this.#blocks.splice(at + 1, 0, keys.splice(BLOCK));
  }

  /** `key` must be there. */
  delete(key: string): void {
    const [at, keys, index] = this.#find((other) => compareKeys(other, key) < 0);
    keys.splice(index, 1);
    if (keys.length === 0) this.#blocks.splice(at, 1);
  }

  #find(isBefore: (key: string) => boolean): [at: number, block: string[], index: number] {
    const passed = partitionPoint(this.#blocks, (keys) => isBefore(keys.at(-1) as string));
    const at = Math.max(Math.min(passed, this.#blocks.length - 1), 0);
    const keys = this.#blocks[at] ?? [];
    return [at, keys, partitionPoint(keys, isBefore)];
  }
}
