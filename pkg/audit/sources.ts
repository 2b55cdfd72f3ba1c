// The places a listing can come from, in one shape.

import { compareKeys } from "../adapters/keys.js";
import { Stores } from "../adapters/stores.js";
import type { ObjectInfo, StorageAdapter } from "../base/adapter.js";
import { invalidInput, storageFailure } from "../base/error.js";
import { isUri, splitUri } from "../base/uri.js";
import type { StorageAccess } from "../iceberg/snapshot.js";
import { type Chunks, type Content, chunksOf, isContent } from "./chunks.js";

/** A listing's text, gzipped or not. A `File` keeps its name. */
export type ListingContent = Content;

/**
 * A saved listing; `{ uri }`, which is a stored listing or a folder to list live; or an adapter, which
 * is listed live with keys that start from the audit's base.
 */
export type Listing =
  ListingContent | { name: string; content: ListingContent } | { uri: string } | StorageAdapter;

export interface FileSource {
  name: string;
  size?: number;
  /** When it was saved, in milliseconds since 1970. */
  modified?: number;
  read(): Chunks;
  /** For a file of known size that can be read out of order, as Parquet must be. */
  slice?(start: number, end: number): Promise<Uint8Array>;
  /** For an inventory's manifest: the file that was delivered under `key`, if it can be found from here. */
  delivered?(key: string): Promise<FileSource | undefined>;
}

export interface LiveSource {
  adapter: StorageAdapter;
  /** Empty, or slash-ended. */
  prefix: string;
  /** What the adapter's keys start from. Without it they start from the audit's base. */
  root?: string;
}

export type Source = FileSource | LiveSource;

/** The keys after one and up to another, both without the listing's prefix. `null` is no bound. */
export type KeyRange = Record<"after" | "last", string | null>;

/** A live listing that starts and stops where the range does. */
export function narrowed(source: LiveSource, range: KeyRange): LiveSource {
  const { adapter, prefix } = source;
  const start = range.after === null ? undefined : prefix + range.after;
  const last = range.last === null ? undefined : prefix + range.last;
  const part: Pick<StorageAdapter, "list" | "keepsOldVersions"> = {
    keepsOldVersions: adapter.keepsOldVersions?.bind(adapter),
    async list(_, { after = start } = {}) {
      const page = await adapter.list(prefix, { after });
      const end = page.objects.findIndex(({ key }) => last !== undefined && compareKeys(key, last) > 0);
      return end < 0 ? page : { ...page, objects: page.objects.slice(0, end), more: false };
    },
  };
  return { ...source, adapter: part as StorageAdapter };
}

const RANGE_BYTES = 16 << 20;

function stored(
  adapter: StorageAdapter,
  root: string,
  key: string,
  { size, modified }: ObjectInfo,
): FileSource {
  const name = `${root}/${key}`;
  const slice = async (start: number, end: number): Promise<Uint8Array> => {
    const bytes = await adapter.get(key, { start, end });
    if (bytes?.length !== end - start) throw storageFailure(`${name} changed while it was being read`);
    return bytes;
  };
  return {
    name,
    size,
    modified,
    slice,
    async *read() {
      for (let start = 0; start < size; start += RANGE_BYTES)
        yield await slice(start, Math.min(start + RANGE_BYTES, size));
    },
    async delivered(other) {
      // GCS names its files from the manifest's folder.
      const place = other.includes("/") ? other : key.slice(0, key.lastIndexOf("/") + 1) + other;
      const info = await adapter.head(place);
      return info ? stored(adapter, root, place, info) : undefined;
    },
  };
}

/** The key is taken as it is written: Lakekeeper's folders really have `%20` in their names. */
export async function openUri(uri: string, { storage, storageOptions = {} }: StorageAccess): Promise<Source> {
  const { root, key = "" } = splitUri(uri) ?? {};
  if (!root) throw invalidInput("a listing's uri must be like s3://bucket/folder");
  const stores = new Stores(storage);
  const adapter = stores.get(stores.open(root, storageOptions)) as StorageAdapter;
  const isFolder = key === "" || key.endsWith("/");
  const info = isFolder ? null : await adapter.head(key);
  // Some writers mark a folder with an empty object of its name.
  if (info?.size) return stored(adapter, root, key, info);
  return { adapter, prefix: isFolder ? key : `${key}/`, root: `${root}/` };
}

/** A canonical folder of the core: a URI, or a local path. */
export function openFolder(folder: string, access: StorageAccess): Promise<Source> {
  return openUri(isUri(folder) ? folder : `file:///${folder.replace(/^\//, "")}`, access);
}

export async function openListing(
  listing: Listing,
  position: number,
  access: StorageAccess,
): Promise<Source> {
  const given = isContent(listing) ? { name: (listing as File).name, content: listing } : Object(listing);
  if (isContent(given.content)) {
    const { content, name = position > 0 ? `listing ${position + 1}` : "listing" } = given;
    const size = content.size ?? content.byteLength;
    const slice = async (start: number, end: number): Promise<Uint8Array> =>
      content instanceof Blob
        ? new Uint8Array(await content.slice(start, end).arrayBuffer())
        : new Uint8Array(content.slice(start, end));
    return {
      name,
      size,
      modified: content.lastModified,
      read: () => chunksOf(content),
      slice: size && slice,
    };
  }
  if (typeof given.uri === "string") return openUri(given.uri, access);
  if (typeof given.list === "function") return { adapter: given, prefix: "" };
  throw invalidInput(
    "a listing is text, bytes, a Blob, a stream, { name, content }, { uri } or a storage adapter",
  );
}
