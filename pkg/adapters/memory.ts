import type { ObjectInfo, StorageAdapter } from "../base/adapter.js";
import { isAsListed, madeCopy } from "../base/copy.js";
import { directWrites } from "../base/direct-reads.js";
import { listSorted, withInfo } from "./listing.js";
import { SortedKeys } from "./sorted-keys.js";

/** Storage that lives as long as the adapter does. It is synchronous. `files` are its first contents, by key. */
export function memory(files: Record<string, Uint8Array | string> = {}): StorageAdapter {
  const objects = new Map<string, { bytes: Uint8Array; info: ObjectInfo }>();
  let writes = 0;
  const store = (key: string, content: Uint8Array | string): void => {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);
    objects.set(key, { bytes, info: { size: bytes.length, tag: String(++writes), modified: Date.now() } });
  };
  const head = (key: string): ObjectInfo | null => {
    const info = objects.get(key)?.info;
    return info ? { ...info } : null;
  };
  for (const [key, content] of Object.entries(files)) store(key, content);
  const sorted = new SortedKeys([...objects.keys()]);

  const adapter: StorageAdapter = {
    get: (key, range) => objects.get(key)?.bytes.slice(range?.start, range?.end) ?? null,
    head,
    list(prefix, options = {}) {
      const page = listSorted(sorted, prefix, options);
      return withInfo(page, page.keys.map(head));
    },
    put(key, bytes, options) {
      if (!objects.has(key)) sorted.add(key);
      else if (options?.ifAbsent) return "exists";
      store(key, bytes);
      return "written";
    },
    copy(from, to, { source, ifAbsent }) {
      const found = objects.get(from);
      if (!found) return "absent";
      if (!isAsListed(found.info, source)) return "changed";
      if (!objects.has(to)) sorted.add(to);
      else if (ifAbsent) return "exists";
      store(to, found.bytes);
      return madeCopy(to, head(to), found.info);
    },
    delete(keys, { ifTags } = {}) {
      const changed: string[] = [];
      for (const key of keys) {
        const tag = ifTags?.get(key);
        if (tag !== undefined && objects.has(key) && head(key)?.tag !== tag) changed.push(key);
        else if (objects.delete(key)) sorted.delete(key);
      }
      return ifTags && { changed };
    },
  };
  directWrites.add(adapter.put);
  return adapter;
}
