// Lists and structs from every kind of input, read back by real LanceDB.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as lancedbForNode from "@lancedb/lancedb";
import { tableFromIPC } from "apache-arrow";
import { connect, typeName } from "lakepath";
import { LANCEDBS, lancedbJudge, needs, seeded, tempDir } from "../../support/index.mjs";

const SEEDS = Number(process.env.SEEDS ?? 12);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const SCALARS = {
  bool: (random) => random.chance(0.5),
  int8: (random) => random.int(256) - 128,
  int64: (random) => random.int(2 ** 40) - 2 ** 39,
  float64: (random) => random.int(1000) / 8,
  utf8: (random) => random.text(random.int(6), "aé😀"),
  large_utf8: (random) => random.text(random.chance(0.02) ? 300 : 2),
};

function randomType(random, depth) {
  const field = (name) => ({ name, type: randomType(random, depth - 1), nullable: random.chance(0.8) });
  const kind = depth > 0 ? random.pick(["list", "list", "struct", "struct", "scalar"]) : "scalar";
  if (kind === "list") return { type: "list", fields: [field("item")] };
  if (kind === "struct") return { type: "struct", fields: times(1 + random.int(3), (n) => field(`f${n}`)) };
  if (random.chance(0.8)) return { type: random.pick(Object.keys(SCALARS)) };
  const item = { name: "item", type: { type: random.pick(["float32", "int8"]) }, nullable: true };
  return { type: "fixed_size_list", length: random.pick([1, 3, 70]), fields: [item] };
}

/** `gaps` is the share of values that are null or empty. */
function randomValue(random, { type, nullable }, gaps, nullStructs) {
  if (nullable && random.chance(gaps) && (nullStructs || type.type !== "struct")) return null;
  const inner = (field) => randomValue(random, field, gaps, nullStructs);
  if (type.length) return times(type.length, () => random.int(100));
  if (type.type === "list")
    return times(random.chance(gaps) ? 0 : 1 + random.int(3), () => inner(type.fields[0]));
  if (type.type === "struct")
    return Object.fromEntries(type.fields.map((field) => [field.name, inner(field)]));
  return SCALARS[type.type](random);
}

for (const release of LANCEDBS) {
  describe(`nested rows read by ${release}`, await needs(release), () => {
    const lancedb = lancedbJudge(release);

    /** Past format 2.0, Lance 4 fails on some nestings in its own files too. */
    const compacts = (format) => release === LANCEDBS[0] || format === "2.0";

    async function roundTrip(format, fields, rows, name) {
      const [root, stream] = [tempDir(), join(tempDir(), "rows.arrow")];
      await lancedb("write_stream", stream, fields, rows);
      const db = await connect(root, { storageOptions: { new_table_data_storage_version: format } });
      const table = await db.createTable("t", readFileSync(stream));
      const [arrow, cut] = [tableFromIPC(readFileSync(stream)), Math.min(13, rows.length)];
      await table.add(rows);
      await table.add(Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n")));
      await table.add(arrow.slice(0, cut));
      await table.add(arrow.slice(cut));
      const columns = `${name}: ${fields.map(({ type }) => typeName(type)).join("; ")}`;
      assert.deepEqual(await lancedb("differences", root, stream, 4), [], columns);
      if (!compacts(format)) return;
      await lancedb("optimise", root);
      assert.deepEqual(await lancedb("differences", root, stream, 4), [], columns);
    }

    for (const format of ["2.0", "2.1", "2.2"]) {
      test(`random values come back equal from format ${format}`, async () => {
        for (let seed = 0; seed < SEEDS; seed++) {
          const random = seeded(seed);
          const fields = times(4, (n) => ({
            name: `c${n}`,
            type: randomType(random, compacts(format) ? 1 + n : 1),
            nullable: true,
          }));
          const [count, gaps] = [random.pick([1, 20, 700]), random.pick([0, 0.2, 0.5, 1])];
          const row = { type: { type: "struct", fields } };
          const rows = times(count, () => randomValue(random, row, gaps, format !== "2.0"));
          await roundTrip(format, fields, rows, `seed ${seed}`);
        }
      });

      test(`a long list, and long runs of empty ones, come back from format ${format}`, async () => {
        const list = (type) => ({ type: "list", fields: [{ name: "item", type: { type }, nullable: true }] });
        const fields = ["bool", "int8"].map((name) => ({ name, type: list(name), nullable: true }));
        const rows = times(20_000, (n) => ({ bool: n % 2 ? [] : null, int8: [] }));
        rows[19_000] = { bool: times(70_000, (n) => n % 3 === 0), int8: times(70_000, (n) => n % 100) };
        await roundTrip(format, fields, rows, "long");
      });

      test(`rows go into LanceDB's own nested table of format ${format}, which it then extends`, async () => {
        const root = tempDir();
        const row = (id) => ({
          id,
          meta: { source: `s${id}`, pages: [id] },
          tags: ["a"],
          parts: [{ n: id }],
        });
        await lancedb("create", root, [row(0)], { new_table_data_storage_version: format });
        await (await (await connect(root)).openTable("t")).add([row(1)]);
        await lancedb("add", root, [row(2)]);
        const { meta, parts } = await lancedb("contents", root);
        assert.equal(parts[1], "[[{'n': 0}], [{'n': 1}], [{'n': 2}]]");
        assert.match(meta[1], /'s1'.*'s2'/);
      });
    }
  });
}

test("format 2.0 cannot store a null struct, so that is refused before anything is declared", async () => {
  const db = await connect("memory://", { manifestEnabled: true });
  const rows = [{ parts: [{ n: 1 }, { n: 2 }] }, { parts: [{ n: 3 }, null] }];
  await assert.rejects(db.createTable("t", rows, { dataStorageVersion: "2.0" }), {
    code: "Schema",
    message: /column "parts\[\]", row 2: the struct is null or missing, which file format 2.0/,
  });
  assert.deepEqual(await db.tableNames(), []);
});

test("objects get the types that LanceDB for Node gives them, and its rows can be added again", async () => {
  const rows = [
    {
      metadata: { source: "a.pdf", page: 4, part: { id: 1n, embedding: [1, 2] } },
      tags: ["a"],
      scores: [0.5],
      grid: [[true]],
      packed: Int32Array.of(1, 2),
      vector: [1, 2, 3],
    },
  ];
  const root = tempDir();
  const theirs = await lancedbForNode.connect(root);
  const ours = await (await connect(root)).createTable("ours", rows);
  const original = await theirs.createTable("theirs", rows);
  await ours.add(await original.query().toArray());
  const copy = await theirs.openTable("ours");
  assert.equal(String(await copy.schema()), String(await original.schema()));
  const [first, second] = (await copy.query().toArray()).map(String);
  assert.deepEqual(
    [first, second],
    times(2, () => first),
  );
  assert.equal(first, String((await original.query().toArray())[0]));
});
