import assert from "node:assert/strict";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { created, upsert } from "./changes.mjs";

const pairs = async (table) => {
  await table.checkoutLatest();
  return (await table.query().toArray()).map(({ id, value }) => `${id}=${value}`).sort();
};
const FOUR = [0, 1, 2, 3].map((id) => ({ id, value: 0 }));
const CALLS = {
  "delete one row": (table) => table.delete("id = 1"),
  "delete another row": (table) => table.delete("id = 2"),
  "delete all rows": (table) => table.delete("id < 9"),
  "upsert one row": (table, value) => upsert(table, "id").execute([{ id: 1, value }]),
  "upsert two rows": (table, value) => upsert(table, "id").execute([1, 3].map((id) => ({ id, value }))),
};

test("a LanceDB writer that has not seen our version ends as if it had", async () => {
  for (const [first, ourCall] of Object.entries(CALLS))
    for (const [second, theirCall] of Object.entries(CALLS)) {
      const [raced, calm] = [await created(FOUR), await created(FOUR)];
      await ourCall(raced.ours, 1);
      await theirCall(raced.theirs, 2);
      await ourCall(calm.theirs, 1);
      await theirCall(calm.theirs, 2);
      assert.deepEqual(await pairs(raced.theirs), await pairs(calm.theirs), `${first}, then ${second}`);
    }
});

test("with a primary key, LanceDB does not insert a key again that we have just inserted", async () => {
  const { ours, theirs } = await created([{ id: "a", value: 0 }]);
  await theirs.alterColumns([{ path: "id", nullable: false }]);
  await theirs.setUnenforcedPrimaryKey("id");
  await upsert(ours, "id").execute([{ id: "b", value: 1 }]);
  await upsert(theirs, "id").execute([{ id: "b", value: 2 }]);
  assert.deepEqual(await pairs(theirs), ["a=0", "b=2"]);
});

test("writers of both kinds race, beside LanceDB's compaction", async () => {
  const rows = Array.from({ length: 41 }, (_, id) => ({ id, value: 0 }));
  const { root, theirs } = await created(rows);
  const writers = [lancedb, { connect }, lancedb, { connect }].map(async (library, writer) => {
    const table = await (await library.connect(root)).openTable("t");
    for (let id = writer * 10; id < writer * 10 + 10; id += 2) {
      await table.delete(`id = ${id}`);
      await upsert(table, "id").execute([id + 1, id + 101, 40].map((id) => ({ id, value: 1 })));
    }
  });
  const lostRace = (error) => assert.match(error.message, /conflict/i);
  const compact = async () => {
    for (let round = 0; round < 4; round++) await theirs.optimize().catch(lostRace);
  };
  await Promise.all([...writers, compact()]);
  const odd = rows.filter(({ id }) => id % 2).flatMap(({ id }) => [id, id + 100]);
  assert.deepEqual(await pairs(theirs), [...odd, 40].map((id) => `${id}=1`).sort());
});
