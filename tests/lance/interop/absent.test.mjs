import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { LANCEDBS, lancedbJudge, needs, seeded, tempDir } from "../../support/index.mjs";

const field = (name, type) => new arrow.Field(name, type, true);
const floats = (size) => new arrow.FixedSizeList(size, field("item", new arrow.Float32()));
const SCHEMA = new arrow.Schema([
  field("id", new arrow.Int32()),
  field("vector", floats(512)),
  field("small", floats(4)),
  field("price", new arrow.Float64()),
  field("done", new arrow.Bool()),
  field("text", new arrow.Utf8()),
  field("tags", new arrow.List(field("item", new arrow.Utf8()))),
  field("meta", new arrow.Struct([field("page", new arrow.Int64()), field("look", floats(128))])),
]);
const vector = (id, size = 512) => new Float32Array(size).fill(id + 1);
const whole = (id) => ({
  id,
  vector: vector(id),
  small: vector(id, 4),
  price: id,
  done: true,
  text: "x",
  tags: ["x"],
  meta: { page: id, look: vector(id, 128) },
});

/** Three writes: rows with no values, runs of every length, and no values again. */
function writes() {
  const random = seeded(26);
  let id = 0;
  const run = (length, isWhole) =>
    Array.from({ length }, () => (isWhole ? whole(id++) : { id: id++, meta: {} }));
  const first = run(300, false);
  const mixed = [1, 7, 8, 9, 40, 2500, 1, 2].flatMap((gap) => [
    ...run(gap, false),
    ...run(1 + Math.floor(random.float() * 90), true),
  ]);
  return [first, [...mixed, ...run(50, false)], run(3, false)];
}

for (const release of LANCEDBS) {
  describe(`${release} on rows that leave columns out`, await needs(release), () => {
    const lancedb = lancedbJudge(release, "absent.py");

    test("its Arrow streams and files can be added a piece at a time", async () => {
      const root = tempDir();
      const table = await (await connect(root)).createEmptyTable("t", { id: "int32", text: "string" });
      const expected = Array.from({ length: 20 }, (_, id) => ({ id, text: `word ${id}` }));
      for (const [kind, compression] of [
        ["stream", null],
        ["file", null],
        ["file", "zstd"],
      ]) {
        const path = join(root, "rows.arrow");
        await lancedb("write_ipc", path, kind, compression);
        async function* twice() {
          for (const highWaterMark of [100, 1500]) yield* createReadStream(path, { highWaterMark });
        }
        await table.add(twice(), { mode: "overwrite" });
        assert.deepEqual(await table.query().toArray(), [...expected, ...expected]);
        await assert.rejects(table.add(createReadStream(path, { end: 1999 })), /cut short/);
      }
    });

    for (const dataStorageVersion of ["2.0", "2.1", "2.2"]) {
      test(`reads, searches, indexes and compacts format ${dataStorageVersion}`, async () => {
        const root = tempDir();
        const [first, ...later] = writes();
        const db = await connect(root);
        const table = await db.createTable("t", first, { schema: SCHEMA, dataStorageVersion });
        for (const rows of later) await table.add(rows);
        const rows = [first, ...later].flat();
        const ids = rows.filter((row) => row.vector).map(({ id }) => id);
        const names = ["vector", "small", "price", "done", "text", "tags", "meta.page", "meta.look"];
        const expected = {
          id: rows.map(({ id }) => id),
          ...Object.fromEntries(names.map((name) => [name, ids])),
        };
        const numbers = rows.map((row) => row.vector?.[0] ?? null);
        const wanted = ids.at(-5);
        const check = async () => {
          assert.deepEqual(await lancedb("present", root), expected);
          assert.equal(await lancedb("closest", root, [...vector(wanted)]), wanted);
          await table.checkoutLatest();
          const read = (await table.query().toArray()).sort((one, other) => one.id - other.id);
          assert.deepEqual(
            read.map((row) => row.vector?.get(0) ?? null),
            numbers,
          );
          assert.deepEqual(
            read.map((row) => row.meta.look?.get(127) ?? null),
            numbers,
          );
          assert.deepEqual(
            read.map((row) => row.small?.get(3) ?? null),
            numbers,
          );
          const [found] = await table
            .search(vector(wanted))
            .column("vector")
            .distanceType("l2")
            .limit(1)
            .toArray();
          assert.equal(found.id, wanted);
        };
        await check();
        const some = expected.id.filter((id) => id % 7 === 0);
        assert.deepEqual(
          await lancedb("first_numbers", root, some),
          some.map((id) => numbers[id]),
        );
        await table.optimize();
        await check();
        await lancedb("index_vectors", root);
        await check();
        await lancedb("optimise", root);
        await check();
      });
    }
  });
}
