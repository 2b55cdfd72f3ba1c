import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { watched } from "../edge/client.mjs";
import { readTree, tempDir } from "../support/index.mjs";

const ROWS = [1, 2, 3].map((id) => ({ id, text: `old ${id}`, meta: { tags: [`t${id}`] } }));

async function created(rows = ROWS, options = {}) {
  const root = tempDir();
  const db = await connect(root);
  return { root, db, table: await db.createTable("t", rows, options) };
}

const upsert = (table, on = "id") => table.mergeInsert(on).whenMatchedUpdateAll().whenNotMatchedInsertAll();
const sorted = async (table) => (await table.query().toArray()).sort((left, right) => left.id - right.id);
const ids = async (table) => (await sorted(table)).map(({ id }) => id);

/** The table, with `meanwhile` run ahead of its first commit. */
async function interrupted(root, meanwhile) {
  let done;
  const storage = watched(fileSystem("/"), (method, keys) => {
    if (method === "put" && /\.manifest$/.test(keys)) done ??= meanwhile();
    return done;
  });
  return (await connect(root, { storage })).openTable("t");
}

test("columns that the source lacks are kept, and a null clears a value", async () => {
  const { table } = await created();
  const merged = await upsert(table).execute([
    { id: 9, text: "new" },
    { id: 2, text: null },
  ]);
  const counts = { numInsertedRows: 1, numUpdatedRows: 1, numDeletedRows: 0, numAttempts: 1, numRows: 2 };
  assert.deepEqual(merged, { version: 2, ...counts });
  const expected = [ROWS[0], { ...ROWS[1], text: null }, ROWS[2], { id: 9, text: "new", meta: null }];
  assert.deepEqual(await sorted(table), expected);
  await upsert(table, "ID").execute(arrow.tableFromArrays({ text: ["from Arrow"], id: [3] }));
  assert.deepEqual((await sorted(table))[2], { ...ROWS[2], text: "from Arrow" });
});

test("a column that has only nulls in the source is cleared", async () => {
  const { table } = await created();
  await upsert(table).execute([{ id: 1, meta: null }]);
  await upsert(table).execute(arrow.tableFromArrays({ id: [2], text: [null] }));
  assert.deepEqual(await sorted(table), [{ ...ROWS[0], meta: null }, { ...ROWS[1], text: null }, ROWS[2]]);
});

test("an update must bring the vector that an embedding function would make", async () => {
  const rows = [1, 2].map((id) => ({ id, text: "old", vector: [1, 2] }));
  const vector = new arrow.FixedSizeList(2, new arrow.Field("item", new arrow.Float32(), true));
  const types = { id: new arrow.Int32(), text: new arrow.Utf8(), vector };
  const schema = new arrow.Schema(
    Object.entries(types).map(([name, type]) => new arrow.Field(name, type, true)),
    new Map([["embedding_functions", '[{"sourceColumn": "text", "vectorColumn": "vector"}]']]),
  );
  const { table } = await created(rows, { schema });
  await assert.rejects(upsert(table).execute([{ id: 1, text: "new" }]), { message: /embedding function/ });
  await table
    .mergeInsert("id")
    .whenNotMatchedBySourceDelete()
    .execute([{ id: 1 }]);
  assert.deepEqual(await ids(table), [1]);
});

test("a column that is not nullable may be left out of an update, but not of an insert", async () => {
  const fields = ["id", "size", "rank"].map((name) => new arrow.Field(name, new arrow.Int32(), false));
  const { table } = await created([{ id: 1, size: 5, rank: 0 }], { schema: new arrow.Schema(fields) });
  await upsert(table).execute([{ id: 1, rank: 2 }]);
  const rows = [1, 2].map((id) => ({ id, rank: 3 }));
  await assert.rejects(upsert(table).execute(rows), { message: /"size", row 2: the row is new/ });
  assert.deepEqual(await sorted(table), [{ id: 1, size: 5, rank: 2 }]);
});

test("what would double or lose rows is refused, and leaves no file", async () => {
  const { root, table } = await created();
  const before = readTree(root);
  const replace = () => upsert(table).whenNotMatchedBySourceDelete();
  const cutShort = arrow.tableToIPC(arrow.tableFromArrays({ id: [1] }), "stream").subarray(0, -8);
  for (const [call, message] of [
    [() => table.delete(" "), /empty/],
    [() => table.delete("nothing = 1"), /nothing/],
    [() => upsert(table).whenNotMatchedBySourceDelete({ where: "" }).execute(ROWS), /empty/],
    [() => replace().execute([]), /would empty the table/],
    [() => replace().execute(arrow.tableFromArrays({ id: new Float64Array() })), /would empty the table/],
    [() => replace().execute(cutShort), /no end mark/],
    [() => replace().execute([{ text: "no key" }]), /"id", row 1: the key is null/],
    [() => upsert(table).execute([{ id: 7 }, { id: 8 }, { id: 7 }]), /rows 1 and 3 have the same key/],
    [() => upsert(table).execute([{ id: 1, txet: "a" }]), /"txet".*no such column/],
    [() => upsert(table, "meta").execute(ROWS), /cannot be a key/],
    [() => upsert(table, "other").execute(ROWS), /no column "other"/],
    [() => upsert(table, ["id", "id"]).execute(ROWS), /twice/],
    [() => upsert(table, []).execute(ROWS), /needs a column/],
    [() => table.mergeInsert("id").execute(ROWS), /whenMatchedUpdateAll/],
  ])
    await assert.rejects(async () => call(), { message }, `${call}`);
  await table.checkout(1);
  await assert.rejects(table.delete("true"), { message: /checked out/ });
  assert.deepEqual(readTree(root), before);
});

