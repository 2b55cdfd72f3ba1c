import type { MaybePromise, StorageAdapter } from "../adapters/adapter.js";
import { invalidInput, LakepathError } from "./error.js";

type Properties = Record<string, string>;
type HttpRequest = { type: "http"; method: string; url: string; headers: Properties };

/** What the core asks for: the `Request` enum of src/io/vocabulary.rs. */
export type CoreRequest =
  | { type: "open"; root: string; options: Properties }
  | { type: "get"; store: number; key: string; range: [number, number] | null }
  | { type: "head"; store: number; key: string }
  | {
      type: "list";
      store: number;
      prefix: string;
      delimiter: boolean;
      after: string | null;
      limit: number | null;
    }
  | { type: "put"; store: number; key: string; ifAbsent: boolean }
  | { type: "delete"; store: number; keys: string[] }
  | HttpRequest
  | { type: "sleep"; ms: number }
  | { type: "call"; name: string; argument: unknown };

/** The `Reply` enum of src/io/vocabulary.rs, and the bytes that travel with it. */
export type CoreReply = [reply: unknown, payload?: Uint8Array];

/** A function that the core runs with `Io::call`. Returned bytes reach it as bytes, anything else as JSON. */
export type Callback = (argument: never, bytes: Uint8Array) => unknown;

/** The adapters of one connection, by the number the core knows them under. */
export class Stores {
  readonly #adapters: StorageAdapter[] = [];
  readonly #resolve: (root: string, options: Properties) => StorageAdapter;

  constructor(resolve: (root: string, options: Properties) => StorageAdapter) {
    this.#resolve = resolve;
  }

  open(root: string, options: Properties): number {
    const adapter = this.#resolve(root, options);
    const known = this.#adapters.indexOf(adapter);
    return known >= 0 ? known : this.#adapters.push(adapter) - 1;
  }

  get(id: number): StorageAdapter | undefined {
    return this.#adapters[id];
  }
}

/** The outside world of one operation. */
export interface Host {
  stores?: Stores;
  callbacks?: Record<string, Callback>;
  fetch?: typeof fetch;
  /** Abandons the operation at its next step. */
  signal?: AbortSignal;
}

const HTTP_TIMEOUT_MS = 120_000;

function then<T, U>(value: MaybePromise<T>, next: (value: T) => U): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw invalidInput(`this call needs ${what}`);
  return value;
}

async function sendHttp(host: Host, request: HttpRequest, body: Uint8Array): Promise<CoreReply> {
  const response = await (host.fetch ?? fetch)(request.url, {
    method: request.method,
    headers: request.headers,
    body: body.length > 0 ? (body as BodyInit) : null,
    // Following a redirect would carry credentials to a host that the user did not name.
    redirect: "manual",
    signal: AbortSignal.timeout(HTTP_TIMEOUT_MS),
  });
  const http = { status: response.status, headers: Object.fromEntries(response.headers) };
  return [{ http }, new Uint8Array(await response.arrayBuffer())];
}

/** Carries out one request. The answer is a promise only if the adapter or callback gave one. */
export function perform(host: Host, request: CoreRequest, payload: Uint8Array): MaybePromise<CoreReply> {
  const store = (id: number): StorageAdapter => required(host.stores?.get(id), "a storage adapter");
  switch (request.type) {
    case "open":
      return [{ opened: required(host.stores, "a storage adapter").open(request.root, request.options) }];
    case "get": {
      const range = request.range ? { start: request.range[0], end: request.range[1] } : undefined;
      return then(store(request.store).get(request.key, range), (bytes) =>
        bytes ? ["bytes", bytes] : ["absent"],
      );
    }
    case "head":
      return then(store(request.store).head(request.key), (info) => [
        info ? { object: { ...info, key: request.key } } : "absent",
      ]);
    case "list": {
      const { prefix, delimiter, after, limit } = request;
      const options = {
        delimiter: delimiter ? ("/" as const) : undefined,
        after: after ?? undefined,
        limit: limit ?? undefined,
      };
      return then(store(request.store).list(prefix, options), (page) => [{ page }]);
    }
    case "put":
      return then(
        store(request.store).put(request.key, payload, { ifAbsent: request.ifAbsent }),
        (outcome) => [outcome === "written" ? "done" : outcome],
      );
    case "delete":
      return then(store(request.store).delete(request.keys), () => ["done"]);
    case "http":
      return sendHttp(host, request, payload);
    case "sleep":
      return new Promise((resolve) => setTimeout(() => resolve(["done"]), request.ms));
    case "call": {
      const callback = required(host.callbacks?.[request.name], `a "${request.name}" function`);
      return then(callback(request.argument as never, payload), (value) =>
        value instanceof Uint8Array ? [{ returned: {} }, value] : [{ returned: { value } }],
      );
    }
  }
}

export function failureReply(thrown: unknown): CoreReply {
  const message = thrown instanceof Error ? thrown.message : String(thrown);
  return [{ failed: { message, code: thrown instanceof LakepathError ? thrown.code : null } }];
}
