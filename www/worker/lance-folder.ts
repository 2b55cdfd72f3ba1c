import type { StorageAdapter } from "lakepath/adapters";
import { LakepathError } from "lakepath/slim";
import type { Folder } from "../ui/folder.js";
import { folderCopy } from "./folder-copy.js";

/** A browser does not tell where a folder is. At the top of the disk, every clone's source would seem to be in it. */
const MOUNT = "opened-folder/";
export const FOLDER_URI = `file:///${MOUNT}`;

const refusal = (message: string): LakepathError =>
  new LakepathError({ code: "PermissionDenied", kind: "storage", message });

/** A database's folder, whose reading can be cancelled. What lies outside it is out of reach, and not absent. */
export class LanceFolder {
  readonly storage: StorageAdapter;
  readonly #paths: Set<string>;
  #isCancelled = false;

  constructor({ files }: Folder) {
    const copy = folderCopy(files.map(([path, file]) => [MOUNT + path, file]));
    this.#paths = new Set(files.map(([path]) => path));
    this.storage = {
      ...copy,
      get: (key, range) => copy.get(this.#reach(this.#sourceFile(key)), range),
      head: (key) => copy.head(this.#reach(this.#sourceFile(key))),
      list: (prefix, options) => copy.list(this.#reach(prefix), options),
    };
  }

  /** Refuses reads until `resume`. */
  cancel(): void {
    this.#isCancelled = true;
  }

  resume(): void {
    this.#isCancelled = false;
  }

  #reach(key: string): string {
    if (this.#isCancelled) throw refusal("Cancelled.");
    if (!key.startsWith(MOUNT)) throw refusal(`/${key} is not in the folder that was opened`);
    return key;
  }

  /** A clone names its source's files by their places on the disk. Their names are random, so the end is enough. */
  #sourceFile(key: string): string {
    if (key.startsWith(MOUNT) || !/\/(data|_deletions|_indices)\//.test(key)) return key;
    const parts = key.split("/");
    const path = parts.map((_, start) => parts.slice(start).join("/")).find((tail) => this.#paths.has(tail));
    return path ? MOUNT + path : key;
  }
}
