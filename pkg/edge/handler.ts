import { sizeOf } from "../base/bytes.js";
import { drive } from "../base/driver.js";
import { type ErrorDetails, invalidInput, LakepathError } from "../base/error.js";
import type { Callback } from "../base/host.js";
import { layoutText } from "../base/options.js";
import { SHARED_ROW_BYTES, SharedCommits, valueOrThrow, type WriteOutcome } from "../base/shared-commits.js";
import { withCore } from "../base/wasm.js";
import { Body } from "./body.js";
import { GuardedStores } from "./guarded-stores.js";
import { BytesInFlight } from "./in-flight.js";
import { openApiDocument } from "./openapi.js";
import type { HandlerOptions, Token, VendRequest } from "./options.js";

/** A Worker's `ctx`. With it, a commit is finished even if the client that led it goes away. */
export interface RequestContext {
  waitUntil(work: Promise<unknown>): void;
}

/** Takes the arguments of a Worker's `fetch`; other runtimes pass the request alone. */
export type Handler = (request: Request, env?: unknown, context?: RequestContext) => Promise<Response>;

interface Insert {
  id: string[];
  rows: Uint8Array;
}

/** A body up to this size waits for no other. */
const SMALL_BODY_BYTES = 16 * 1024;
/** How long a large body may keep its room without sending a byte. */
const BODY_PATIENCE_MS = 10_000;

const BUSY = {
  code: 17,
  error: "the server is busy with other large requests; nothing was done, so try again",
};
const INTERNAL_ERROR = { code: 18, error: "the server failed; its log has the cause" };

/** JSON would drop the `namespace` of a tenant that was not found, and the token would pass for one without. */
function withUndefinedShown(token: Token): object {
  return "namespace" in Object(token) ? { ...token, namespace: token.namespace ?? null } : token;
}

/** The options as the core reads them, with marks in place of what JSON cannot carry. */
function coreOptions(options: HandlerOptions): string {
  const { storage, auth, vend, layout, onError } = options;
  for (const [name, callback] of Object.entries({ vend, onError })) {
    if (callback && typeof callback !== "function") throw invalidInput(`${name} must be a function`);
  }
  return JSON.stringify({
    ...options,
    storage: storage && true,
    auth: typeof auth === "function" ? "callback" : Array.isArray(auth) ? auth.map(withUndefinedShown) : auth,
    vend: vend && true,
    layout: layoutText(layout),
  });
}

function logError(error: LakepathError): void {
  console.error(`lakepath: ${JSON.stringify(error.message)}`);
}

/**
 * The layout API and, given a `root`, a Lance REST Namespace under `/v1`. Make one handler and keep it:
 * it caches the catalog and gathers concurrent writes into one commit.
 */
export function createHandler(options: HandlerOptions = {}): Handler {
  const settings = coreOptions(options);
  const start = () => withCore((core) => new core.EdgeService(settings));
  let service = start();
  const { writesPerCommit } = service;
  const { storage, auth, vend, onError = logError } = options;
  const stores = new GuardedStores(storage);

  const inFlight = new BytesInFlight(service.bytesInFlight);

  const commits = new SharedCommits<unknown, WriteOutcome>({
    pauses: true,
    fits: (waiting) => waiting.length < writesPerCommit,
    async commit(writes) {
      const json = JSON.stringify(writes);
      return (await drive<WriteOutcome[]>((_, seed) => service.commit(seed, json), { stores })).value;
    },
  });

  const inserts = new SharedCommits<Insert, WriteOutcome>({
    pauses: true,
    fits: (waiting, next) => sizeOf([...waiting, next].map(({ rows }) => rows)) <= SHARED_ROW_BYTES,
    async commit(waiting) {
      const id = waiting[0]?.id ?? [];
      const rows = waiting.map((insert) => insert.rows);
      return (await drive<WriteOutcome[]>((_, seed) => service.insert(seed, id, rows), { stores })).value;
    },
  });

  const callbacksFor = (request: Request): Record<string, Callback> => ({
    auth: () => typeof auth === "function" && auth(request),
    vend: (table: VendRequest) => vend?.(table, request),
    openapi: (basePath: string) => openApiDocument(basePath, Boolean(options.root)),
    report: async (cause: ErrorDetails) => {
      await onError(new LakepathError(cause), request);
    },
    commit: (write: unknown) => commits.submit("", write).then(valueOrThrow),
    insert: (id: string[], rows) => inserts.submit(JSON.stringify(id), { id, rows }).then(valueOrThrow),
  });

  async function respond(request: Request): Promise<Response> {
    const body = new Body(request, request.body ? withCore(() => service.bodyLimit(request.url)) : 0);
    const brokenOff = () => new Response(null, { status: 400 });
    try {
      if (!(await body.read(SMALL_BODY_BYTES))) return brokenOff();
      if (body.isWhole && body.size <= SMALL_BODY_BYTES) return await answer(request, body);
      const response = await inFlight.admit(body, async () =>
        (await body.read(Number.POSITIVE_INFINITY, BODY_PATIENCE_MS)) ? answer(request, body) : brokenOff(),
      );
      return response ?? Response.json(BUSY, { status: 503, headers: { "retry-after": "1" } });
    } finally {
      body.release();
    }
  }

  async function answer(request: Request, body: Body): Promise<Response> {
    const host = { stores, callbacks: callbacksFor(request) };
    const { value, bytes } = await drive<ResponseInit>(
      (_, seed) => service.handle(seed, request, body.take()),
      host,
    );
    return new Response(bytes.length > 0 ? (bytes as BodyInit) : null, value);
  }

  /** The core answers every request unless it traps, as when memory runs out. Then it needs replacing. */
  async function recover(thrown: unknown, request: Request): Promise<Response> {
    if (!(thrown instanceof LakepathError)) throw thrown;
    service = start();
    await onError(thrown, request);
    return Response.json(INTERNAL_ERROR, { status: 500 });
  }

  return (request, _env, context) => {
    const response = respond(request).catch((thrown) => recover(thrown, request));
    context?.waitUntil(response);
    return response;
  };
}
