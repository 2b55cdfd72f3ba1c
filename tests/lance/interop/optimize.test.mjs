import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import * as lancedb from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { LANCEDBS, needs, python, readTree, tempDir } from "../../support/index.mjs";
import {
  dataFiles,
  ids,
  made,
  NOTHING,
  NOW,
  plain,
  range,
  reasons,
  rows,
  STABLE,
  scan,
  sorted,
  tens,
  withDeletion,
} from "./fragments.mjs";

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

test(
  "every type keeps its values, and a dictionary that would overflow is split",
  await needs(LANCEDBS[0]),
  async () => {
    const root = tempDir();
    const script = fileURLToPath(new URL("optimize_types.py", import.meta.url));
    const run = async (task) => JSON.parse((await python(LANCEDBS[0], [script, task, root])).stdout);
    const before = await run("write");
    const db = await connect(root);
    for (const name of ["v0", "v1", "v2"]) {
      const table = await db.openTable(name);
      const { compaction, left } = await table.optimize(NOW);
      assert.deepEqual([compaction.fragmentsRemoved, left], [3, []]);
      assert.deepEqual((await table.optimize()).compaction, NOTHING);
    }
    assert.equal(before["2.2"].length, 294);
    assert.deepEqual(await run("read"), before);
  },
);

test("a short age spares the version that the optimize itself replaces", async () => {
  const mine = await (await made(tens(2))).ours();
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await mine.optimize({ cleanupOlderThan: "1s" });
  const versions = (await mine.listVersions()).map(({ version }) => version);
  assert.deepEqual(versions, [2, 3]);
});