test("a call that changes nothing makes no version, and an emptied fragment goes", async () => {
  const { root, table } = await created();
  assert.deepEqual(await table.delete("id = 9"), { version: 1, numDeletedRows: 0 });
  assert.equal((await upsert(table).execute([])).version, 1);
  await upsert(table).whenNotMatchedBySourceDelete({ where: "id > 0" }).execute([]);
  assert.deepEqual((await table.listVersions()).at(-1).metadata, { total_rows: "0", total_fragments: "0" });
  assert.deepEqual(readdirSync(join(root, "t.lance")).sort(), ["_versions", "data"]);
});

test("a handle does not change a table that has taken its name", async () => {
  const { db, table } = await created();
  await db.dropTable("t");
  const other = await db.createTable("t", ROWS);
  await assert.rejects(table.delete("true"), { code: "TableNotFound" });
  await assert.rejects(upsert(table).execute([{ id: 9 }]), { code: "TableNotFound" });
  await other.checkoutLatest();
  assert.deepEqual(await ids(other), [1, 2, 3]);
});

test("a change that is overtaken covers the rows that a restore brought back, and tidies up", async () => {
  const { root, table } = await created();
  await table.delete("id = 1");
  const slow = await interrupted(root, async () => {
    await table.checkout(1);
    await table.restore();
  });
  assert.deepEqual(await slow.delete("id < 3"), { version: 4, numDeletedRows: 2 });
  assert.deepEqual(await ids(slow), [3]);
  assert.equal(readdirSync(join(root, "t.lance", "_deletions")).length, 2);
  assert.equal(readdirSync(join(root, "t.lance", "_versions")).length, 4);
});

test("identical upserts at once leave each row once", async () => {
  const { db, table } = await created();
  const handles = await Promise.all(Array.from({ length: 6 }, () => db.openTable("t")));
  const results = await Promise.all(handles.map((own) => upsert(own).execute([{ id: 3 }, { id: 4 }])));
  assert.deepEqual(results.map(({ numInsertedRows }) => numInsertedRows).sort(), [0, 0, 0, 0, 0, 1]);
  await table.checkoutLatest();
  assert.deepEqual(await ids(table), [1, 2, 3, 4]);
});

test("options that show no keys do not widen a delete to the whole table", async () => {
  const { table } = await created();
  const missing = (options) => table.mergeInsert("id").whenNotMatchedBySourceDelete(options);
  for (const options of [Promise.resolve({ where: "id = 1" }), new Map([["where", "id = 1"]])])
    assert.throws(() => missing(options), { code: "InvalidInput" });
  await missing(Object.create({ where: "id = 1" })).execute([{ id: 9 }]);
  assert.deepEqual(await ids(table), [2, 3]);
  await missing({}).execute([{ id: 3 }]);
  assert.deepEqual(await ids(table), [3]);
});

test("a server is not sent the fields of a struct that no row names", async () => {
  const utf8 = (name) => ({ name, nullable: true, type: { type: "utf8" } });
  const meta = { name: "meta", nullable: true, type: { type: "struct", fields: [utf8("a"), utf8("b")] } };
  let sent;
  const fetch = async (url, init) => {
    const request = new Request(url, init);
    if (request.url.includes("merge_insert")) sent = new Uint8Array(await request.arrayBuffer());
    return Response.json({ version: 1, schema: { fields: [utf8("id"), meta] } });
  };
  const options = { apiKey: "key", region: "here", hostOverride: "http://127.0.0.1:1", fetch };
  const table = await (await connect("db://lake", options)).openTable("t");
  const row = { id: "x", meta: { b: "new" } };
  await upsert(table).execute([row]);
  assert.equal(JSON.stringify(arrow.tableFromIPC(sent).toArray()), JSON.stringify([row]));
});

test("a struct's other fields are kept from Arrow too, and are null in a new row", async () => {
  const { table } = await created([{ id: 1, meta: { a: "old", b: "old" } }]);
  await upsert(table).execute([{ id: 2, meta: { a: "new" } }]);
  const meta = arrow.vectorFromArray([{ b: "new" }]);
  await upsert(table).execute(new arrow.Table({ id: arrow.vectorFromArray([1]), meta }));
  assert.deepEqual(await sorted(table), [
    { id: 1, meta: { a: "old", b: "new" } },
    { id: 2, meta: { a: "new", b: null } },
  ]);
});

test("writes that wait behind an optimize of their own handle still know the table", async () => {
  const { table } = await created();
  await Promise.all([
    table.delete("id = 1"),
    table.optimize({ cleanupOlderThan: "0s" }),
    table.delete("id = 2"),
    upsert(table).execute([{ id: 4 }]),
    table.add([{ id: 5 }]),
  ]);
  assert.deepEqual(await ids(table), [3, 4, 5]);
});

test("a write that waits does not follow its handle to another table", async () => {
  const { root, db } = await created();
  const steps = [];
  const storage = watched(fileSystem("/"), () => steps.pop()?.());
  const table = await (await connect(root, { storage })).openTable("t");
  steps.push(async () => {
    await db.dropTable("t");
    await db.createTable("t", ROWS);
    await table.checkoutLatest();
  });
  const [, waited] = await Promise.allSettled([table.add([{ id: 4 }]), table.delete("id = 1")]);
  assert.equal(waited.reason?.code, "TableNotFound");
  assert.deepEqual(await ids(await db.openTable("t")), [1, 2, 3]);
});
