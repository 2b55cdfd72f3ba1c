import type { StorageAdapter } from "../base/adapter.js";
import { copyWith } from "../base/copy.js";

/** An adapter that is made at its first call. */
export function lazily(load: () => Promise<StorageAdapter>): StorageAdapter {
  let loaded: StorageAdapter | undefined;
  // Only the adapter is shared: in a Worker, a promise never settles once its own request is cancelled.
  const adapter = async (): Promise<StorageAdapter> => {
    const opened = loaded ?? (await load());
    loaded ??= opened;
    return loaded;
  };
  return {
    get: async (key, range) => (await adapter()).get(key, range),
    head: async (key) => (await adapter()).head(key),
    list: async (prefix, options) => (await adapter()).list(prefix, options),
    put: async (key, bytes, options) => (await adapter()).put(key, bytes, options),
    delete: async (keys, options) => (await adapter()).delete(keys, options),
    copy: async (from, to, options) => copyWith(await adapter(), from, to, options),
    keepsOldVersions: async (key) => (await (await adapter()).keepsOldVersions?.(key)) ?? false,
  };
}
