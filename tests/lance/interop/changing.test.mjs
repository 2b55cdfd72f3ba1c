import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { LANCEDBS, needs, python, readTree, seeded, tempDir } from "../../support/index.mjs";
import { created, upsert } from "./changes.mjs";

const SEEDS = Number(process.env.SEEDS ?? 4);
const WORDS = ["apple", "birch", "cedar", "dune"];
const COLUMNS = ["doc", "part", "rank", "text", "vector", "tags"];
const comparable = (rows) =>
  rows
    .map((row) =>
      COLUMNS.map((name) => (row[name]?.[Symbol.iterator] ? [...row[name]] : (row[name] ?? null))),
    )
    .map((row) => JSON.stringify(row))
    .sort();

/** A random call: how to make it on either library's table, and what it does to the model. */
function randomCall(random, newRow) {
  const rank = random.int(10);
  const doc = `d${random.int(12)}`;
  const [filter, passes] = random.pick([
    [`rank = ${rank}`, (row) => row.rank === rank],
    [`doc = '${doc}'`, (row) => row.doc === doc],
    [`doc = '${doc}' AND rank > ${rank}`, (row) => row.doc === doc && row.rank > rank],
  ]);
  if (random.chance(0.25))
    return {
      make: async (table) => [0, 0, (await table.delete(filter)).numDeletedRows],
      apply: (rows) => ({
        rows: rows.filter((row) => !passes(row)),
        counts: [0, 0, rows.filter(passes).length],
      }),
    };

  const on = random.chance(0.85) ? ["doc", "part"] : ["part"];
  const keyOf = (row) => on.map((name) => row[name]).join();
  const given = random.chance(0.6) ? COLUMNS : ["part", "doc", "rank", random.pick(["text", "vector"])];
  const rows = Array.from({ length: 1 + random.int(on.length * 10) }, () =>
    newRow(random.int(12), random.int(40)),
  );
  const source = new Map(
    rows.map((row) => [keyOf(row), Object.fromEntries(given.map((name) => [name, row[name]]))]),
  );
  const [updates, inserts, deletes] = [...(1 + random.int(7)).toString(2).padStart(3, "0")].map(Number);
  return {
    async make(table) {
      let builder = table.mergeInsert(on);
      if (updates) builder = builder.whenMatchedUpdateAll();
      if (inserts) builder = builder.whenNotMatchedInsertAll();
      if (deletes) builder = builder.whenNotMatchedBySourceDelete({ where: filter });
      const result = await builder.execute([...source.values()]);
      return [result.numUpdatedRows, result.numInsertedRows, result.numDeletedRows];
    },
    apply(rows) {
      const kept = rows.filter((row) => source.has(keyOf(row)) || !(deletes && passes(row)));
      const matched = kept.filter((row) => updates && source.has(keyOf(row)));
      const keys = new Set(rows.map(keyOf));
      const added = [...source.values()].filter((row) => inserts && !keys.has(keyOf(row)));
      return {
        rows: [...kept.map((row) => (updates ? { ...row, ...source.get(keyOf(row)) } : row)), ...added],
        counts: [matched.length, added.length, rows.length - kept.length],
      };
    },
    // LanceDB's other merges have gaps of their own, which are not under test.
    suitsLanceDb: on.length === 2 && given === COLUMNS,
  };
}

async function checkIndices(theirs, model, random, name) {
  const rank = random.int(10);
  const word = random.pick(WORDS);
  const same = async (query, passes) =>
    assert.deepEqual(comparable(await query.limit(5000).toArray()), comparable(model.filter(passes)), name);
  await same(theirs.query().where(`rank = ${rank}`), (row) => row.rank === rank);
  await same(theirs.query().fullTextSearch(word), (row) => row.text?.includes(word));
  await same(theirs.vectorSearch([0, 0]).nprobes(2), (row) => row.vector);
}

