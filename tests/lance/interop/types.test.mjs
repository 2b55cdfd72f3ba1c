// Dictionaries, decimals, JSON, maps and times from every kind of input, read back by real LanceDB.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as arrow from "apache-arrow";
import { connect, typeName } from "lakepath";
import { LANCEDBS, lancedbJudge, needs, tempDir, tempFile } from "../../support/index.mjs";

const FORMATS = ["2.0", "2.1", "2.2"];
const FILTERS = [
  "CAST(kind AS STRING) = 'grün'",
  "kind IS NULL",
  "price < CAST('0.01' AS DECIMAL(10, 2))",
  "json_get_int(doc, 'n') = 1",
];

async function database(format) {
  const root = tempDir();
  const storageOptions = format ? { new_table_data_storage_version: format } : {};
  return { root, db: await connect(root, { storageOptions }) };
}

for (const release of LANCEDBS) {
  describe(`types read by ${release}`, await needs(release), () => {
    const lancedb = lancedbJudge(release, "lance_types.py");

    async function sample(format, count) {
      const folder = tempDir();
      await lancedb("write_sample", folder, Number(process.env.SEED ?? 1), count, format === "2.2");
      const path = join(folder, "rows.arrow");
      return { path, stream: readFileSync(path), lines: readFileSync(join(folder, "rows.jsonl")) };
    }

    for (const format of FORMATS) {
      test(`LanceDB filters, extends and compacts a new format ${format} table`, async () => {
        const { path, stream } = await sample(format, 2500);
        const { root, db } = await database(format);
        await db.createTable("t", stream, { schema: stream });
        assert.deepEqual(await lancedb("differences", root, path, 1), []);
        const theirs = tempDir();
        await lancedb("create_from", theirs, path, { data_storage_version: format });
        // LanceDB 0.30 compares no dictionary with a literal.
        const filters = release === LANCEDBS[0] ? [...FILTERS, "kind = 'grün'", "level > 200"] : FILTERS;
        const expected = await lancedb("matching", theirs, filters);
        assert.ok(expected.every((ids) => ids.length > 0));
        assert.deepEqual(await lancedb("matching", root, filters), expected);
        await lancedb("add_stream", root, path);
        await lancedb("optimise", root);
        assert.deepEqual(await lancedb("differences", root, path, 2), []);
      });

      test(`every kind of input is added to LanceDB's format ${format} table`, async () => {
        const { path, stream, lines } = await sample(format, 60);
        const { root, db } = await database();
        await lancedb("create_from", root, path, { data_storage_version: format });
        const table = await db.openTable("t");
        const columns = arrow.tableFromIPC(stream);
        const objects = lines
          .toString()
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line));
        for (const rows of [stream, lines, objects, columns.slice(0, 13), columns.slice(13)])
          await table.add(rows);
        assert.deepEqual(await lancedb("differences", root, path, 5), []);
        await lancedb("optimise", root);
        assert.deepEqual(await lancedb("differences", root, path, 5), []);
      });

      test(`a row that leaves out every such column is null in a format ${format} table`, async () => {
        const { stream } = await sample(format, 1);
        const { root, db } = await database(format);
        await db.createTable("t", [{ id: 1 }], { schema: arrow.tableFromIPC(stream).schema });
        const { id, ...others } = await lancedb("columns_of", root);
        assert.deepEqual([id, ...new Set(Object.values(others))], ["[1]", "[None]"]);
      });

      test(`a query of LanceDB's format ${format} table gives the Arrow data that LanceDB's gives`, async () => {
        const { path } = await sample(format, 200);
        const { root, db } = await database();
        await lancedb("create_from", root, path, { data_storage_version: format, max_rows_per_file: 70 });
        const stream = await (await db.openTable("t")).query().toIPC();
        assert.deepEqual(await lancedb("query_differences", root, tempFile("found.arrow", stream)), []);
        const [found, given] = [stream, readFileSync(path)].map((bytes) => arrow.tableFromIPC(bytes));
        for (const name of [
          "kind",
          "level",
          "kinds",
          "price",
          "doc",
          ...(format === "2.2" ? ["counts"] : []),
        ])
          assert.deepEqual(
            [...found.getChild(name)].map(String),
            [...given.getChild(name)].map(String),
            name,
          );
      });
    }

    test("JSON may lie in a struct or a list", {
      skip: release !== LANCEDBS[0] && "it gives such JSON as bytes",
    }, async () => {
      const { root, db } = await database();
      const schema = { meta: "struct<doc: json>", docs: "list<json>" };
      await db.createTable("t", [{ meta: { doc: [true] }, docs: [{}, null, 1] }, {}], { schema });
      assert.deepEqual(await lancedb("columns_of", root), {
        meta: "[{'doc': '[true]'}, None]",
        docs: "[['{}', None, '1'], None]",
      });
    });

    test("JavaScript values and JSON numbers are stored exactly", async () => {
      const { root, db } = await database();
      const schema = { price: "decimal(30, 2)", doc: "json", sizes: "map<int64, utf8>" };
      const table = await db.createEmptyTable("t", schema);
      await table.add([
        { price: 19.99, doc: { b: [1, 2.5], a: new Map([["k", 2n ** 63n]]) }, sizes: new Map([[1n, "s"]]) },
        { price: 5n, doc: "null", sizes: { 2: null } },
        { price: "-1.5e3", doc: null, sizes: [{ key: 3, value: "l" }] },
      ]);
      await table.add(Buffer.from('{"price": 1234567890123456789.01, "doc": {"x": 1.0}, "sizes": {}}'));
      assert.deepEqual(await lancedb("columns_of", root), {
        price: "[Decimal('19.99'), Decimal('5.00'), Decimal('-1500.00'), Decimal('1234567890123456789.01')]",
        doc: `['{"a":{"k":9223372036854775808},"b":[1,2.5]}', 'null', None, '{"x":1.0}']`,
        sizes: "[[(1, 's')], [(2, None)], [(3, 'l')], []]",
      });
    });
  });
}

