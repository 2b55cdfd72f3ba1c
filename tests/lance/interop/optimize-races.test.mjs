import assert from "node:assert/strict";
import { test } from "node:test";
import { fileSystem } from "lakepath/node";
import {
  dataFiles,
  ids,
  made,
  NOTHING,
  NOW,
  range,
  reasons,
  rows,
  STABLE,
  scan,
  sorted,
  tens,
  withDeletion,
} from "./fragments.mjs";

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