for (let seed = 0; seed < SEEDS; seed++) {
  const settings = {
    newTableEnableStableRowIds: `${seed % 2 === 1}`,
    newTableDataStorageVersion: ["2.0", "2.1", "2.2"][seed % 3],
  };
  test(`lakepath and LanceDB take turns on an indexed table, seed ${seed}`, async () => {
    const random = seeded(seed);
    const newRow = (doc, part) => ({
      doc: `d${doc}`,
      part,
      rank: random.int(10),
      text: `${random.pick(WORDS)} ${random.pick(WORDS)}`,
      vector: [random.int(99), random.int(99)],
      tags: [random.text(2), ...(random.chance(0.5) ? ["more"] : [])],
    });
    let model = Array.from({ length: 300 }, (_, at) => newRow(at % 10, Math.floor(at / 10)));
    const { ours, theirs } = await created(model, settings);
    await theirs.createIndex("rank");
    await theirs.createIndex("text", { config: lancedb.Index.fts() });
    await theirs.createIndex("vector", { config: lancedb.Index.ivfFlat({ numPartitions: 2 }) });
    for (let step = 0; step < 10; step++) {
      const name = `step ${step}`;
      const { make, apply, suitsLanceDb = true } = randomCall(random, newRow);
      const { rows, counts } = apply(model);
      model = rows;
      assert.deepEqual(await make(suitsLanceDb && random.chance(0.5) ? theirs : ours), counts, name);
      await theirs.checkoutLatest();
      if (step === 5) await theirs.optimize();
      await ours.checkoutLatest();
      assert.deepEqual(comparable(await theirs.query().toArray()), comparable(model), name);
      assert.deepEqual(comparable(await ours.query().toArray()), comparable(model), name);
      await checkIndices(theirs, model, random, name);
    }

    // No fragment that an index covers is left.
    model = model.map((row) => ({ ...newRow(0, row.part), doc: row.doc }));
    await upsert(ours, ["doc", "part"]).execute(model);
    await theirs.checkoutLatest();
    await checkIndices(theirs, model, random, "all rows replaced");
    await theirs.optimize();
    await checkIndices(theirs, model, random, "indexed again");
  });
}

test("updated rows keep their stable id and the version that created them", async () => {
  const rows = Array.from({ length: 400 }, (_, id) => ({ id, value: 0 }));
  const { ours, theirs } = await created(rows, { newTableEnableStableRowIds: "true" });
  await theirs.delete("id % 3 = 0");
  await theirs.optimize();
  const lineage = async () => {
    await theirs.checkoutLatest();
    const query = theirs
      .query()
      .select(["id", "_rowid", "_row_created_at_version", "_row_last_updated_at_version"]);
    return new Map(
      (await query.toArray()).map((row) => [row.id, [...row].slice(1).map(([, value]) => Number(value))]),
    );
  };
  const expected = await lineage();
  let nextId = 400;
  for (const ids of [[398, 1, 500, 200], rows.slice(100).map(({ id }) => id), [500, 2, 399, 1]]) {
    const { version } = await upsert(ours, "id").execute(ids.map((id) => ({ id, value: 1 })));
    for (const id of ids)
      expected.set(id, [...(expected.get(id)?.slice(0, 2) ?? [nextId++, version]), version]);
    assert.deepEqual(await lineage(), expected);
  }
  const taken = await theirs.takeRowIds([expected.get(500)[0], expected.get(2)[0]]).toArray();
  assert.deepEqual(new Set(taken.map(({ id }) => id)), new Set([2, 500]));
  await theirs.optimize();
  assert.deepEqual(await lineage(), expected);
});

const CARRY_ON = `
import sys, lance
for location in sys.argv[1:]:
    dataset = lance.dataset(location)
    dataset.validate()
    dataset.update({"value": "value + 1"}, "id = 7")
    dataset.optimize.compact_files()
    dataset.validate()
    print(dataset.count_rows(), dataset.to_table(filter="id = 7")["value"].to_pylist())
`;

for (const release of LANCEDBS)
  test(`${release} finds our versions valid, and goes on writing`, await needs(release), async () => {
    const locations = [];
    for (const stable of ["false", "true"]) {
      const root = tempDir();
      const db = await connect(root, { storageOptions: { newTableEnableStableRowIds: stable } });
      const table = await db.createTable(
        "t",
        Array.from({ length: 7000 }, (_, id) => ({ id, value: 0 })),
      );
      await table.delete("id >= 1000");
      await upsert(table, "id").execute([7, 5, 9, 900, 8000].map((id) => ({ id, value: 1 })));
      await table.delete("id = 9");
      locations.push(join(root, "t.lance"));
    }
    const { stdout } = await python(release, ["-c", CARRY_ON, ...locations]);
    assert.equal(stdout, "1000 [2.0]\n".repeat(2));
  });