test("a type's name in one line declares the same type", async () => {
  const { db } = await database();
  const names = [
    "decimal128(10, 2)",
    "decimal256(76, 0)",
    "json",
    "time64[us]",
    "duration[s]",
    "fixed_size_binary[16]",
    "dictionary<values: utf8, indices: int8>",
    "map<entries: struct<key: utf8, value: list<decimal128(3, 1)>>>",
  ];
  const schema = await (await db.createEmptyTable("named", { ...names })).schema();
  assert.deepEqual(
    schema.fields.map(({ type }) => typeName(type)),
    names,
  );
  assert.deepEqual(await (await db.createEmptyTable("copy", schema)).schema(), schema);
});

test("a value that would change is refused with its column and row", async () => {
  const { db } = await database();
  const cases = [
    ["decimal(4, 2)", 0.1 + 0.2, /more decimal places than decimal128\(4, 2\)/],
    ["decimal(4, 2)", 100, /out of range/],
    ["decimal(4, 2)", "1e2000000000", /out of range/],
    ["decimal(4, 2)", "1,5", /only a number such as/],
    ["decimal(4, 2)", Number.NaN, /only a number such as/],
    ["decimal(38, 0)", 2 ** 60, /not exact/],
    ["json", "plain words", /must be JSON text; at its line 1, column 1/],
    ["json", "{} {}", /must be JSON text/],
    ["json", '{"a": 1, "a": 2}', /one key twice/],
    ["json", "123456789012345678901234567890", /would lose digits/],
    ["json", "[".repeat(100_000), /nested more than 256 deep/],
    ["json", { a: [Number.NaN] }, /cannot hold NaN/],
    ["json", { a: new Date() }, /cannot hold a date/],
    ["json", new Map([[1, 2]]), /key that is not a string/],
    ["map<utf8, int8>", [[null, 1]], /not nullable/],
    ["map<utf8, int8>", [["a", 1, 2]], /a key and a value/],
    ["map<int8, int8>", { a: 1 }, /expected int8, found a string/],
    ["time32[s]", "12:00:00.5", /more precise/],
    ["time32[s]", "12:00:00+02:00", /without a zone/],
    ["time32[s]", 86_400, /out of range/],
    ["fixed_size_binary[2]", Uint8Array.of(1), /another length/],
  ];
  for (const [type, value, message] of cases) {
    const created = db.createTable("t", [{ c: null }, { c: value }], { schema: { c: type } });
    await assert.rejects(created, { code: "Schema", message });
    await assert.rejects(created, { message: /column "c[^"]*", row 2: / });
  }
  await assert.rejects(db.createTable("t", [{ c: new Map() }]), /a Map needs a schema/);
  assert.deepEqual(await db.tableNames(), []);
});

test("what a file format cannot hold is refused", async () => {
  const numbers = (count) => Array.from({ length: count }, (_, c) => ({ c }));
  const small = { schema: { c: "dictionary<int64, int8>" } };
  for (const format of FORMATS) {
    const { db } = await database(format);
    await db.createTable("full", numbers(128), small);
    await assert.rejects(db.createTable("t", numbers(129), small), /more distinct values than the 128/);
    if (format === "2.0")
      await assert.rejects(db.createTable("t", [...numbers(128), {}], small), /distinct values/);
    else {
      const gaps = [{ c: [["a"], ...Array(3000).fill([])] }];
      const schema = { c: "list<list<dictionary<utf8>>>" };
      await assert.rejects(db.createTable("t", gaps, { schema }), /too many empty or null lists/);
    }
    if (format !== "2.2")
      await assert.rejects(db.createEmptyTable("t", { c: "map<utf8, utf8>" }), /is a map.*use format 2\.2/);
  }
});
