import type { CopyOutcome, MaybePromise, ObjectInfo, StorageAdapter } from "./adapter.js";
import { sleep, then } from "./async.js";
import { copyWith, deleteSources } from "./copy.js";
import { directReads, type Space } from "./direct-reads.js";
import { invalidInput, LakepathError, messageOf, storageFailure } from "./error.js";
import type { CoreRequest, HttpRequest } from "./generated.js";
import { exchange, type HttpOptions } from "./http.js";

/** The `Reply` enum of src/base/io/vocabulary.rs, and its bytes, or how many were read into a `Space`. */
export type CoreReply = [reply: unknown, payload?: Uint8Array | number];

/** A function that the core runs with `Io::call`. Returned bytes reach it as bytes, anything else as JSON. */
export type Callback = (argument: never, bytes: Uint8Array) => unknown;

/** The outside world of one operation. `signal` abandons it at its next step. */
export interface Host extends HttpOptions {
  /** The adapters, by the numbers that `open` gave the core. */
  stores?: {
    open(root: string, options: Record<string, string>): number;
    get(id: number): StorageAdapter | undefined;
  };
  callbacks?: Record<string, Callback>;
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw invalidInput(`this call needs ${what}`);
  return value;
}

async function sendHttp(host: Host, request: HttpRequest, payload: Uint8Array): Promise<CoreReply> {
  const { url, method, headers } = request;
  const reply = await exchange(
    url,
    { method, headers, body: payload.length > 0 ? (payload as BodyInit) : null },
    host,
  );
  return [{ http: { status: reply.status, headers: Object.fromEntries(reply.headers) } }, reply.body];
}

function bytesReply(bytes: Uint8Array | null): CoreReply {
  if (bytes === null || bytes === undefined) return ["absent"];
  if (ArrayBuffer.isView(bytes)) return ["bytes", bytes];
  throw storageFailure("a storage adapter's get must give a Uint8Array or null");
}

function putReply(outcome: string): CoreReply {
  if (outcome === "written") return ["done"];
  if (outcome === "exists") return ["exists"];
  throw storageFailure('a storage adapter\'s put must give "written" or "exists"');
}

/** Only what the core reads, since a user's adapter may hand over its SDK's whole object. */
function described(key: string, { size, tag, modified }: ObjectInfo): ObjectInfo & { key: string } {
  return { key, size, tag, modified: modified && Math.trunc(modified) };
}

function copyReply(key: string, outcome: CopyOutcome): CoreReply {
  if (outcome === "absent" || outcome === "changed" || outcome === "exists") return [outcome];
  if (typeof outcome?.size === "number")
    return [{ object: { key, size: outcome.size, tag: outcome.sourceTag } }];
  throw storageFailure('a storage adapter\'s copy must give { size }, "absent", "changed" or "exists"');
}

/** Carries out one request. The answer is a promise only if the adapter or callback gave one. */
export function perform(
  host: Host,
  request: CoreRequest,
  payload: Uint8Array,
  space: Space,
): MaybePromise<CoreReply> {
  const store = (id: number): StorageAdapter => required(host.stores?.get(id), "a storage adapter");
  switch (request.type) {
    case "open":
      return [{ opened: required(host.stores, "a storage adapter").open(request.root, request.options) }];
    case "get": {
      const range = request.range ? { start: request.range[0], end: request.range[1] } : undefined;
      const adapter = store(request.store);
      const readDirectly = directReads.get(adapter.get);
      if (!readDirectly) return then(adapter.get(request.key, range), bytesReply);
      const filled = readDirectly(request.key, range ?? { start: 0, end: Infinity }, space);
      return filled ? ["bytes", filled.length] : ["absent"];
    }
    case "head":
      return then(store(request.store).head(request.key), (info) => [
        info ? { object: described(request.key, info) } : "absent",
      ]);
    case "list": {
      const { prefix, delimiter, after, limit } = request;
      const options = {
        delimiter: delimiter ? ("/" as const) : undefined,
        after: after ?? undefined,
        limit: limit ?? undefined,
      };
      return then(store(request.store).list(prefix, options), ({ objects, prefixes = [], more }) => [
        { page: { objects: objects.map((object) => described(object.key, object)), prefixes, more } },
      ]);
    }
    case "put":
      return then(store(request.store).put(request.key, payload, { ifAbsent: request.ifAbsent }), putReply);
    case "copy": {
      const { from, to, size, tag, modified, ifAbsent } = request;
      const options = { source: { size, tag: tag ?? undefined, modified: modified ?? undefined }, ifAbsent };
      return then(copyWith(store(request.store), from, to, options), (copied) => copyReply(to, copied));
    }
    case "delete":
      return then(store(request.store).delete(request.keys), () => ["done"]);
    case "deleteSources": {
      const sources = request.sources.map(({ key, size, tag, modified }) => ({
        key,
        size,
        tag: tag ?? undefined,
        modified: modified ?? undefined,
      }));
      return deleteSources(store(request.store), sources, request.checkFirst).then((kept) => [{ kept }]);
    }
    case "http":
      return sendHttp(host, request, payload);
    case "sleep":
      return sleep(request.ms).then(() => ["done"]);
    case "call": {
      const callback = required(host.callbacks?.[request.name], `a "${request.name}" function`);
      return then(callback(request.argument as never, payload), (value) =>
        value instanceof Uint8Array ? [{ returned: {} }, value] : [{ returned: { value } }],
      );
    }
  }
}

export function failureReply(thrown: unknown): CoreReply {
  return [
    { failed: { message: messageOf(thrown), code: thrown instanceof LakepathError ? thrown.code : null } },
  ];
}