test("a clone keeps both kinds of deletion file in its own folder", async () => {
  const { root, theirs } = await created(Array.from({ length: 9000 }, (_, id) => ({ id, text: `${id}` })));
  await theirs.delete("id = 0");
  const db = await lancedb.connect(root);
  const clone = await db.cloneTable("copy", join(root, "t.lance"));
  const source = readTree(join(root, "t.lance"));
  const ours = await (await connect(root)).openTable("copy");
  await upsert(ours, "id").execute([{ id: 8999 }]);
  await ours.delete("id < 8998");
  const files = readdirSync(join(root, "copy.lance", "_deletions"));
  assert.deepEqual(files.map((name) => name.split(".")[1]).sort(), ["arrow", "bin"]);
  assert.deepEqual(readTree(join(root, "t.lance")), source);
  await clone.checkoutLatest();
  assert.deepEqual((await clone.query().toArray()).map(({ text }) => text).sort(), ["8998", "8999"]);
});

const RICH = `
import sys, decimal, lance, pyarrow as pa
root = sys.argv[2]
kept = pa.table({
    "id": [1, 2, 3],
    "note": ["a", "b", "c"],
    "kind": pa.array(["x", None, "y"]).dictionary_encode(),
    "price": [decimal.Decimal("1.50"), None, decimal.Decimal("-2.25")],
    "json": pa.array(['{"a":[1]}', None, "2"], pa.json_()),
    "map": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int32())),
    "items": [[{"a": None}], None, []],
})
if sys.argv[1] == "write":
    lance.write_dataset(kept, root + "/kept.lance", data_storage_version="2.2", max_rows_per_file=2)
    blob = pa.field("file", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    blobs = pa.table({"id": [1, 2], "file": [b"a", b"b"]}, pa.schema([pa.field("id", pa.int64()), blob]))
    lance.write_dataset(blobs, root + "/blobs.lance", data_storage_version="2.1")
else:
    before, after = (lance.dataset(root + "/kept.lance", version=n).to_table().to_pylist() for n in (1, 2))
    new = {name: None for name in kept.column_names} | {"id": 4}
    assert after == [row | {"note": "new"} for row in before + [new]], after
`;

test("columns of every type are kept, or the update is refused", await needs(LANCEDBS[0]), async () => {
  const root = tempDir();
  await python(LANCEDBS[0], ["-c", RICH, "write", root]);
  const db = await connect(root);
  await upsert(await db.openTable("kept"), "id").execute([4, 3, 2, 1].map((id) => ({ id, note: "new" })));
  await python(LANCEDBS[0], ["-c", RICH, "check", root]);

  const blobs = await db.openTable("blobs");
  await assert.rejects(upsert(blobs, "id").execute([{ id: 1 }]), { message: /"file"/ });
  assert.deepEqual(await blobs.delete("id = 2"), { version: 2, numDeletedRows: 1 });
});

test("the fields of a struct that the source lacks are kept, as by LanceDB", async () => {
  const old = (id) => ({ id, meta: { page: id, tags: [`t${id}`], file: { name: `f${id}`, size: id } } });
  const stored = async (table) => {
    await table.checkoutLatest();
    return JSON.parse(JSON.stringify(await table.query().toArray())).sort(
      (left, right) => left.id - right.id,
    );
  };
  for (const meta of [{ page: 7 }, { file: { size: 7 } }]) {
    const [mine, judge] = [await created([1, 2, 3].map(old)), await created([1, 2, 3].map(old))];
    const source = [3, 1].map((id) => ({ id, meta }));
    await upsert(mine.ours, "id").execute(source);
    await upsert(judge.theirs, "id").execute(source);
    assert.deepEqual(await stored(mine.theirs), await stored(judge.theirs));
  }

  const { ours, theirs } = await created([1, 2].map(old));
  await upsert(ours, "id").execute([
    { id: 4, meta: { tags: ["new"] } },
    { id: 2, meta: { tags: null } },
    { id: 1, meta: null },
  ]);
  assert.deepEqual(await stored(theirs), [
    { id: 1, meta: null },
    { id: 2, meta: { ...old(2).meta, tags: null } },
    { id: 4, meta: { page: null, tags: ["new"], file: null } },
  ]);
});
