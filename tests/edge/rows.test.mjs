import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { tableFromIPC } from "apache-arrow";
import { connect } from "lakepath";
import { catalog, keysOf, ok, ROOT, refused } from "./client.mjs";

const AUTH = [
  { token: "admin", access: "write", namespace: "all" },
  { token: "writer", access: "write", namespace: ["a"] },
  { token: "reader", access: "read", namespace: ["a"] },
];
const UPSERT = "merge_insert?on=id&when_matched_update_all=true&when_not_matched_insert_all=true";
const row = (id, text = `row ${id}`) => ({ id, text, vector: [id + 0.5, 1] });

async function withTables(options) {
  const server = catalog({ auth: AUTH, ...options });
  const admin = server.as("admin");
  for (const name of ["a", "b"]) {
    await ok(admin.post(`namespace/${name}/create`));
    await ok(admin.post(`table/${name}$t/create`, [row(1), row(2)]));
    await ok(admin.post(`table/${name}$t/insert`, [row(3), row(4)]));
  }
  const query = async (body, { token = "admin", id = "a$t" } = {}) => {
    const init = { method: "POST", headers: { "x-api-key": token }, body: JSON.stringify(body) };
    const response = await server.handler(new Request(`http://catalog.test/v1/table/${id}/query`, init));
    assert.equal(response.status, 200, await response.clone().text());
    assert.equal(response.headers.get("content-type"), "application/vnd.apache.arrow.file");
    return tableFromIPC(new Uint8Array(await response.arrayBuffer()));
  };
  const ids = async (...given) => [...(await query(...given)).getChild("id")].map(Number);
  return { ...server, ...admin, query, ids };
}

test("a query filters, selects, pages and reads old versions", async () => {
  const { query, ids, post } = await withTables();
  assert.deepEqual(await ids({}), [1, 2, 3, 4]);
  assert.deepEqual(await ids({ k: 0, vector: { single_vector: [] }, filter: " " }), [1, 2, 3, 4]);
  assert.deepEqual(await ids({ filter: "id > 1", k: 2, offset: 1 }), [3, 4]);
  assert.deepEqual(await ids({ version: 1 }), [1, 2]);
  for (const columns of [["text"], { column_names: ["text"] }]) {
    const none = await query({ columns, filter: "id = 9" });
    assert.deepEqual([none.numRows, none.schema.names], [0, ["text"]]);
  }
  assert.equal(await ok(post("table/a$t/count_rows", { predicate: "id > 1" })), 3);
  assert.equal(await ok(post("table/a$t/count_rows", { predicate: "id > 1", version: 1 })), 1);
  await refused(post("table/a$t/query", { version: 9 }), 404, 11);
  await refused(post("table/a$none/query", {}), 404, 4);
});

test("a search filters first unless it is told not to", async () => {
  const { query, ids } = await withTables();
  const near = { vector: { single_vector: [4.5, 1] }, k: 2, nprobes: 20 };
  assert.deepEqual([...(await query(near)).getChild("_distance")], [0, 1]);
  assert.deepEqual(await ids({ ...near, filter: "id < 4" }), [3, 2]);
  assert.deepEqual(await ids({ ...near, filter: "id < 4", prefilter: false }), [3]);
  assert.deepEqual(await ids({ ...near, lower_bound: 0.5, upper_bound: 2 }), [3]);
  assert.deepEqual(await ids({ vector: [1.5, 1], k: 1, distance_type: "dot" }), [4]);
});

test("what is not built is refused by name, and bad input with its cause", async () => {
  const { post, storage } = await withTables();
  const before = await keysOf(storage);
  const unbuilt = {
    full_text_query: { full_text_query: { string_query: { query: "row" } } },
    multi_vector: { vector: { multi_vector: [[1, 1]] } },
    column_aliases: { columns: { column_aliases: { key: "id" } } },
    with_row_id: { with_row_id: true },
    fast_search: { fast_search: true },
    hamming: { vector: [1, 1], distance_type: "hamming" },
    branch: { branch: "dev" },
  };
  for (const [name, body] of Object.entries(unbuilt))
    assert.match(await refused(post("table/a$t/query", body), 406, 0), new RegExp(name));
  await refused(post(`table/a$t/${UPSERT}&when_matched_update_all_filt=id>1`, [row(1)]), 406, 0);
  await refused(post("table/a$t/delete", { predicate: "id = 1", branch: "dev" }), 406, 0);
  await refused(post("table/a$t/update", { updates: [] }), 406, 0);

  const bad = [
    ["query", { filtre: "id = 1" }, /filtre/],
    ["query", { columns: { names: ["id"] } }, /names/],
    ["query", { vector: ["x"] }, /vector/],
    ["query", { vector: [1, 2, 3] }, /3/],
    ["query", { vector: [1, 1], k: 100_001 }, /limit of 100000/],
    ["query", { k: -1 }, /k must be/],
    ["query", { filter: "nope = 1" }, /nope/],
    ["delete", {}, /predicate/],
    ["delete", { predicate: " " }, /filter/],
    ["merge_insert?when_matched_update_all=true", [row(1)], /on must be/],
    [`${UPSERT}&when_not_matched_by_source_delete_filt=id>1`, [row(1)], /needs when_not/],
    [
      `${UPSERT}&when_not_matched_by_source_delete=true&when_not_matched_by_source_delete_filt=`,
      [row(1)],
      /filter/,
    ],
    [`${UPSERT}&when_not_matched_by_source_delete=true`, "", /JSON array/],
    ["insert?mode=overwrite", { id: ["a", "t"] }, /JSON array/],
    ["insert?mode=overwrite", [], /no rows/],
  ];
  for (const [path, body, cause] of bad)
    assert.match(await refused(post(`table/a$t/${path}`, body), 400, 13), cause);
  assert.deepEqual(await keysOf(storage), before);
});

