import { invalidInput } from "../base/error.js";

const HIGH_UNITS = /[\ud800-\uffff]/;

/** Moves surrogates above the rest of UTF-16, which is where UTF-8 sorts them. */
const rank = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x2800 : unit);

/** UTF-8 byte order. JavaScript's own `<` differs from it for characters beyond U+FFFF. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    const difference = rank(a.charCodeAt(index)) - rank(b.charCodeAt(index));
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

export function sortKeys(keys: string[]): string[] {
  return keys.some((key) => HIGH_UNITS.test(key)) ? keys.sort(compareKeys) : keys.sort();
}

/** The first position whose key `isBefore` rejects. It must accept all keys up to some point and none after. */
export function partitionPoint<T>(sorted: T[], isBefore: (key: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Refuses a key that a path or URL would read as another one. A folder's key ends in a slash. */
export function checkKey(key: string): string {
  if (/(^|\/)\.\.?(\/|$)|\0/.test(key))
    throw invalidInput(`the key ${JSON.stringify(key)} holds ".", ".." or NUL`);
  return key;
}

/** A name for a file that is still being written, in the form that LanceDB's listings skip. */
export function stagingName(): string {
  return `.lakepath#${crypto.getRandomValues(new BigUint64Array(1))[0]}`;
}

export function isStagingName(name: string): boolean {
  return name.includes("#") && /^[^#]*#\d+$/.test(name);
}

export function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
