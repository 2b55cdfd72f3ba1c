// Writes to the origin private file system. Its files have no create-if-absent, so a Web Lock stands in.
import { locate, orAbsent } from "./browser-trees.js";
import { isStagingName, stagingName } from "./keys.js";

/** One lock for the whole origin, since two adapters may reach one file from different folders. */
const LOCK = "lakepath:opfs";

type Movable = FileSystemFileHandle & {
  move(folder: FileSystemDirectoryHandle, name: string): Promise<void>;
};

export async function isInOpfs(folder: FileSystemDirectoryHandle): Promise<boolean> {
  try {
    return "locks" in navigator && (await (await navigator.storage.getDirectory()).resolve(folder)) !== null;
  } catch {
    // Private windows and insecure pages have no such file system.
    return false;
  }
}

export function locked<T>(mode: LockMode, work: () => Promise<T>): Promise<T> {
  return navigator.locks.request(LOCK, { mode }, work);
}

/** The new bytes replace the old ones at once, on `close`. */
async function fill(file: FileSystemFileHandle, bytes: Uint8Array): Promise<void> {
  const stream = await file.createWritable();
  await stream.write(bytes as BufferSource);
  await stream.close();
}

export async function write(
  top: FileSystemDirectoryHandle,
  key: string,
  bytes: Uint8Array,
  ifAbsent: boolean,
) {
  const [folder, name] = await locate(top, key, true);
  const existing = await orAbsent(folder.getFileHandle(name));
  if (existing && ifAbsent) return "exists";
  if (existing) {
    await fill(existing, bytes);
    return "written";
  }
  // Created under its own name, the file would stay behind empty if the tab closed now.
  const staged = await folder.getFileHandle(stagingName(), { create: true });
  try {
    await fill(staged, bytes);
    await (staged as Movable).move(folder, name);
    return "written";
  } catch (thrown) {
    await orAbsent(folder.removeEntry(staged.name));
    throw thrown;
  }
}

async function holdsFile(folder: FileSystemDirectoryHandle): Promise<boolean> {
  for await (const entry of folder.values()) {
    const isFile =
      entry.kind === "file"
        ? !isStagingName(entry.name)
        : await holdsFile(entry as FileSystemDirectoryHandle);
    if (isFile) return true;
  }
  return false;
}

async function removeOne(top: FileSystemDirectoryHandle, key: string): Promise<void> {
  const isFolder = key.endsWith("/");
  const [folder, name] = await locate(top, isFolder ? key.slice(0, -1) : key);
  if (!name) return;
  if (!isFolder) await folder.getFileHandle(name);
  else if (await holdsFile(await folder.getDirectoryHandle(name))) return;
  await folder.removeEntry(name, { recursive: isFolder });
}

export async function remove(top: FileSystemDirectoryHandle, keys: string[]): Promise<void> {
  const foldersLast = keys.toSorted((a, b) => Number(a.endsWith("/")) - Number(b.endsWith("/")));
  for (const key of foldersLast) await orAbsent(removeOne(top, key));
}
