import { directoryHandle, type StorageAdapter } from "lakepath/adapters";

/**
 * A folder's files, with writes kept in memory: a browser cannot lock the folder itself against LanceDB.
 * Files that are not written stay on disk, so a large database costs nothing.
 */
export function folderCopy(original: [path: string, file: File][]): StorageAdapter {
  const files = new Map(original.map(([path, file]) => [path, new File([file], path, file)]));
  let view: StorageAdapter | undefined;
  const current = (): StorageAdapter => {
    view ??= directoryHandle(files.values());
    return view;
  };
  return {
    get: (key, range) => current().get(key, range),
    head: (key) => current().head(key),
    list: (prefix, options) => current().list(prefix, options),
    put(key, bytes, options) {
      if (options?.ifAbsent && files.has(key)) return "exists";
      files.set(key, new File([bytes as BlobPart], key));
      view = undefined;
      return "written";
    },
    delete(keys) {
      for (const key of keys) files.delete(key);
      view = undefined;
    },
  };
}
