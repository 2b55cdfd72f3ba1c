import assert from "node:assert/strict";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";

import * as lakepath from "lakepath";
import { LANCEDBS, listen, needs } from "../../support/index.mjs";
import { startPeer } from "./peer.mjs";

/** pyarrow reads the bodies, which the real client compresses. */
let peer;

const SCHEMA = { fields: [{ name: "id", type: { type: "double" }, nullable: true }] };

/** A stand-in for LanceDB Enterprise, which knows one table's version and that `taken` exists. */
function answer(url, state) {
  const [, id, operation] = url.pathname.match(/^\/v1\/\w+\/([^/]*)\/?(.*?)\/?$/);
  if (id === "missing") return [404, "no such table"];
  if (id === "taken" && operation === "create") return [400, "Table taken already exists"];
  if (id === "" || operation === "table/list") {
    return [
      200,
      url.searchParams.has("page_token") ? { tables: ["c"] } : { tables: ["a", "b"], page_token: "b/1" },
    ];
  }
  const replies = {
    list: () => ({ namespaces: ["ns"] }),
    describe: () => ({ version: state.version, schema: SCHEMA, properties: { a: "b" } }),
    insert: () => ({ version: ++state.version }),
    delete: () => ({ version: ++state.version, num_deleted_rows: 2 }),
    merge_insert: () => ({ version: ++state.version, num_updated_rows: 1, num_rows: 1, num_attempts: 1 }),
    count_rows: () => 7,
    "version/list": () => ({ versions: [{ version: 1, timestamp: "2026-01-02T03:04:05Z", metadata: {} }] }),
  };
  return [200, replies[operation]?.() ?? {}];
}

/** What a request means: ids, times and the encoding of bodies may differ between clients. */
async function summarise(request, body) {
  const isArrow = request.headers["content-type"]?.includes("arrow");
  const meaning = isArrow
    ? await peer.ask({ do: "arrow_rows", stream: body.toString("base64") })
    : JSON.parse(`${body}` || "{}");
  const headers = Object.entries(request.headers)
    .filter(([name]) => name.startsWith("x-"))
    .map(([name, value]) => [name, /request-id|timestamp/.test(name) ? "present" : value]);
  return {
    request: `${request.method} ${request.url}`,
    headers: Object.fromEntries(headers),
    body: isArrow
      ? meaning
      : Object.fromEntries(Object.entries(meaning).filter(([, value]) => value !== null)),
  };
}

/** Runs `use` with each library against a fresh mock, and checks that requests and answers agree. */
async function compare(use, { uri = "db://org%2Fdb/team", ...options } = {}) {
  const runs = [];
  for (const library of [lakepath, lancedb]) {
    const [requests, state] = [[], { version: 1 }];
    const server = await listen(
      createServer(async (request, response) => {
        requests.push(await summarise(request, await buffer(request)));
        const [status, body] = answer(new URL(request.url, "http://mock"), state);
        response.writeHead(status).end(JSON.stringify(body));
      }),
    );
    try {
      const db = await library.connect(uri, {
        apiKey: "key",
        region: "eu",
        hostOverride: server.url,
        ...options,
      });
      runs.push({ result: await use(db), requests });
    } finally {
      await server.stop();
    }
  }
  assert.notEqual(runs[0].requests.length, 0);
  assert.deepEqual(runs[0], runs[1]);
}

const refused = (promise) =>
  promise.then(
    () => "accepted",
    () => "refused",
  );

describe("on db://", await needs(LANCEDBS[0]), () => {
  before(async () => {
    peer = await startPeer();
  });
  after(() => peer.stop());

  test("namespace calls are the real client's", () =>
    compare(async (db) => {
      await db.createNamespace(["a", "b"], { mode: "exist_ok", properties: { k: "v" } });
      await db.dropNamespace(["a", "b"], { mode: "skip", behavior: "cascade" });
      return [
        (await db.describeNamespace(["a"])).properties,
        (await db.listNamespaces([], { limit: 5 })).namespaces,
        await refused(db.createNamespace(["a$b"])),
      ];
    }));

  test("listings are the real client's", () =>
    compare(async (db) => [
      await db.tableNames({ startAfter: "a", limit: 1 }),
      await db.tableNames(["ns"], { startAfter: "a" }),
      (await db.listTables(["ns"], { limit: 2 })).pageToken,
      (await db.listTables({ pageToken: "b/1" })).tables,
    ]));

  test("creating, cloning, renaming and dropping are the real client's", () =>
    compare(async (db) => {
      const rows = [{ id: 1.5, name: "é" }];
      await db.createTable("t", rows, ["a", "b"]);
      await db.createTable("t", rows, { mode: "overwrite" });
      await db.cloneTable("copy", "s3://bucket/t.lance", { targetNamespacePath: ["a"], sourceVersion: 2 });
      await db.renameTable("t", "u");
      await db.renameTable("t", "u", { namespacePath: ["a"], newNamespacePath: ["b"] });
      await db.dropTable("u", ["b"]);
      return [
        await refused(db.createTable("taken", rows)),
        await refused(db.createTable("taken", [{ id: 1 }], { existOk: true })),
        await refused(db.openTable("missing")),
        await refused(db.dropTable("../x")),
        await refused(db.dropAllTables()),
      ];
    }));

  test("a table's calls and their freshness headers are the real client's", () =>
    compare(async (db) => {
      const table = await db.openTable("t", ["a"]);
      const seen = [await table.version(), await table.add([{ id: 2 }]), await table.countRows("id > 1")];
      await table.add([{ id: 3 }], { mode: "overwrite" });
      return [...seen, await table.version(), await table.listVersions()];
    }));

  test("deletes and upserts are the real client's", () =>
    compare(async (db) => {
      const table = await db.openTable("t", ["a"]);
      const upsert = table.mergeInsert("id").whenMatchedUpdateAll();
      return [
        await table.delete("id > 1"),
        await upsert.execute([{ id: 2 }]),
        await upsert
          .whenNotMatchedInsertAll()
          .whenNotMatchedBySourceDelete({ where: "id>5" })
          .execute([{ id: 3 }]),
        await table.countRows(),
      ];
    }));

  test("options become the real client's headers", () =>
    compare((db) => db.dropTable("t"), {
      uri: "db://plain",
      storageOptions: { azureStorageAccountName: "account" },
      clientConfig: { userId: "me", extraHeaders: { "X-Team": "data" } },
    }));
});
