// The file that stands in for a listing, which a static host cannot give.

import type { StorageAdapter } from "../../base/adapter.js";
import { mapParallel } from "../../base/async.js";
import { invalidInput, storageFailure, unsupported } from "../../base/error.js";
import { SortedKeys } from "../sorted-keys.js";

export const LISTING = "lakepath-listing.json";
const FORMAT = "lakepath-listing";
const VERSION = 1;

/** Versions and tags keep their names when a table is made anew or a tag moves. Other files' names are never reused. */
const REPLACEABLE = /(^|\/)(_versions|_refs)\//;

export interface ListedFile {
  size: number;
  /** Of a file that another could replace. */
  checksum?: string;
}

export interface Listing {
  /** By their paths from the database's folder. */
  files: Map<string, ListedFile>;
  sorted: SortedKeys;
}

/** FNV-1a in 32 bits. It tells files of two uploads apart, and is no defence against a host that lies. */
export function checksumOf(bytes: Uint8Array): string {
  const hash = bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 0x0100_0193), 0x811c_9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** Nothing if the text is no listing, such as the page that some hosts give for every path. */
export function parseListing(text: string): Listing | undefined {
  let whole: Record<string, unknown>;
  try {
    whole = Object(JSON.parse(text));
  } catch {
    return undefined;
  }
  if (typeof whole[FORMAT] !== "number") return undefined;
  if (whole[FORMAT] !== VERSION)
    throw unsupported(`${LISTING} has version ${whole[FORMAT]}; upgrade lakepath`);
  const files = new Map<string, ListedFile>(Object.entries(Object(whole.files)));
  const isSound = (file: ListedFile | null): boolean =>
    Number.isSafeInteger(file?.size) && (file?.size ?? 0) >= 0 && typeof (file?.checksum ?? "") === "string";
  if (!whole.files || ![...files.values()].every(isSound)) return undefined;
  return { files, sorted: new SortedKeys([...files.keys()]) };
}

/**
 * Writes `lakepath-listing.json` into a database's folder, so that a copy of the folder on a static host can be
 * read. `folder` is its key in `storage`. Run it after each change, and upload that file last.
 */
export async function writeListing(
  storage: StorageAdapter,
  folder = "",
): Promise<{ files: number; bytes: number }> {
  const prefix = folder.replace(/^\/+/, "").replace(/(?<=[^/])$/, "/");
  const found: { key: string; size: number }[] = [];
  for (let more = true; more; ) {
    const page = await storage.list(prefix, { after: found.at(-1)?.key });
    for (const object of page.objects) found.push(object);
    more = page.more && page.objects.length > 0;
  }
  const own = found.filter(({ key }) => key !== prefix + LISTING && !key.endsWith("/"));
  if (own.some(({ key }) => key.startsWith(`${prefix}_versions/`)))
    throw invalidInput("this is a table's folder; write the listing of the database that holds it");
  if (!own.some(({ key }) => /\/_versions\/\d+\.manifest$/.test(key)))
    throw invalidInput("the folder holds no Lance table");
  const entries = await mapParallel(own, async ({ key, size }): Promise<[string, ListedFile]> => {
    const path = key.slice(prefix.length);
    if (!REPLACEABLE.test(path)) return [path, { size }];
    const bytes = await storage.get(key);
    if (!bytes)
      throw storageFailure(`${path} was deleted meanwhile; write the listing when no writer is running`);
    return [path, { size: bytes.length, checksum: checksumOf(bytes) }];
  });
  const text = JSON.stringify({ [FORMAT]: VERSION, files: Object.fromEntries(entries) });
  await storage.put(prefix + LISTING, new TextEncoder().encode(text));
  return { files: entries.length, bytes: entries.reduce((sum, [, { size }]) => sum + size, 0) };
}
