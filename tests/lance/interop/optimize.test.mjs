import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { readTree, tempDir } from "../../support/index.mjs";

const NOTHING = { fragmentsRemoved: 0, fragmentsAdded: 0, filesRemoved: 0, filesAdded: 0 };
const NOW = { cleanupOlderThan: "0s" };
const STABLE = { new_table_enable_stable_row_ids: "true" };

const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index);
const rows = (start, end) =>
  range(start, end).map((id) => ({
    id,
    text: id % 7 === 3 ? null : `row ${id}`,
    vector: [id, 1],
    meta: { page: id % 5, title: `é${id}` },
    tags: range(0, 1 + (id % 3)).map(String),
  }));

/** A table of LanceDB's with a fragment for each part. `theirs()` opens it anew. */
async function made(parts, storageOptions = {}, options = {}) {
  const root = tempDir();
  const db = await lancedb.connect(root, { storageOptions });
  const table = await db.createTable("t", parts[0], options);
  for (const part of parts.slice(1)) await table.add(part);
  const theirs = async (name = "t") => (await lancedb.connect(root)).openTable(name);
  const ours = async (options) => (await connect(root, options)).openTable("t");
  return { root, db, table, theirs, ours, folder: join(root, "t.lance") };
}

const tens = (count) => range(0, count).map((part) => rows(part * 10, part * 10 + 10));
const plain = (found) => JSON.parse(JSON.stringify(found, (_, v) => (typeof v === "bigint" ? `${v}` : v)));
const scan = async (table) => plain(await table.query().toArray());
const ids = async (table) => (await table.query().select(["id"]).toArray()).map(({ id }) => id);
const sorted = (found) => found.toSorted((left, right) => left.id - right.id);
const dataFiles = (folder) => readdirSync(join(folder, "data"));
const reasons = (entries) => entries.map(({ reason }) => reason);

for (const format of ["2.0", "2.1", "2.2"]) {
  test(`in format ${format}, rows keep their values, order, ids and versions`, async () => {
    const { table, theirs, ours } = await made(tens(5), {
      ...STABLE,
      new_table_data_storage_version: format,
    });
    await table.delete("id % 4 = 1");
    await table.update({ where: "id in (2, 30)", values: { text: "changed" } });
    await table.addColumns([{ name: "twice", valueSql: "id * 2" }]);
    await table.alterColumns([{ path: "text", rename: "body" }]);
    const history = ["id", "_rowid", "_row_created_at_version", "_row_last_updated_at_version"];
    const look = async (table) => [await scan(table), plain(await table.query().select(history).toArray())];
    const before = await look(table);

    const mine = await ours();
    const { compaction, prune, left } = await mine.optimize();
    assert.deepEqual(compaction, { fragmentsRemoved: 6, fragmentsAdded: 1, filesRemoved: 17, filesAdded: 1 });
    assert.deepEqual([prune, left], [{ bytesRemoved: 0, oldVersionsRemoved: 0 }, []]);
    assert.deepEqual(await look(await theirs()), before);
    const version = await mine.version();
    assert.deepEqual((await mine.optimize()).compaction, NOTHING);
    assert.equal(await mine.version(), version);

    await table.update({ where: "id = 4", values: { body: "later" } });
    await table.optimize();
    assert.deepEqual(
      sorted(await scan(table)).map(({ id }) => id),
      sorted(before[0]).map(({ id }) => id),
    );
  });
}

test("new files are bounded, large fragments keep their files and their place, and it settles", async () => {
  const wide = (start, end) => {
    const values = arrow.makeData({
      type: new arrow.Float32(),
      data: Float32Array.from({ length: (end - start) * 1024 }, (_, index) => start + index),
    });
    const type = new arrow.FixedSizeList(1024, new arrow.Field("item", values.type, true));
    const vector = arrow.makeVector(arrow.makeData({ type, length: end - start, child: values }));
    return new arrow.Table({ id: arrow.makeVector(Int32Array.from(range(start, end))), vector });
  };
  const ends = [0, 5, 10, 1500, 1505, 8000, 9500, 9505];
  const { table, theirs, ours, folder } = await made(ends.slice(1).map((end, at) => wide(ends[at], end)));
  await table.delete("id = 2000");
  const size = (name) => statSync(join(folder, "data", name)).size;
  const large = dataFiles(folder).filter((name) => size(name) > 5e6 && size(name) < 7e6);
  const sample = async (table) => plain(await table.query().where("id % 997 = 0").toArray());
  const before = await sample(table);

  const mine = await ours();
  assert.equal((await mine.optimize(NOW)).compaction.fragmentsRemoved, 4);
  assert.deepEqual(await ids(await theirs()), range(0, 9505).toSpliced(2000, 1));
  assert.deepEqual(await sample(await theirs()), before);
  assert.equal(dataFiles(folder).filter((name) => large.includes(name)).length, 2);
  for (const name of dataFiles(folder)) assert.ok(size(name) < 16 << 20, name);
  assert.deepEqual((await mine.optimize()).compaction, NOTHING);
  await table.checkoutLatest();
  await table.delete("id = 9000");
  assert.equal(await table.countRows(), 9503);
});

