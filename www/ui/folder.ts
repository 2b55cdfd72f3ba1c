// A folder that was dropped or chosen, in a form that a worker can be sent.

export interface Folder {
  name: string;
  files: [path: string, file: File][];
}

export function chosenFolder(files: File[]): Folder {
  const [name = ""] = files[0]?.webkitRelativePath.split("/") ?? [];
  return { name, files: files.map((file) => [file.webkitRelativePath.slice(name.length + 1), file]) };
}

async function filesBelow(entry: FileSystemEntry, path = ""): Promise<Folder["files"]> {
  if (entry.isFile)
    return [[path, await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle))]];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Promise<Folder["files"]>[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return (await Promise.all(found)).flat();
    found.push(...batch.map((child) => filesBelow(child, path ? `${path}/${child.name}` : child.name)));
  }
}

/** By a folder's list of files, since an entry cannot be sent to a worker. */
const dropped = new WeakMap<Folder["files"], FileSystemEntry[]>();

/** One folder, or else several files and folders as if they were in one. */
export async function droppedFolder(entries: FileSystemEntry[]): Promise<Folder> {
  const isOne = entries.length === 1;
  const lists = await Promise.all(entries.map((entry) => filesBelow(entry, isOne ? "" : entry.name)));
  const files = lists.flat();
  dropped.set(files, entries);
  return { name: entries.map(({ name }) => name).join(", "), files };
}

/** A browser lists a folder again only if it was dropped. */
export const canBeListedAgain = ({ files }: Folder): boolean => dropped.has(files);

const CHECKED_AT_ONCE = 200;

/** A dropped folder as it is now. A chosen one as it was, unless a file of it has changed or gone since. */
export async function listedAgain(folder: Folder): Promise<Folder> {
  const entries = dropped.get(folder.files);
  try {
    if (entries) return await droppedFolder(entries);
    for (let at = 0; at < folder.files.length; at += CHECKED_AT_ONCE) {
      const batch = folder.files.slice(at, at + CHECKED_AT_ONCE);
      await Promise.all(batch.map(([, file]) => file.slice(0, 1).arrayBuffer()));
    }
    return folder;
  } catch {
    throw new Error(`The folder ${folder.name} has changed since it was opened. Choose or drop it again.`);
  }
}

export const isManifest = ({ name }: File): boolean => name.endsWith("manifest.json");
