import type { StorageAdapter, StorageResolver } from "../adapters/adapter.js";
import { Stores } from "../base/stores.js";
import type { StorageAccess } from "../iceberg/snapshot.js";

/**
 * The storage that tables' files are read from, for the core and for the driver. `copy` stands in for the base.
 * Whoever hands over one folder or one adapter does not expect other storage to be asked.
 */
export function reach(
  { storage, storageOptions = {} }: StorageAccess,
  copy?: StorageAdapter,
): { options: object; stores: Stores } {
  const bucket = typeof storage === "function" ? undefined : storage;
  const isOpen =
    typeof storage === "function" || (!bucket && (!copy || Object.keys(storageOptions).length > 0));
  const resolve: StorageResolver = (root, options) => {
    if (root === "copy://") return copy;
    return typeof storage === "function" ? storage(root, options) : bucket;
  };
  return {
    options: {
      hasCopy: !!copy,
      hasBucket: !!bucket,
      isConfined: !isOpen,
      storageOptions: JSON.stringify(storageOptions),
    },
    stores: new Stores(resolve),
  };
}