test("rows that are small in a file and large in memory settle too", async () => {
  const root = tempDir();
  const length = 300_000;
  const child = arrow.makeData({ type: new arrow.Bool(), length, data: new Uint8Array(length / 8) });
  const type = new arrow.List(new arrow.Field("item", child.type, true));
  const lists = arrow.makeData({ type, length: 1, valueOffsets: Int32Array.of(0, length), child });
  const flags = arrow.tableToIPC(new arrow.Table({ flags: arrow.makeVector(lists) }));
  const mine = await (await connect(root)).createTable("t", flags);
  for (const _ of range(0, 4)) await mine.add(flags);
  assert.ok((await mine.optimize()).compaction.fragmentsAdded > 1);
  assert.deepEqual((await mine.optimize()).compaction, NOTHING);
});

for (const [name, options] of Object.entries({ "row addresses": {}, "stable row ids": STABLE })) {
  test(`with ${name}, what an index covers is left and told, and the index still answers`, async () => {
    const { table, theirs, ours } = await made([rows(0, 150), rows(150, 300)], options);
    await table.createIndex("id");
    await table.createIndex("vector", { config: lancedb.Index.ivfFlat({ numPartitions: 1 }) });
    await table.add(rows(300, 310));
    await table.add(rows(310, 320));
    await table.delete("id in (5, 6, 200, 305)");
    const before = await scan(table);

    const { compaction, left, retained } = await (await ours()).optimize(NOW);
    assert.equal(compaction.fragmentsRemoved, 2);
    assert.deepEqual(
      left.map(({ message, ...counts }) => counts),
      [{ reason: "index", fragments: 2, deletedRows: 3 }],
    );
    assert.match(left[0].message, /id_idx/);
    assert.deepEqual(reasons(retained), ["fragments", "index"]);
    const after = await theirs();
    assert.deepEqual(await scan(after), before);
    for (const _ of ["as it was left", "after LanceDB's optimize"]) {
      const query = after.query().where("id in (5, 7, 305, 315)");
      assert.match(await query.explainPlan(), /ScalarIndexQuery/);
      assert.deepEqual((await query.toArray()).map(({ id }) => id).sort(), [315, 7]);
      for (const id of [7, 315]) assert.equal((await after.search([id, 1]).limit(1).toArray())[0].id, id);
      await after.optimize();
    }
  });
}

const RIVALS = {
  append: (table) => table.add(rows(100, 103)),
  delete: (table) => table.delete("id in (3, 25)"),
  "delete of a fragment": (table) => table.delete("id < 10"),
  update: (table) => table.update({ where: "id = 12", values: { text: "changed" } }),
  merge: (table) =>
    table
      .mergeInsert("id")
      .whenMatchedUpdateAll()
      .whenNotMatchedInsertAll()
      .execute(rows(28, 33).map((row) => ({ ...row, text: "merged" }))),
  index: (table) => table.createIndex("id"),
  compaction: (table) => table.optimize(),
  "new column": (table) => table.addColumns([{ name: "twice", valueSql: "id * 2" }]),
  "dropped column": (table) => table.dropColumns(["meta"]),
  "renamed column": (table) => table.alterColumns([{ path: "text", rename: "body" }]),
  overwrite: (table) => table.add(rows(50, 52), { mode: "overwrite" }),
};

/** The file system, which lets `rival` go first at each of the next `times` commits. */
function outrun(rival, times = 1) {
  const files = fileSystem();
  let turn = 0;
  const put = async (key, ...rest) => {
    if (key.endsWith(".manifest") && turn < times) await rival(turn++);
    return files.put(key, ...rest);
  };
  const others = ["get", "head", "list", "delete"].map((method) => [method, files[method].bind(files)]);
  return { storage: () => ({ ...Object.fromEntries(others), put }) };
}

async function withDeletion(options) {
  const tables = await made(tens(3), options);
  await tables.table.delete("id = 11");
  return tables;
}

