// The three forms in which a browser hands over a folder, behind one read-only interface.
import { checkKey, isStagingName, sortKeys } from "./keys.js";
import { listSorted } from "./listing.js";
import { SortedKeys } from "./sorted-keys.js";

export interface Tree {
  file(key: string): Promise<File | null>;
  /** Sorted, those of folders slash-ended, none if the folder is absent. */
  names(folder: string): Promise<string[]>;
}

/** The promise's value, or `null` if its entry is missing or of the other kind. */
export async function orAbsent<T>(promise: Promise<T>): Promise<T | null> {
  try {
    return await promise;
  } catch (thrown) {
    if (["NotFoundError", "TypeMismatchError"].includes((thrown as Error).name)) return null;
    throw thrown;
  }
}

/** The folder that holds `key`, and the key's last part. */
export async function locate(
  top: FileSystemDirectoryHandle,
  key: string,
  create = false,
): Promise<[FileSystemDirectoryHandle, string]> {
  const parts = checkKey(key).split("/");
  const name = parts.pop() ?? "";
  let folder = top;
  for (const part of parts.filter(Boolean)) folder = await folder.getDirectoryHandle(part, { create });
  return [folder, name];
}

export function handleTree(top: FileSystemDirectoryHandle): Tree {
  const file = async (key: string): Promise<File | null> => {
    const [folder, name] = await locate(top, key);
    return name ? (await folder.getFileHandle(name)).getFile() : null;
  };
  const names = async (key: string): Promise<string[]> => {
    const [folder] = await locate(top, key);
    const found: string[] = [];
    for await (const { kind, name } of folder.values()) {
      if (kind === "directory") found.push(`${name}/`);
      else if (!isStagingName(name)) found.push(name);
    }
    return sortKeys(found);
  };
  return { file: (key) => orAbsent(file(key)), names: async (key) => (await orAbsent(names(key))) ?? [] };
}

export function entryTree(top: FileSystemDirectoryEntry): Tree {
  const find = <T>(method: "getFile" | "getDirectory", key: string): Promise<T | null> =>
    orAbsent(
      new Promise((resolve, reject) =>
        top[method](checkKey(key), {}, (entry) => resolve(entry as T), reject),
      ),
    );
  return {
    async file(key) {
      const entry = await find<FileSystemFileEntry>("getFile", key);
      return entry && new Promise((resolve, reject) => entry.file(resolve, reject));
    },
    async names(key) {
      const reader = (
        key ? await find<FileSystemDirectoryEntry>("getDirectory", key.slice(0, -1)) : top
      )?.createReader();
      const found: string[] = [];
      // A reader gives about a hundred entries a call, and none when it is through.
      while (reader) {
        const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
          reader.readEntries(resolve, reject),
        );
        if (entries.length === 0) break;
        found.push(...entries.map(({ name, isDirectory }) => (isDirectory ? `${name}/` : name)));
      }
      return sortKeys(found.filter((name) => !isStagingName(name)));
    },
  };
}

export function fileListTree(list: Iterable<File>): Tree {
  // The path starts with the name of the chosen folder.
  const keyOf = ({ webkitRelativePath: path, name }: File): string =>
    path?.slice(path.indexOf("/") + 1) || name;
  const files = new Map(
    [...list].filter(({ name }) => !isStagingName(name)).map((file) => [keyOf(file), file]),
  );
  const sorted = new SortedKeys([...files.keys()]);
  return {
    file: async (key) => files.get(key) ?? null,
    async names(folder) {
      const { keys, prefixes } = listSorted(sorted, folder, { delimiter: "/", limit: files.size });
      return sortKeys([...keys, ...prefixes].map((key) => key.slice(folder.length)));
    },
  };
}
