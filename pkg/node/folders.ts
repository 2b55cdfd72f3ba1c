import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isStagingName, sortKeys } from "../adapters/keys.js";
import { orAbsent } from "./errors.js";

export interface Folder {
  /** Sorted. A folder's name ends in a slash. */
  names: string[];
  /** The names that are symbolic links to folders. */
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
    }
  }
  sortKeys(folder.names);
  return folder;
}
