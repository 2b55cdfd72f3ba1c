import type { StorageAdapter } from "../base/adapter.js";
import { release, withCore } from "../base/wasm.js";
import type { Snapshot } from "../iceberg/generated.js";
import { catalogFile } from "./audit.js";
import type { Content } from "./chunks.js";
import type { CatalogFile } from "./session.js";

async function has(copy: StorageAdapter, key: string): Promise<boolean> {
  if (!key.endsWith("/")) return (await copy.head(key)) !== null;
  const { objects, prefixes } = await copy.list(key, { delimiter: "/", limit: 1 });
  return objects.length + prefixes.length > 0;
}

/** @internal With `remoteOnly`, tables on a local disk are passed over. */
export async function placeCopy(
  { bytes, name }: CatalogFile,
  copy: StorageAdapter,
  remoteOnly: boolean,
): Promise<string | undefined> {
  const probes = withCore(({ CopyProbes }) => new CopyProbes(bytes, name, remoteOnly));
  try {
    const found: number[] = [];
    for (const key of withCore(() => probes.keys())) found.push(Number(await has(copy, key)));
    return withCore(() => probes.base(Uint8Array.from(found)));
  } finally {
    release(probes);
  }
}

/**
 * The URI that a copied folder stands for, going by where it has the catalog's tables. Nothing if it has none of
 * them. It throws if two places fit equally well.
 */
export async function baseOfCopy(
  catalog: Snapshot | Content,
  copy: StorageAdapter,
): Promise<string | undefined> {
  return placeCopy(await catalogFile(catalog), copy, false);
}
