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
  assert.equal(await ok(post("table/a$new/count_rows", { predicate: "id = 1" })), 0);
  await refused(post("table/a$new/insert?branch=other", rows(1)), 406, 0);
});

test("a key or parameter outside an operation's model is refused on every route", async () => {
  const { request, storage } = await withTables();
  const before = await keysOf(storage);
  const actions = {
    "namespace/a": "create describe exists drop move",
    "table/a$t":
      "declare describe exists register deregister rename drop count_rows stats restore tags/list tags/version tags/create tags/update tags/delete version/list version/describe version/create version/delete",
    table: "batch-commit version/batch-create",
  };
  const takingJson = Object.entries(actions).flatMap(([start, ends]) =>
    ends.split(" ").map((end) => `${start}/${end}`),
  );
  const names = async (key, method, path, body) =>
    assert.match(await refused(request(method, `/v1/${path}`, body), 400, 13), new RegExp(`"${key}"`), path);
  for (const path of takingJson) await names("dry_run", "POST", path, { dry_run: true });
  for (const query of ["?dry_run=true", "?dry_run=", "?dry_run", "?dry_run=null"]) {
    for (const path of takingJson) await names("dry_run", "POST", path + query);
    for (const path of ["table/a$t/insert", "table/a$new/create"])
      await names("dry_run", "POST", path + query, rows(1));
    for (const path of ["table", "namespace/a/list", "namespace/a/table/list"])
      await names("dry_run", "GET", path + query);
  }
  const deregister_table = { id: ["a", "t"] };
  for (const [key, path, body] of [
    ["branch", "table/a$t/drop?branch=dev"],
    ["mod", "table/a$t/insert?mod=overwrite", rows(1)],
    ["mode", "table/a$t/insert?mode=overwrite&mode=append", rows(1)],
    ["behavior", "namespace/a/drop?behavior=cascade", { behavior: "restrict" }],
    ["delimiter", "table/a$t/drop?delimiter=$&delimiter=."],
    ["filter", "table/a$t/count_rows", { filter: "id = 1" }],
    ["tag", "table/a$t/count_rows", { tag: "first" }],
    ["version", "table/a$t/stats", { version: 1 }],
    ["keep", "table/a$t/version/delete", { ranges: [{ start_version: 1, end_version: 2, keep: 1 }] }],
    ["dry_run", "table/batch-commit", { operations: [{ deregister_table, dry_run: true }] }],
    [
      "dry_run",
      "table/batch-commit",
      { operations: [{ deregister_table: { ...deregister_table, dry_run: true } }] },
    ],
  ])
    await names(key, "POST", path, body);
  await refused(request("POST", "/v1/table/a$t/drop?id=b$t"), 400, 13);
  assert.deepEqual(await keysOf(storage), before);
});

test("what the spec has and the server does not do is refused", async () => {
  const { post, storage } = await withTables();
  const create = (mode) => post(`table/a$t/create?mode=${mode}&properties={"owner":"ann"}`, rows(1));
  const before = await keysOf(storage);
  await refused(create("overwrite"), 406, 0);
  await refused(post("table/a$t/version/create", { version: 2, metadata: { by: "ann" } }), 406, 0);
  for (const action of ["describe", "count_rows", "stats", "restore", "tags/create", "tags/update"])
    await refused(post(`table/a$t/${action}`, { branch: "dev" }), 406, 0);
  await refused(post("table/a$t/version/delete", { branch: "dev", ranges: [] }), 406, 0);
  assert.deepEqual(await keysOf(storage), before);
  await ok(post("table/a$t/drop"));
  await ok(post("table/a$t/declare"));
  await refused(create("create"), 409, 5);
  await ok(post("table/a$t/drop"));
  for (const mode of ["create", "overwrite"]) await ok(create(mode));
});

test("a branch's name cannot lead out of its table, and a deleted branch takes no rows", async () => {
  const server = await withTables({ managedVersioning: true });
  for (const branch of ["..", "../../b$t", "a//b", "/a", "a/./b", "a\\b", "a.lock"])
    await refused(server.post("table/a$t/version/list", { branch }), 400, 13);
  await refused(server.post("table/a$t/version/list?branch=dev"), 404, 4);
  const { manifest_path: onMain } = await staged(server, ["a", "t"]);
  const create = (manifest_path) =>
    server.post("table/a$t/version/create", { version: 2, branch: "dev", manifest_path });
  await refused(create(onMain), 400, 13);
  const onBranch = onMain.replace("/_versions/", "/tree/dev/_versions/");
  await server.storage.put(onBranch, await server.storage.get(onMain));
  await refused(create(onBranch), 404, 4);
});

test("rows have a limit of their own", async () => {
  const { post } = await withTables({ limits: { bodyBytes: 100, rowBytes: 2000 } });
  await ok(post("table/a$t/insert", rows(100)));
  await refused(post("table/a$t/insert", rows(1000)), 413, 13);
  await refused(post("table/a$t/stats", { context: { pad: "x".repeat(100) } }), 413, 13);
});

test("tables, tags, cascades and batches obey the grants", async () => {
  const auth = [
    { token: "admin", access: "write", namespace: "all" },
    { token: "reader", access: "read", namespace: "all" },
    { token: "tenant", access: "write", namespace: ["a"] },
  ];
  const server = await withTables({ auth });
  const [reader, tenant, before] = [server.as("reader"), server.as("tenant"), await keysOf(server.storage)];
  for (const write of ["create", "insert", "restore", "tags/create", "tags/update", "tags/delete"]) {
    await refused(reader.post(`table/a$t/${write}`), 403, 15);
    for (const id of ["b$t", "b$none", "a"]) await refused(tenant.post(`table/${id}/${write}`), 403, 15);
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
