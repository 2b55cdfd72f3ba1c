import { type Dirent, readdirSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isStagingName, sortKeys } from "../adapters/keys.js";
import { orAbsent } from "./errors.js";

export interface Folder {
  /** Sorted. A folder's name ends in a slash. */
  names: string[];
  /** The names that are symbolic links to folders. */
  links: Set<string>;
}

interface Remembered {
  folder: Folder;
  stamp: string;
  /** When this stamp was first seen, by the monotonic clock. */
  since: number;
  /** Whether any change after the read must alter the stamp. */
  settled: boolean;
}

/** Below this, reading again is about as cheap as checking. */
const LARGE_FOLDER = 64;
const MAX_REMEMBERED = 16;

/** Changes within one tick of the file system's clock share a stamp: at most 10 ms, or 2 s without fractions. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [20, 2100];

/** The numbers by which Linux knows ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. */
const LOCAL_FILE_SYSTEMS = new Set([
  0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x1021994, 0x794c7630,
]);

const remembered = new Map<string, Remembered>();

function read(path: string): Folder {
  const folder: Folder = { names: [], links: new Set() };
  const entries: Dirent[] = orAbsent(() => readdirSync(path, { withFileTypes: true })) ?? [];
  for (const entry of entries) {
    const isLink = entry.isSymbolicLink();
    const target = isLink ? orAbsent(() => statSync(join(path, entry.name))) : entry;
    if (target?.isDirectory()) {
      folder.names.push(`${entry.name}/`);
      if (isLink) folder.links.add(`${entry.name}/`);
    } else if (target?.isFile() && !isStagingName(entry.name)) {
      folder.names.push(entry.name);
    }
  }
  sortKeys(folder.names);
  return folder;
}

function stampOf(path: string): { stamp: string; tickMs: number } {
  const { dev, ino, ctimeNs, mtimeNs } = statSync(path, { bigint: true });
  const tickMs = ctimeNs % 1_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS;
  return { stamp: `${dev} ${ino} ${ctimeNs} ${mtimeNs}`, tickMs };
}

/** Network and FUSE mounts cache or invent a folder's times, so only these are believed. */
function keepsFolderTimes(path: string): boolean {
  // In Deno, asking would prompt for a further permission.
  if (process.platform !== "linux" || "Deno" in globalThis) return false;
  return LOCAL_FILE_SYSTEMS.has(orAbsent(() => statfsSync(path).type) ?? 0);
}

/** A folder's entries, or none if it is absent. A large one is not read again while its times stand still. */
export function readFolder(path: string): Folder {
  const last = remembered.get(path);
  const current = last && orAbsent(() => stampOf(path));
  const now = performance.now();
  const same = last?.stamp === current?.stamp ? last : undefined;
  if (same?.settled) return same.folder;

  const folder = read(path);
  remembered.delete(path);
  if (folder.names.length >= LARGE_FOLDER && folder.links.size === 0 && (last || keepsFolderTimes(path))) {
    const since = same?.since ?? now;
    const settled = current ? now - since > current.tickMs : false;
    remembered.set(path, { folder, stamp: current?.stamp ?? "", since, settled });
    const [oldest] = remembered.keys();
    if (oldest && remembered.size > MAX_REMEMBERED) remembered.delete(oldest);
  }
  return folder;
}