test("an answer over the limit is refused whole", async () => {
  const { post, ids } = await withTables({ limits: { replyBytes: 20_000 } });
  for (const id of [5, 6, 7]) await ok(post("table/a$t/insert", [row(id, "x".repeat(8000))]));
  for (const body of [{}, { vector: [1, 1], k: 1000 }])
    assert.match(await refused(post("table/a$t/query", body), 400, 13), /limit of 20000 bytes/);
  assert.equal((await ids({ k: 6 })).length, 6);
  assert.equal((await ids({ columns: ["id"] })).length, 7);
});

test("rows are deleted and merged, from a JSON array or JSON Lines", async () => {
  const { post, request, query } = await withTables();
  assert.deepEqual(await ok(post("table/a$t/delete", { predicate: "id = 1" })), { version: 3 });
  const lines = `\ufeff${[row(2, "new"), row(5)].map((one) => JSON.stringify(one)).join("\r\n")}\r\n`;
  const path = `/v1/table/a$t/${UPSERT}&when_not_matched_by_source_delete=true&when_not_matched_by_source_delete_filt=id>3`;
  assert.deepEqual(await ok(request("POST", path, lines, { "content-type": "application/x-ndjson" })), {
    num_updated_rows: 1,
    num_inserted_rows: 1,
    num_deleted_rows: 1,
    version: 4,
  });
  assert.equal((await ok(post(`table/a$t/${UPSERT}&on=text`, [row(3, "other")]))).num_inserted_rows, 1);
  assert.deepEqual([...(await query({})).getChild("text")].sort(), ["new", "other", "row 3", "row 5"]);
});

test("queries need read access and changes write access, inside the token's namespace", async () => {
  const { as, ids, storage } = await withTables();
  const before = await keysOf(storage);
  const reads = { query: {}, count_rows: { predicate: "id = 1" } };
  const changes = { delete: { predicate: "id = 1" }, [UPSERT]: [row(9)] };
  for (const [path, body] of Object.entries({ ...reads, ...changes })) {
    await refused(as(undefined).post(`table/a$t/${path}`, body), 401, 16);
    for (const id of ["b$t", "b$none", "t"])
      await refused(as("writer").post(`table/${id}/${path}`, body), 403, 15);
    if (path in changes) await refused(as("reader").post(`table/a$t/${path}`, body), 403, 15);
  }
  assert.deepEqual(await keysOf(storage), before);
  assert.deepEqual(await ids({}, { token: "reader" }), [1, 2, 3, 4]);
  await ok(as("writer").post("table/a$t/delete", changes.delete));
});

test("a body may repeat the path's id as one name, and no other id", async () => {
  const { post } = (await withTables()).as("writer");
  assert.match((await ok(post("table/a$t/describe", { id: ["a$t"] }))).location, /\$t|%24t/);
  assert.equal(await ok(post("table/a.t/count_rows?delimiter=.", { id: ["a.t"] })), 4);
  for (const id of [["b$t"], ["b", "t"], ["a$t", ""], "a$t", []])
    await refused(post("table/a$t/count_rows", { id }), 400, 13);
  await refused(post("table/b$t/count_rows", { id: ["b$t"] }), 403, 15);
  await refused(post("table/a$t/count_rows?delimiter=.", { id: ["a$t"] }), 403, 15);
});

test("a confined token gets no rows through a clone, whose source may be another's", async () => {
  const { as, post, ids, storage } = await withTables();
  const { location } = await ok(post("table/b$t/describe"));
  const db = await connect(`${ROOT}/clones`, { storage });
  await db.cloneTable("copy", location);
  await ok(post("table/a$copy/register", { location: "clones/copy.lance" }));
  assert.deepEqual(await ids({}, { id: "a$copy" }), [1, 2, 3, 4]);
  const asked = {
    query: {},
    count_rows: { predicate: "id = 1" },
    delete: { predicate: "id = 1" },
    [UPSERT]: [row(1)],
  };
  for (const [path, body] of Object.entries(asked))
    assert.match(await refused(as("writer").post(`table/a$copy/${path}`, body), 406, 0), /clone/);
});

test("the OpenAPI document's examples for rows work, and replies fit its schemas", async () => {
  const { handler, request } = catalog();
  const { paths } = await ok(request("GET", "/openapi.json"));
  const ajv = new Ajv({ strict: false });
  const served = Object.entries(paths).filter(([path]) => path.startsWith("/v1/"));
  assert.equal(served.length, 6);
  await ok(request("POST", "/v1/table/t/create", [{ id: 1, vector: [0.5, 0.5] }]));
  for (const [path, { post }] of served) {
    const id = path.endsWith("create") ? "new" : "t";
    const { schema, example } = post.requestBody.content["application/json"];
    assert.ok(ajv.validate(schema, example), ajv.errorsText());
    const given = post.parameters.filter((one) => one.example).map((one) => [one.name, one.example]);
    const url = `http://catalog.test${path.replace("{id}", id)}?${new URLSearchParams(given)}`;
    const response = await handler(new Request(url, { method: "POST", body: JSON.stringify(example) }));
    assert.equal(response.status, 200, await response.clone().text());
    const reply = post.responses[200].content[response.headers.get("content-type")];
    if (reply.schema) assert.ok(ajv.validate(reply.schema, await response.json()), ajv.errorsText());
  }
});
