import type { MaybePromise } from "./adapter.js";

/** Unlike `instanceof`, this knows promises of other realms and of RPC libraries. */
export function isPromise<T>(value: MaybePromise<T>): value is Promise<T> {
  return typeof (value as { then?: unknown } | null | undefined)?.then === "function";
}

/** Applies `next` now or later, so that synchronous work stays synchronous. */
export function then<T, U>(value: MaybePromise<T>, next: (value: T) => U): MaybePromise<U> {
  return isPromise(value) ? Promise.resolve(value).then(next) : next(value);
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Not every browser can iterate over a stream. */
export async function* drain<T>(stream: ReadableStream<T>): AsyncGenerator<T> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => {});
  }
}

const MAX_IN_FLIGHT = 32;
const MAX_PAUSE_MS = 20_000;

/** Like `Promise.all` over `map`, without opening a socket for every item at once. */
export async function mapParallel<T, U>(items: T[], work: (item: T) => MaybePromise<U>): Promise<U[]> {
  if (items.length === 1) return [await work(items[0] as T)];
  const results: U[] = [];
  const waiting = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(items.length, MAX_IN_FLIGHT) }, worker));
  return results;
}

/** Waits before a further attempt: pauses double, each with a random share so that clients spread out. */
export function backOff(firstMs: number, attempt: number, askedMs = 0): Promise<void> {
  return sleep(
    Math.min(Math.max(firstMs * 2 ** (attempt - 1) * (0.5 + Math.random()), askedMs), MAX_PAUSE_MS),
  );
}
