import assert from "node:assert/strict";
import { memory } from "lakepath/adapters";
import { createHandler } from "lakepath/edge";

export const ROOT = "s3://lake/db";
export const NAMED = { type: "full-hierarchy", namespace: "{name}-{uuid}", tabular: "{name}-{uuid}" };
export const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

/** Talks to a handler or to `fetch`. Replies are `{ status, headers, body }`, the body parsed. */
export function client(send, { base = "http://catalog.test", token, headers } = {}) {
  const request = async (method, path, body, extra) => {
    const response = await send(
      new Request(base + path, {
        method,
        headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers, ...extra },
        body: typeof body === "object" && !ArrayBuffer.isView(body) ? JSON.stringify(body) : body,
      }),
    );
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  };
  return {
    request,
    get: (path) => request("GET", `/v1/${path}`),
    post: (path, body) => request("POST", `/v1/${path}`, body),
  };
}

/** A handler over memory, a client of it, and `as(token)` for others. */
export function catalog({ storage = memory(), ...options } = {}) {
  const handler = createHandler({ root: ROOT, storage, auth: "open", ...options });
  return { ...client(handler), as: (token) => client(handler, { token }), handler, storage };
}

/** The body of a reply that must have succeeded. */
export async function ok(pending) {
  const { status, body } = await pending;
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

/** The message of a reply that must have this status and the spec's `code`. */
export async function refused(pending, status, code) {
  const reply = await pending;
  assert.deepEqual([reply.status, reply.body.code], [status, code], JSON.stringify(reply.body));
  return reply.body.error;
}

/** Every entry of a paged listing. `path` has a query string. */
export async function allPages(list, path, key) {
  const entries = [];
  let token = "";
  do {
    const page = await ok(list(`${path}&page_token=${encodeURIComponent(token)}`));
    entries.push(...page[key]);
    token = page.page_token;
  } while (token);
  return entries;
}

/** The storage key of a location's folder. */
export const keyOf = (location) => decodeURIComponent(new URL(location).pathname.slice(1));

export const keysOf = async (storage, prefix = "") =>
  (await storage.list(prefix)).objects.map(({ key }) => key);

/** `storage` with `before(method, ...args)` awaited ahead of each call. */
export function watched(storage, before) {
  const wrap =
    (method) =>
    async (...args) => {
      await before(method, ...args);
      return storage[method](...args);
    };
  return Object.fromEntries(["get", "head", "list", "put", "delete"].map((method) => [method, wrap(method)]));
}
