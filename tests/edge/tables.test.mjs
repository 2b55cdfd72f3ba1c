import assert from "node:assert/strict";
import { test } from "node:test";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { memory } from "lakepath/adapters";
import { lakepath, tempFile } from "../support/index.mjs";
import { catalog, keyOf, keysOf, ok, refused, watched } from "./client.mjs";

const rows = (length) => tableToIPC(tableFromArrays({ id: new Float64Array(length) }));

async function withTables(options) {
  const server = catalog(options);
  const admin = server.as("admin");
  for (const name of ["a", "b"]) {
    await ok(admin.post(`namespace/${name}/create`));
    await ok(admin.post(`table/${name}$t/create`, rows(2)));
  }
  return server;
}

test("create honours its mode, and a refused one takes no name", async () => {
  const { post, get } = await withTables();
  await refused(post("table/a$t/create", rows(1)), 409, 5);
  assert.equal((await ok(post("table/a$t/create?mode=ExistOk", rows(1)))).version, 1);
  assert.equal((await ok(post("table/a$t/create?mode=overwrite", rows(3)))).version, 2);
  for (const path of ["a$bad/create", "a$t/insert?mode=overwrite"])
    for (const body of ["", "{}", rows(1).subarray(0, 60)])
      await refused(post(`table/${path}`, body), 400, 13);
  await refused(post("table/a$bad/create?mode=append", rows(1)), 400, 13);
  await refused(post("table/none$bad/create", rows(1)), 404, 1);
  await refused(post("table/a$bad/insert", rows(1)), 404, 4);
  assert.deepEqual((await ok(get("table"))).tables, ["a$t", "b$t"]);
});

test("of concurrent creates one wins, and concurrent inserts all land", async () => {
  const { post } = await withTables();
  const creates = await Promise.all([1, 2, 3, 4].map(() => post("table/a$new/create", rows(1))));
  assert.deepEqual(creates.map(({ status }) => status).sort(), [200, 409, 409, 409]);
  await Promise.all([2, 4, 8, 16].map((length) => ok(post("table/a$new/insert", rows(length)))));
  assert.equal(await ok(post("table/a$new/count_rows")), 31);
  assert.equal(await ok(post("table/a$new/count_rows", { version: 1 })), 1);
  await refused(post("table/a$new/count_rows", { predicate: "id = 1" }), 406, 0);
  await refused(post("table/a$new/insert?branch=other", rows(1)), 406, 0);
});

test("rows have a limit of their own", async () => {
  const { post } = await withTables({ limits: { bodyBytes: 100, rowBytes: 2000 } });
  await ok(post("table/a$t/insert", rows(100)));
  await refused(post("table/a$t/insert", rows(1000)), 413, 13);
  await refused(post("table/a$t/stats", { context: { pad: "x".repeat(100) } }), 413, 13);
});

test("tables, tags, cascades and batches obey the grants", async () => {
  const auth = [
    { token: "admin", access: "write" },
    { token: "reader", access: "read" },
    { token: "tenant", access: "write", namespace: ["a"] },
  ];
  const server = await withTables({ auth });
  const [reader, tenant, before] = [server.as("reader"), server.as("tenant"), await keysOf(server.storage)];
  const body = { tag: "x", version: 1 };
  for (const write of ["create", "insert", "restore", "tags/create", "tags/update", "tags/delete"]) {
    await refused(reader.post(`table/a$t/${write}`, body), 403, 15);
    for (const id of ["b$t", "b$none", "a"])
      await refused(tenant.post(`table/${id}/${write}`, body), 403, 15);
  }
  for (const read of ["count_rows", "stats", "tags/list"]) {
    await ok(reader.post(`table/b$t/${read}`));
    await refused(tenant.post(`table/b$t/${read}`), 403, 15);
  }
  const own = { declare_table: { id: ["a", "new"] } };
  for (const other of [
    { deregister_table: { id: ["b", "t"] } },
    { declare_table: { id: ["a", "x"], location: "x" } },
  ])
    await refused(tenant.post("table/batch-commit", { operations: [own, other] }), 403, 15);
  await refused(reader.post("table/batch-commit", { operations: [own] }), 403, 15);
  await refused(tenant.post("namespace/b/drop", { behavior: "Cascade" }), 403, 15);
  assert.deepEqual(await keysOf(server.storage), before);
  assert.deepEqual((await server.request("GET", "/health")).body, { status: "ok" });
  await ok(tenant.post("namespace/a/drop", { behavior: "Cascade" }));
  assert.deepEqual((await ok(reader.get("table"))).tables, ["b$t"]);
});

/** An entry that makes version 2 of the table again, after taking that version away. */
async function staged({ post, storage }, id) {
  await ok(post(`table/${id.join("$")}/insert`, rows(1)));
  const folder = keyOf((await ok(post(`table/${id.join("$")}/describe`))).location);
  const [newest] = await keysOf(storage, `${folder}/_versions/`);
  const manifest_path = `${folder}/_versions/2.manifest-${crypto.randomUUID()}`;
  await storage.put(manifest_path, await storage.get(newest));
  await storage.delete([newest]);
  return { id, version: 2, manifest_path };
}

test("a batch that can be refused changes nothing", async () => {
  const server = await withTables({ managedVersioning: true });
  const entries = [await staged(server, ["a", "t"]), await staged(server, ["b", "t"])];
  const [first, second] = entries.map((entry) => ({ create_table_version: entry }));
  const before = await keysOf(server.storage);
  for (const [last, status, code] of [
    [{ create_table_version: { ...entries[1], version: 1 } }, 409, 14],
    [{ declare_table: { id: ["b", "t"] } }, 409, 5],
    [{ deregister_table: { id: ["b", "none"] } }, 404, 4],
    [{ delete_table_versions: { id: ["b", "t"], ranges: [{ start_version: 0, end_version: -7 }] } }, 400, 13],
    [{ ...second, declare_table: { id: ["b", "new"] } }, 400, 13],
  ])
    await refused(server.post("table/batch-commit", { operations: [first, last] }), status, code);
  assert.deepEqual(await keysOf(server.storage), before);
  const operations = [
    first,
    { deregister_table: { id: ["a", "t"] } },
    second,
    { declare_table: { id: ["b", "new"] } },
  ];
  const { results } = await ok(server.post("table/batch-commit", { operations }));
  assert.deepEqual(results.map(Object.keys), operations.map(Object.keys));
  assert.equal(await ok(server.post("table/b$t/count_rows")), 3);
});

test("a batch that a rival stops halfway says how far it got", async () => {
  let rival;
  const storage = watched(memory(), (method, key) => method === "put" && key.includes("a$t/") && rival?.());
  const server = await withTables({ managedVersioning: true, storage });
  const entries = [await staged(server, ["a", "t"]), await staged(server, ["b", "t"])];
  rival = () => ok(server.post("table/b$t/insert", rows(1)));
  const message = await refused(server.post("table/version/batch-create", { entries }), 409, 19);
  assert.match(message, /^operations 1 were applied, and no other: operation 2/);
});

test("serve needs a token off loopback", async () => {
  // ROOT is no folder, so nothing listens even if the guard fails.
  const { status, stderr } = await lakepath(["serve", tempFile("root", ""), "--host", "0.0.0.0"]);
  assert.equal(status, 2);
  assert.match(stderr, /set LAKEPATH_TOKEN/);
});
