import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { checkKey } from "../adapters/keys.js";
import { isHollow, walkTree, withInfo } from "../adapters/listing.js";
import type {
  ByteRange,
  DeleteOptions,
  DeleteOutcome,
  ListOptions,
  ListPage,
  StorageAdapter,
} from "../base/adapter.js";
import { directReads, directWrites, type Space } from "../base/direct-reads.js";
import { invalidInput, storageFailure } from "../base/error.js";
import { copyFile, keepIfChanged } from "./copying.js";
import { guarded, orAbsent } from "./errors.js";
import { describeFile, linkedPaths, onDisk, readFolder } from "./folders.js";
import { removeEmptyFolder, removeFile, removeLink, syncFolder, writeFile } from "./writing.js";

export interface FileSystemOptions {
  /** Whether a write returns only once it would survive a power cut. True unless given. */
  durable?: boolean;
}

type PathOf = (key: string) => string;

const WINDOWS = process.platform === "win32";
const MAX_READ_BYTES = 2 ** 30;

/** `top` is an absolute path, or empty for the whole file system. */
function pathsBelow(top: string): PathOf {
  const base = top.endsWith(sep) ? top : top + sep;
  if (!WINDOWS) return (key) => base + checkKey(key);
  return (key) => {
    const path = checkKey(key.replaceAll("\\", "/")).replaceAll("/", sep);
    return top === "" && /^[a-z]:/i.test(key) ? path : base + path;
  };
}

function readFile(path: string, range?: ByteRange, space?: Space): Uint8Array | null {
  // Without O_NONBLOCK, opening a named pipe would hang.
  const descriptor = orAbsent(() => openSync(onDisk(path), constants.O_RDONLY | (constants.O_NONBLOCK ?? 0)));
  if (descriptor === null) return null;
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return null;
    const start = range?.start ?? 0;
    const length = Math.max(Math.min(range?.end ?? stats.size, stats.size) - start, 0);
    if (length > MAX_READ_BYTES) throw storageFailure(`${path} is over the limit of 1 GiB for one read`);
    const bytes = space?.(length) ?? new Uint8Array(length);
    let filled = 0;
    while (filled < length) {
      const count = readSync(descriptor, bytes, filled, length - filled, start + filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(descriptor);
  }
}

function listFiles(pathOf: PathOf, prefix: string, options: ListOptions): ListPage {
  const walk = walkTree(prefix, options);
  const linked = new Set<string>();
  let step = walk.next();
  while (!step.done) {
    const { names, links } = readFolder(pathOf(step.value));
    for (const name of links) linked.add(step.value + name);
    // A drop deletes what a deep listing finds, so that must not follow a link out of the folder.
    const isKept = (name: string): boolean => !name.endsWith("/") || !links.has(name);
    step = walk.next(options.delimiter || links.size === 0 ? names : names.filter(isKept));
  }
  const { keys } = step.value;
  const page = withInfo(
    step.value,
    keys.map((key) => describeFile(pathOf(key))),
  );
  for (const object of page.objects)
    if (linked.has(object.key)) object.linksTo = linkedPaths(pathOf(object.key));
  return isHollow(page) ? listFiles(pathOf, prefix, { ...options, after: keys.at(-1) }) : page;
}

function deleteFiles(
  pathOf: PathOf,
  keys: string[],
  { ifTags }: DeleteOptions,
  durable: boolean,
): DeleteOutcome | undefined {
  const folders = keys.filter((key) => /[^/]\/$/.test(key)).map((key) => pathOf(key.slice(0, -1)));
  const files = keys.filter((key) => !key.endsWith("/")).map((key) => ({ key, path: pathOf(key) }));
  // A linked folder is unlinked first, so that the files it leads to stay where they are.
  folders.forEach(removeLink);
  const changed: string[] = [];
  for (const { key, path } of files) {
    const tag = ifTags?.get(key);
    if (tag === undefined) removeFile(path);
    else if (keepIfChanged(path, tag)) changed.push(key);
  }
  folders.forEach(removeEmptyFolder);
  if (durable)
    new Set([...files.map(({ path }) => path), ...folders].map((path) => dirname(path))).forEach(syncFolder);
  return ifTags && { changed };
}

/**
 * Files below `folder`. Without one, a key is an absolute path less its leading slash, which is what a
 * connection to a local path asks for. The adapter is synchronous, and works in Node and Deno.
 */
export function fileSystem(
  folder?: string | URL,
  { durable = true }: FileSystemOptions = {},
): StorageAdapter {
  if (folder !== undefined && typeof folder !== "string" && !(folder instanceof URL)) {
    throw invalidInput(
      'fileSystem() takes a folder and then its options, as in fileSystem("/", { durable: false })',
    );
  }
  return adapterAt(
    folder === undefined ? "" : resolve(folder instanceof URL ? fileURLToPath(folder) : folder),
    durable,
  );
}

function adapterAt(top: string, durable: boolean): StorageAdapter {
  const pathOf = pathsBelow(top);
  const get = guarded((key: string, range?: ByteRange) => readFile(pathOf(key), range));
  directReads.set(
    get,
    guarded((key, range, space) => readFile(pathOf(key), range, space)),
  );
  const adapter: StorageAdapter = {
    get,
    head: guarded((key) => describeFile(pathOf(key))),
    list: guarded((prefix, options = {}) => listFiles(pathOf, prefix, options)),
    put: guarded((key, bytes, options) =>
      writeFile(pathOf(key), bytes, options?.ifAbsent ?? false, durable) ? "written" : "exists",
    ),
    copy: guarded((from, to, options) => copyFile(pathOf(from), pathOf(to), options, durable)),
    delete: guarded((keys, options = {}) => deleteFiles(pathOf, keys, options, durable)),
  };
  directWrites.add(adapter.put);
  return adapter;
}

const wholeFileSystem = adapterAt("", true);

/** The adapter for the storage root `file://HOST`. */
export function openLocal(host: string): StorageAdapter {
  if (host === "" || host === "localhost") return wholeFileSystem;
  if (!WINDOWS) throw invalidInput(`file://${host} names another machine: mount its share and use that path`);
  return adapterAt(`\\\\${host}`, true);
}
