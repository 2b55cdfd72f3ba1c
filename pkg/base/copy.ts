// What every way of copying shares, the way that needs only an adapter's five methods, and the delete that follows.

import type {
  CopyInfo,
  CopyOptions,
  CopyOutcome,
  MaybePromise,
  ObjectInfo,
  StorageAdapter,
} from "./adapter.js";
import { mapParallel } from "./async.js";
import { storageFailure, unsupported } from "./error.js";

/** Up to 32 copies are in flight, each held whole in memory. */
const MAX_READ_BYTES = 64 * 2 ** 20;

/** A listing may give milliseconds where a header gives seconds. */
const second = (ms: number): number => Math.floor(ms / 1000);

export function isAsListed(found: ObjectInfo, { size, tag, modified }: ObjectInfo): boolean {
  const hasOtherTag = tag !== undefined && found.tag !== undefined && found.tag !== tag;
  const hasOtherTime =
    modified !== undefined && found.modified !== undefined && second(found.modified) !== second(modified);
  return found.size === size && !hasOtherTag && !hasOtherTime;
}

/** What `head` said of a copy that was just made of `source`. */
export function madeCopy(key: string, copy: ObjectInfo | null, source: ObjectInfo): CopyInfo {
  if (!copy) throw storageFailure(`the store accepted the copy ${key}, but does not have it`);
  return { ...copy, sourceTag: source.tag };
}

export async function copyByReading(
  adapter: Pick<StorageAdapter, "get" | "head" | "put">,
  from: string,
  to: string,
  { source, ifAbsent }: CopyOptions,
): Promise<CopyOutcome> {
  if (source.size > MAX_READ_BYTES)
    throw unsupported(`${from} is over the limit of 64 MiB for storage that cannot copy by itself`);
  const bytes = await adapter.get(from);
  // Asked after the read, so that a change during it shows.
  const found = bytes && (await adapter.head(from));
  if (!bytes || !found) return "absent";
  if (!isAsListed(found, source)) return "changed";
  if (bytes.length !== source.size) throw storageFailure(`the read of ${from} was cut short`);
  if ((await adapter.put(to, bytes, { ifAbsent })) === "exists") return "exists";
  return madeCopy(to, await adapter.head(to), found);
}

/** By the adapter's own method, if it has one. */
export function copyWith(
  adapter: StorageAdapter,
  from: string,
  to: string,
  options: CopyOptions,
): MaybePromise<CopyOutcome> {
  return adapter.copy ? adapter.copy(from, to, options) : copyByReading(adapter, from, to, options);
}

/**
 * Deletes the `sources` of copies, and gives the positions of those that stay because they have changed.
 * `checkFirst` looks at each before, for the sake of a store that ignores conditions.
 */
export async function deleteSources(
  adapter: StorageAdapter,
  sources: (ObjectInfo & { key: string })[],
  checkFirst: boolean,
): Promise<number[]> {
  const found = checkFirst ? await mapParallel(sources, ({ key }) => adapter.head(key)) : [];
  const changed: string[] = [];
  const keys: string[] = [];
  const ifTags = new Map<string, string>();
  for (const [index, source] of sources.entries()) {
    const now = found[index];
    (now && !isAsListed(now, source) ? changed : keys).push(source.key);
    if (source.tag !== undefined) ifTags.set(source.key, source.tag);
  }
  const outcome = keys.length > 0 ? await adapter.delete(keys, { ifTags }) : undefined;
  // A condition may also fail because the object has gone, as when a delete is sent again. Its copy must then count.
  const refused = outcome?.changed ?? [];
  const present = await mapParallel(refused, (key) => adapter.head(key));
  changed.push(...refused.filter((_, index) => present[index]));
  return sources.flatMap(({ key }, index) => (changed.includes(key) ? [index] : []));
}
