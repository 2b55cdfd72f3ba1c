export type MaybePromise<T> = T | Promise<T>;

/** From `start` up to, but not including, `end`. A range past the object's end is cut short. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface ObjectInfo {
  size: number;
  /** Changes when the content does. */
  tag?: string;
  /** Milliseconds since 1970. */
  modified?: number;
}

export interface ListOptions {
  /** Folds whatever lies below a further `/` into `prefixes`. */
  delimiter?: "/";
  /** Only keys and prefixes that sort after this one. */
  after?: string;
  /** At most this many keys and prefixes together. */
  limit?: number;
}

export interface ListPage {
  /** A symbolic link has `linksTo`: the paths that it leads through, and to. */
  objects: (ObjectInfo & { key: string; linksTo?: string[] })[];
  /** In full and slash-ended. */
  prefixes: string[];
  /** Whether entries remain. A short page may say so; an empty one may not. */
  more: boolean;
}

export interface CopyOptions {
  /** The source as it was listed. Its `tag` and `modified` count where they are given, the time to the second. */
  source: ObjectInfo;
  /** Keeps a target that is already there. */
  ifAbsent?: boolean;
}

export interface CopyInfo extends ObjectInfo {
  /** The tag that the source had when it was copied. Its delete is made conditional on this. */
  sourceTag?: string;
}

/** The copy as the store describes it, or why there is none: the source is "absent" or "changed", or the target "exists". */
export type CopyOutcome = CopyInfo | "absent" | "changed" | "exists";

export interface DeleteOptions {
  /** By key: the tag that the object must still have. */
  ifTags?: ReadonlyMap<string, string>;
}

export interface DeleteOutcome {
  /** The keys whose condition failed, and which were not deleted. */
  changed: string[];
}

/** A bucket or folder. Keys are literal text with `/` between folders and no leading slash. */
export interface StorageAdapter {
  /** The bytes, or `null` if the key is absent. */
  get(key: string, range?: ByteRange): MaybePromise<Uint8Array | null>;
  /** Size and tag, or `null` if the key is absent. */
  head(key: string): MaybePromise<ObjectInfo | null>;
  /** Keys that start with `prefix`, in UTF-8 byte order. An empty folder, where one can exist, is a prefix. */
  list(prefix: string, options?: ListOptions): MaybePromise<ListPage>;
  /**
   * Atomic: readers see all of the bytes or none. With `ifAbsent`, exactly one racing writer gets
   * "written". Never retry a put whose outcome is unknown: throw, and the core reads back.
   */
  put(key: string, bytes: Uint8Array, options?: { ifAbsent?: boolean }): MaybePromise<"written" | "exists">;
  /**
   * Idempotent: an absent key is no error. A slash-ended key names a folder itself, which goes if no
   * file is left in it; a store without folders treats it as any other key. An adapter whose store
   * has no conditional delete ignores the options, and gives nothing.
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: a method that is declared to give `void` must fit.
  delete(keys: string[], options?: DeleteOptions): MaybePromise<DeleteOutcome | void>;
  /**
   * Copies within the store, and returns once the copy is whole and would outlast the source's deletion.
   * Without this method, an object of up to 64 MiB is read and written.
   */
  copy?(from: string, to: string, options: CopyOptions): MaybePromise<CopyOutcome>;
  /** Whether the store keeps what is deleted or replaced, out of sight of `list`. `key` is of any stored object. */
  keepsOldVersions?(key: string): MaybePromise<boolean>;
}

/** Picks the adapter for a storage root such as `s3://bucket`, or leaves the choice to lakepath. */
export type StorageResolver = (root: string, options: Record<string, string>) => StorageAdapter | undefined;