for (const [name, rival] of Object.entries(RIVALS)) {
  test(`LanceDB's ${name} and an optimize both hold, whichever commits first`, async () => {
    const alone = await withDeletion();
    await rival(alone.table);
    const expected = sorted(await scan(alone.table));
    const check = async ({ theirs }) => {
      const table = await theirs();
      assert.deepEqual(sorted(await scan(table)), expected);
      assert.equal(await table.countRows("id = 22"), name === "overwrite" ? 0 : 1);
    };

    const first = await withDeletion(STABLE);
    const { retained } = await (await first.ours(outrun(() => rival(first.table)))).optimize();
    await check(first);
    assert.equal(reasons(retained).includes("fragments"), name === "index");
    const swept = await (await first.ours()).optimize(NOW);
    assert.ok(!reasons(swept.retained).includes("files"), "the lost attempt's files are gone");

    // LanceDB's handle is still at the version before the optimize, and meets it as a conflict.
    const second = await withDeletion();
    await (await second.ours()).optimize();
    await rival(second.table).catch(async (error) => {
      assert.match(error.message, /Retryable commit conflict.*Rewrite/s);
      await rival(await second.theirs());
    });
    await check(second);
  });
}

test("fragments that a rival keeps changing are left and told", async () => {
  const { table, theirs, ours, folder } = await withDeletion();
  const busy = await ours(outrun((turn) => table.delete(`id = ${turn}`), 4));
  const { compaction, left } = await busy.optimize();
  assert.deepEqual(compaction, NOTHING);
  assert.deepEqual([reasons(left), left[0].deletedRows], [["busy"], 5]);
  assert.equal(dataFiles(folder).length, 3);
  assert.deepEqual(await ids(await theirs()), range(4, 30).toSpliced(7, 1));
});

test("steady appends neither starve it nor change the order", async () => {
  const { table, theirs, ours } = await made(tens(3));
  const busy = await ours(outrun((turn) => table.add(rows(30 + turn, 31 + turn)), 6));
  assert.equal((await busy.optimize()).compaction.fragmentsRemoved, 3);
  assert.deepEqual(await ids(await theirs()), range(0, 36));
});

test("a table with a column that lakepath cannot write is left, with the reason", async () => {
  const pair = new arrow.FixedSizeList(2, new arrow.Field("item", new arrow.Bool(), true));
  const schema = new arrow.Schema([
    new arrow.Field("id", new arrow.Int32()),
    new arrow.Field("pair", pair, true),
  ]);
  const part = (id) => lancedb.makeArrowTable([{ id, pair: [true, false] }], { schema });
  const { ours, folder } = await made([part(1), part(2)]);
  const before = readTree(folder);
  const { compaction, left } = await (await ours()).optimize();
  assert.deepEqual([compaction, reasons(left), left[0].fragments], [NOTHING, ["unsupported"], 2]);
  assert.match(left[0].message, /column "pair"/);
  assert.deepEqual(readTree(folder), before);
});

test("a clone is optimized in its own folder, and outlives its source's optimize", async () => {
  const { root, db, table, theirs, ours, folder } = await withDeletion();
  const expected = await scan(table);
  for (const name of ["copy", "idle"]) await db.cloneTable(name, folder);
  const before = readTree(folder);
  const { compaction, retained } = await (await (await connect(root)).openTable("copy")).optimize(NOW);
  assert.deepEqual([compaction.fragmentsRemoved, reasons(retained)], [3, ["source"]]);
  assert.deepEqual(readTree(folder), before);
  assert.deepEqual(reasons((await (await ours()).optimize(NOW)).retained), ["files"]);
  for (const name of ["t", "copy", "idle"]) assert.deepEqual(await scan(await theirs(name)), expected);
});

test("a cutoff spares the versions that were current after it", async () => {
  const { table, ours } = await made(tens(2));
  await new Promise((resolve) => setTimeout(resolve, 20));
  const cleanupOlderThan = new Date();
  await new Promise((resolve) => setTimeout(resolve, 20));
  await table.add(rows(20, 30));
  const mine = await ours();
  const versions = async () => (await mine.listVersions()).map(({ version }) => version);
  assert.equal((await mine.optimize({ cleanupOlderThan })).prune.oldVersionsRemoved, 1);
  assert.deepEqual(await versions(), [2, 3, 4]);
  await mine.add(rows(30, 40));
  await mine.optimize({ cleanupOlderThan: new Date() });
  assert.deepEqual(await versions(), [6]);
});

test("a checkout, a bad age and a remote table are refused before anything is written", async () => {
  const { ours, folder } = await made(tens(2));
  const before = readTree(folder);
  const mine = await ours();
  await assert.rejects(mine.optimize({ cleanupOlderThan: "soon" }), { code: "InvalidInput" });
  await mine.checkout(1);
  await assert.rejects(mine.optimize(), { code: "InvalidInput", message: /checkoutLatest/ });
  assert.deepEqual(readTree(folder), before);

  const fetch = async () => Response.json({ version: 1, schema: { fields: [] } });
  const options = { apiKey: "key", region: "here", hostOverride: "http://127.0.0.1:1", fetch };
  const remote = await (await connect("db://cloud", options)).openTable("t");
  await assert.rejects(remote.optimize(), { code: "NotSupported" });
});
