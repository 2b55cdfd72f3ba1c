import type { ByteRange, StorageAdapter } from "./adapter.js";

/** Gives `length` bytes of the core's memory, which stay valid until the core is next called. */
export type Space = (length: number) => Uint8Array;

/** A synchronous `get` that fills `space`, and returns the part that it filled. */
export type DirectRead = (key: string, range: ByteRange, space: Space) => Uint8Array | null;

/**
 * The built-in `get`s that can read straight into the core's memory, which saves a buffer and a copy. They are known
 * by the function, so that an adapter which wraps one is still called, and is never handed the core's memory.
 */
export const directReads = new WeakMap<StorageAdapter["get"], DirectRead>();

/** The built-in `put`s that are done with their bytes when they return, and so can be lent the core's memory. */
export const directWrites = new WeakSet<StorageAdapter["put"]>();
