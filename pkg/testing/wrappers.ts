import type { MaybePromise, StorageAdapter } from "../base/adapter.js";
import { then } from "../base/async.js";
import { storageFailure } from "../base/error.js";

/** One call of an adapter. `key` is a listing's prefix, the source of a copy, or the first key of a delete. */
export interface StorageRequest {
  method: keyof StorageAdapter;
  key: string;
}

type Interceptor = <T>(request: StorageRequest, proceed: () => MaybePromise<T>) => MaybePromise<T>;

/** A synchronous adapter stays synchronous. */
function intercept(adapter: StorageAdapter, around: Interceptor): StorageAdapter {
  const copy = adapter.copy?.bind(adapter);
  return {
    get: (key, range) => around({ method: "get", key }, () => adapter.get(key, range)),
    head: (key) => around({ method: "head", key }, () => adapter.head(key)),
    list: (key, options) => around({ method: "list", key }, () => adapter.list(key, options)),
    put: (key, bytes, options) => around({ method: "put", key }, () => adapter.put(key, bytes, options)),
    ...(copy && {
      copy: (key, to, options) => around({ method: "copy", key }, () => copy(key, to, options)),
    }),
    delete: (keys, options) =>
      around({ method: "delete", key: keys[0] ?? "" }, () => adapter.delete(keys, options)),
  };
}

/** The same storage, noting each call in `requests`. */
export function withLog(adapter: StorageAdapter): StorageAdapter & { requests: StorageRequest[] } {
  const requests: StorageRequest[] = [];
  const logged = intercept(adapter, (request, proceed) => {
    requests.push(request);
    return proceed();
  });
  return { ...logged, requests };
}

/** "error" and "denied" fail a call before it acts; "lost-reply" lets it act and then fails it. */
export type Fault = "error" | "denied" | "lost-reply";

/** The same storage, failing each call for which `choose` names a fault. `index` counts calls from 0. */
export function withFaults(
  adapter: StorageAdapter,
  choose: (request: StorageRequest, index: number) => Fault | false | undefined,
): StorageAdapter {
  let calls = 0;
  return intercept(adapter, (request, proceed) => {
    const fault = choose(request, calls++);
    if (!fault) return proceed();
    const fail = (): never => {
      const message = `injected fault (${fault}): ${request.method} ${request.key}`;
      throw storageFailure(message, undefined, fault === "denied" ? "PermissionDenied" : "Storage");
    };
    return fault === "lost-reply" ? then(proceed(), fail) : fail();
  });
}
