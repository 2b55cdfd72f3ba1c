// Random filters on random tables choose the rows that real LanceDB chooses. SEEDS=500 tries more.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as lancedbForNode from "@lancedb/lancedb";
import { connect } from "lakepath";
import { seeded, tempDir } from "../../support/index.mjs";
import { randomFilter, randomTable } from "./random-filters.mjs";

const FIRST_SEED = Number(process.env.SEED ?? 0);
const SEEDS = Number(process.env.SEEDS ?? 3);
const FILTERS = 200;

/** The table `t` in both, as LanceDB wrote it. */
async function tables(rows) {
  const root = tempDir();
  const theirs = await (await lancedbForNode.connect(root)).createTable("t", rows);
  return { theirs, ours: await (await connect(root)).openTable("t") };
}

const ids = async (query) => (await query.select(["id"]).toArray()).map(({ id }) => id);

for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
  test(`filters agree with LanceDB, seed ${seed}`, async () => {
    const random = seeded(seed);
    const { theirs, ours } = await tables(randomTable(random));
    const differences = [];
    const refusals = [];
    for (let count = 0; count < FILTERS; count++) {
      const { sql, text, parameters } = randomFilter(random);
      const found = await ids(ours.query().where(text, parameters)).catch((error) => error);
      if (found instanceof Error) {
        assert.match(found.message, /^in the filter, at character \d+: /, sql);
        refusals.push(`${sql}: ${found.message}`);
        continue;
      }
      const expected = await ids(theirs.query().where(sql)).catch((error) => error.message);
      if (String(found) !== String(expected)) differences.push(`${sql}\n ours ${found}\n theirs ${expected}`);
      assert.equal(await ours.countRows(sql), found.length, sql);
    }
    assert.equal(differences.join("\n"), "");
    assert.ok(refusals.length < FILTERS / 5, refusals.join("\n"));
  });
}

test("delete erases the rows that LanceDB's erases", async () => {
  const rows = [0.1, 0.5, null].map((score, id) => ({ id, vector: [score ?? 0], name: score && `n${id}` }));
  for (const filter of ["name != 'n0'", "NOT \"name\" IN ('n1')", "ID >= 1 -- AND false"]) {
    const [one, other] = [await tables(rows), await tables(rows)];
    await one.ours.delete(filter);
    await other.theirs.delete(filter);
    assert.deepEqual(await ids(one.ours.query()), await ids(other.theirs.query()), filter);
  }
});

test("a parameter keeps every digit of a number", async () => {
  const random = seeded(1);
  const rows = Array.from({ length: 300 }, (_, id) => ({ id, x: (random.float() / 3) * 10 ** (id % 40) }));
  const { ours } = await tables(rows);
  assert.equal(await ours.countRows("x IN ?", [rows.map(({ x }) => x)]), rows.length);
});

test("a parameter that is no value is refused", async () => {
  const { ours } = await tables([{ id: 1 }]);
  for (const value of [undefined, Number.NaN, {}, new Date(Number.NaN), [[1]], 2n ** 64n, "1"])
    await assert.rejects(ours.delete("id != ?", [value]), { code: "InvalidInput" });
  assert.equal(await ours.countRows(), 1);
});

test("a date's milliseconds are not compared with whole seconds", async () => {
  const { ours } = await tables(randomTable(seeded(10)));
  await assert.rejects(ours.countRows("day64 IN (timestamp(0) '2026-01-01')"), /write date/);
});

test("LanceDB still has the fault for which some lists are refused", async () => {
  const { theirs, ours } = await tables([{ id: 1 }, { id: null }]);
  const filter = "id NOT IN (1) OR id NOT IN (2)";
  assert.equal(await theirs.countRows(filter), 2);
  await assert.rejects(ours.countRows(filter), { code: "Unsupported" });
});
