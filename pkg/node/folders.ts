import { type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isStagingName, sortKeys } from "../adapters/keys.js";
import { orAbsent } from "./errors.js";

export interface Folder {
  /** Sorted. A folder's name ends in a slash. */
  names: string[];
  /** The names that are symbolic links. */
  links: Set<string>;
}

/** A folder's entries, or none if it is absent. Commits depend on this, so it is never cached. */
export function readFolder(path: string): Folder {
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
      if (isLink) folder.links.add(entry.name);
    }
  }
  sortKeys(folder.names);
  return folder;
}

const MAX_LINKS = 40;

/** Each path that a symbolic link leads through, and the one that it ends at. */
export function linkedPaths(path: string): string[] {
  const paths: string[] = [];
  for (
    let at = path;
    paths.length < MAX_LINKS && orAbsent(() => lstatSync(at))?.isSymbolicLink();
    paths.push(at)
  )
    at = resolve(realpathSync(dirname(at)), readlinkSync(at));
  return paths;
}
