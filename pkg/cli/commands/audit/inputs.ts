// What the commands' options name, opened.

import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { type Chunks, decodeFile, type Gunzip, readWhole } from "../../../audit/chunks.js";
import { placeCopy } from "../../../audit/copy.js";
import type { AuditSettings, CatalogFile } from "../../../audit/session.js";
import { type FileSource, openUri, type Source } from "../../../audit/sources.js";
import { invalidInput } from "../../../base/error.js";
import { MAX_FILE_BYTES } from "../../../base/limits.js";
import { isUri, isWebUrl, splitUri } from "../../../base/uri.js";
import { type StorageAccess, snapshotFolder } from "../../../iceberg/snapshot.js";
import { fileSystem } from "../../../node/index.js";
import type { Invocation } from "../../command.js";
import { asUnicode, displayName, readChunks, unreadable } from "../../files.js";
import { positiveNumber, STORAGE_OPTION, single } from "../../options.js";
import { plain, Terminal } from "../../terminal.js";

const CHUNK_BYTES = 256 << 10;

export const CATALOG_OPTIONS = {
  catalog: single(
    "FILE",
    "A snapshot, a name,location CSV, or the folder or URI of a Hadoop warehouse or a Lance database",
  ),
  base: single("URI", "Where relative keys start; by default the catalog's bucket"),
  "storage-option": STORAGE_OPTION,
};

export const SETTING_OPTIONS = {
  "warehouse-base": single("URI", "The folder in which objects can be unclaimed; by default the catalog's"),
  "as-of": single("TIME", "When a CSV catalog was exported; newer folders are then unknown"),
  "time-zone": single(
    "ZONE",
    "Of times that name none, such as UTC+01:00; by default this machine's",
    utcOffset,
  ),
  "max-folders": single("N", "How many folders without a table to tell apart (200000)", positiveNumber),
};

function utcOffset(text: string): number {
  const [whole, sign, hours = 0, minutes = 0] =
    text.match(/^(?=.)(?:UTC|Z)?(?:([+-])([01]?\d):?([0-5]\d)?)?$/i) ?? [];
  if (!whole) throw invalidInput("--time-zone takes UTC, or an offset such as UTC+01:00");
  return (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -1 : 1);
}

export function auditSettings({
  options,
}: Invocation<typeof CATALOG_OPTIONS & typeof SETTING_OPTIONS>): AuditSettings {
  return {
    base: options.base,
    warehouseBase: options["warehouse-base"],
    asOf: options["as-of"],
    utcOffsetMinutes: options["time-zone"],
    maxFolders: options["max-folders"],
  };
}

export function storageAccess({ options }: Invocation<typeof CATALOG_OPTIONS>): StorageAccess {
  return { storageOptions: options["storage-option"] };
}

export function statOf(path: string): Stats | undefined {
  try {
    return path === "-" ? undefined : statSync(path);
  } catch {
    return undefined;
  }
}

function readLocal(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (thrown) {
    throw unreadable(path, thrown);
  }
}

export async function readCatalog(path: string, access: StorageAccess): Promise<CatalogFile> {
  if (isWebUrl(path)) throw invalidInput("save the server's catalog with lakepath snapshot first");
  const stats = statOf(path);
  const source = isUri(path) ? await openUri(path, access) : undefined;
  if (source && "read" in source) return catalogFrom(source.name, source.read());
  if (source || stats?.isDirectory()) {
    const snapshot = await snapshotFolder(source ? path : resolve(path), access);
    return {
      name: snapshot.lance ? "the Lance database" : "the Hadoop warehouse",
      bytes: Buffer.from(JSON.stringify(snapshot)),
    };
  }
  // One read of a known size needs half the memory that gathering chunks does.
  const content = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readLocal(path) : readChunks(path);
  return catalogFrom(displayName(path), content);
}

async function catalogFrom(name: string, content: Uint8Array | Chunks): Promise<CatalogFile> {
  return { name, bytes: asUnicode(name, await readWhole(name, content)) };
}

