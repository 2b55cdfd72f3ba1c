// Answers what src/audit/orphans/procedure.rs asks for: the listing, the spools and progress.
import type { OrphanSearch } from "#bindings";
import type { StorageAdapter } from "../base/adapter.js";
import { sleep } from "../base/async.js";
import { drive, type Start } from "../base/driver.js";
import type { Callback } from "../base/host.js";
import { release, withCore } from "../base/wasm.js";
import { catalogAccess, type SnapshotOptions, type StorageAccess } from "../iceberg/snapshot.js";
import type { Gunzip } from "./chunks.js";
import type { OrphansSummary, UnknownFolder } from "./generated.js";
import { ListingReader } from "./reader.js";
import { type AuditSettings, type CatalogFile, coreSettings } from "./session.js";
import { type KeyRange, type LiveSource, narrowed, type Source } from "./sources.js";
import { Spool } from "./spool.js";
import { givenStorage } from "./storage.js";

export interface OrphansProgress {
  /** They come in this order. */
  stage: "listing" | "catalog" | "metadata" | "comparing";
  /** Objects listed, requests made, files read or objects compared. */
  done: number;
  /** From 0 to 1, where it is known. */
  fraction?: number;
}

export interface SearchSettings extends AuditSettings, StorageAccess {
  /** Younger files are unknown. Such as `"36h"`, or milliseconds; three days by default. */
  olderThan?: string | number;
  /** Tables that yield no orphans. One that cannot be read is then taken to borrow from no other. */
  skip?: string[];
  /** `"2/8"` reads one share of the tables, and offers nothing. `mergeOrphans` makes the report of all shards. */
  shard?: string;
  onProgress?: (progress: OrphansProgress) => void;
}

export interface Inputs {
  catalog: CatalogFile | { url: string; options: SnapshotOptions };
  /** Reads a saved catalog afresh, where that can be done. */
  catalogAgain?(): Promise<CatalogFile>;
  /** Gets where relative keys start, and the warehouse's folders. */
  listings(base: string, warehouseBases: string[]): Promise<Source[]>;
  gunzip?: Gunzip;
  encoding?: string;
}

/** A report whose lists of single files are still to be fetched, as JSON lists of a few each. */
export interface Found {
  rest: OrphansSummary & { unknown: UnknownFolder[] };
  rows(kind: "orphans" | "unknown"): Iterable<string>;
}

export const ageText = (age?: string | number): string | undefined =>
  typeof age === "number" ? `${age / 1000}s` : age;

export function searchOptions({ olderThan, shard, skip = [] }: SearchSettings): object {
  return { olderThan: ageText(olderThan), shard, skip };
}

export async function readListings(
  core: OrphanSearch,
  sources: Source[],
  inputs: Inputs,
  settings: SearchSettings,
  listed: Spool,
): Promise<void> {
  const reader = new ListingReader(core, {
    signal: settings.signal,
    gunzip: inputs.gunzip,
    encoding: inputs.encoding,
    onProgress({ objects, bytesRead, bytesTotal }) {
      listed.add(withCore(() => core.takeChunk()));
      settings.onProgress?.({
        stage: "listing",
        done: objects,
        fraction: bytesTotal && bytesRead / bytesTotal,
      });
    },
  });
  for (const source of sources) {
    const saved = "read" in source ? source.modified : undefined;
    if (saved) withCore(() => core.listedBy(saved));
  }
  for (const task of await reader.plan(sources)) await reader.read(task);
}

export type Spools = Record<"listed" | "unneeded", Spool>;

export function spoolCallbacks(spools: Spools, signal?: AbortSignal): Record<string, Callback> {
  return {
    spoolAdd: (name: keyof Spools, chunk) => spools[name].add(chunk),
    async spoolRead([name, position]: [keyof Spools, number]) {
      // Timers and messages, a cancellation among them, get a turn now and then.
      if (signal && position % 64 === 63) await sleep(0);
      return spools[name].at(position);
    },
    spoolDiscard: (name: keyof Spools) => spools[name].close(),
  };
}

export function progressCallbacks({ onProgress }: SearchSettings): Record<string, Callback> {
  let stage: OrphansProgress["stage"] = "listing";
  return {
    stage(start: OrphansProgress) {
      stage = start.stage;
      onProgress?.(start);
    },
    progress([done, extent]: [number, number]) {
      if (stage === "catalog") onProgress?.({ stage, done, fraction: done / extent });
      if (stage === "metadata") onProgress?.({ stage, done, fraction: extent });
    },
  };
}

/** The listing that stands in for the base, and so also serves the files. */
export const copyAmong = (sources: Source[]): StorageAdapter | undefined =>
  sources.find((source): source is LiveSource => "adapter" in source && !source.root)?.adapter;

/** What a shard reads of the listings. A saved one can only be read whole, and then so are all. */
function shareOf(core: OrphanSearch, sources: Source[]): Source[] {
  if (!sources.every((source) => "adapter" in source)) return sources;
  return sources.flatMap((source) => {
    const range: KeyRange | null = JSON.parse(
      withCore(() => core.shareWithin((source.root ?? "") + source.prefix)),
    );
    return range ? [narrowed(source, range)] : [];
  });
}

export async function search<T>(
  inputs: Inputs,
  settings: SearchSettings,
  use: (found: Found) => T | Promise<T>,
): Promise<T> {
  const { catalog } = inputs;
  const saved = "url" in catalog ? undefined : catalog;
  const server = "url" in catalog ? catalogAccess(catalog.url, catalog.options) : undefined;
  let copy: StorageAdapter | undefined;
  const { options: storage, stores } = givenStorage(settings, () => copy);
  const spools = { listed: new Spool(), unneeded: new Spool() };
  const core = withCore(({ OrphanSearch }) => new OrphanSearch());

  let listing: Promise<boolean> | undefined;
  async function list({ base, folders }: { base: string; folders: string[] }): Promise<boolean> {
    const sources = await inputs.listings(base, folders);
    const own = settings.shard === undefined ? sources : shareOf(core, sources);
    await readListings(core, own, inputs, settings, spools.listed);
    copy = copyAmong(sources);
    return copy !== undefined;
  }
  const callbacks: Record<string, Callback> = {
    list: (place) => (listing = list(place)),
    ...spoolCallbacks(spools, settings.signal),
    ...progressCallbacks(settings),
  };
  const start: Start = (_, seed) =>
    core.run(
      saved?.bytes,
      saved?.name ?? "",
      server?.target,
      coreSettings(settings),
      searchOptions(settings),
      storage,
      seed,
    );

  try {
    const host = { ...server?.host, stores, signal: settings.signal, callbacks };
    const { value: rest } = await drive<Found["rest"]>(start, host).catch(async (thrown) => {
      // The core passes on only the words of a listing's failure, and the caller gets the failure itself.
      await listing;
      throw thrown;
    });
    return await use({
      rest,
      *rows(kind) {
        for (const chunk of spools.unneeded) yield withCore(() => core.rows(chunk, kind === "orphans"));
      },
    });
  } finally {
    spools.listed.close();
    spools.unneeded.close();
    release(core);
  }
}