/** Reads into one buffer again and again, so that a huge file leaves no garbage behind. */
async function* readRegularFile(path: string): Chunks {
  const chunk = new Uint8Array(CHUNK_BYTES);
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk))
      yield chunk.subarray(0, size);
  } catch (thrown) {
    throw unreadable(path, thrown);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

async function readPart(path: string, start: number, end: number): Promise<Uint8Array> {
  const [file, bytes] = [await open(path), new Uint8Array(end - start)];
  const { bytesRead } = await file.read(bytes, 0, bytes.length, start).finally(() => file.close());
  return bytes.subarray(0, bytesRead);
}

/** Where an inventory's file may be, whether the whole bucket, the inventory's folder or only its files were copied. */
function placesOf(manifest: string, key: string): string[] {
  const folder = dirname(resolve(manifest));
  const places = [folder, join(folder, "data"), join(folder, "..", "data")].map((at) =>
    join(at, basename(key)),
  );
  const depth = key.split("/").includes("..") ? 0 : Math.min(key.split("/").length, 32);
  return [...Array.from({ length: depth }, (_, up) => join(folder, "../".repeat(up), key)), ...places];
}

function localFile(path: string): FileSource {
  const stats = statOf(path);
  return {
    name: displayName(path),
    size: stats?.isFile() ? stats.size : undefined,
    modified: stats?.isFile() ? stats.mtimeMs : undefined,
    read: () => (stats?.isFile() ? readRegularFile(path) : readChunks(path)),
    slice: stats?.isFile() ? (start, end) => readPart(path, start, end) : undefined,
    async delivered(key) {
      const found = placesOf(path, key).find((place) => statOf(place)?.isFile());
      return found === undefined ? undefined : localFile(found);
    },
  };
}

function isManifest(path: string): boolean {
  const marks = /"(fileSchema|report_shards_file_names|ruleDefinition)"/;
  return (
    path.endsWith("manifest.json") &&
    !!statOf(path)?.isFile() &&
    marks.test(decodeFile(path, asUnicode(path, readLocal(path))))
  );
}

/** S3 puts each delivery's manifest in a folder of its own, beside `data`. */
function manifestsIn(folder: string): string[] {
  const names = readdirSync(folder);
  const delivered = names.includes("data") ? names.map((name) => join(name, "manifest.json")) : [];
  return [...names, ...delivered].map((name) => join(folder, name)).filter(isManifest);
}

/**
 * A local folder is a copy of the base if `isCopy`, and otherwise stands for itself. One that holds an
 * inventory's manifest is that inventory.
 */
export async function openSource(path: string, access: StorageAccess, isCopy = false): Promise<Source> {
  if (isUri(path)) return openUri(path, access);
  if (!statOf(path)?.isDirectory()) return localFile(path);
  const [manifest, second] = manifestsIn(path);
  if (second)
    throw invalidInput(`${path} holds several inventories: give the manifest of one, such as ${second}`);
  if (manifest) return localFile(manifest);
  return { adapter: fileSystem(path), prefix: "", root: isCopy ? undefined : join(resolve(path), "/") };
}

/** An inventory's `data` folder adds nothing to its manifest, which finds its own files there. */
export function openSources(paths: string[], access: StorageAccess, isCopy: boolean): Promise<Source[]> {
  const manifests = paths.flatMap((path) => (statOf(path)?.isDirectory() ? manifestsIn(path) : path));
  const dataFolders = manifests
    .filter(isManifest)
    .flatMap((manifest) => [resolve(manifest, "../data"), resolve(manifest, "../../data")]);
  const listings = paths.filter((path) => !dataFolders.includes(resolve(path)));
  return Promise.all(listings.map((path) => openSource(path, access, isCopy)));
}

/** If the only listing is a copy of a folder in the catalog's bucket, not of the whole bucket: that folder's URI. */
export async function baseOfListing(catalog: CatalogFile, paths: string[]): Promise<string | undefined> {
  const [path = "", other] = paths;
  if (other !== undefined || !statOf(path)?.isDirectory() || manifestsIn(path).length > 0) return undefined;
  const base = await placeCopy(catalog, fileSystem(path), true);
  if (base === undefined || !splitUri(base)?.key) return undefined;
  new Terminal(process.stderr).print(
    plain(`${path} is taken as a copy of ${base}; --base names another place`),
  );
  return base;
}

/** Several times as fast as `DecompressionStream`, which hands over 16 KiB at a time. */
export const nodeGunzip: Gunzip = (packed) => {
  async function* copies(): Chunks {
    for await (const chunk of packed) yield Buffer.from(chunk);
  }
  return pipeline(copies(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
};
