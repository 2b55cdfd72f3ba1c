// What toArray makes of each type that LanceDB wrote, and that those values go back in without loss.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { seeded, tempDir } from "../../support/index.mjs";

const field = (name, type, nullable = true) => new arrow.Field(name, type, nullable);
const made = (type, ...values) => arrow.vectorFromArray([...values, null], type);
/** Two values as they are stored, and a null. */
const raw = (type, data) =>
  arrow.makeVector(arrow.makeData({ type, length: 3, nullCount: 1, nullBitmap: Uint8Array.of(3), data }));
const longs = (type, one, other) => raw(type, BigInt64Array.of(one, other, 0n));
const mapOf = (key, value) =>
  new arrow.Map_(
    field("entries", new arrow.Struct([field("key", key, false), field("value", value)]), false),
  );
/** apache-arrow's builder leaves out the items of a last vector that is null. */
function vectors(item, one, other) {
  const type = new arrow.FixedSizeList(2, field("item", item));
  const [child] = arrow.vectorFromArray([...one, ...other, 0, 0], item).data;
  const data = arrow.makeData({ type, length: 3, nullCount: 1, nullBitmap: Uint8Array.of(3), child });
  return [arrow.makeVector(data), [one, other]];
}
const iso = (date) => date.toISOString();
const same = (type, ...values) => [made(type, ...values), values];

/** A column, the values expected of it, and how to make those comparable. */
const COLUMNS = {
  bool: same(new arrow.Bool(), true, false),
  int8: same(new arrow.Int8(), -128, 127),
  uint32: same(new arrow.Uint32(), 0, 2 ** 32 - 1),
  int64: same(new arrow.Int64(), -(2n ** 63n), 2n ** 53n + 1n),
  uint64: same(new arrow.Uint64(), 0n, 2n ** 64n - 1n),
  half: [raw(new arrow.Float16(), Uint16Array.of(0xfbff, 1, 0)), [-65504, 2 ** -24]],
  float: same(new arrow.Float32(), Math.fround(0.1), -Infinity),
  double: same(new arrow.Float64(), -0, Number.NaN),
  text: [arrow.vectorFromArray(["\ufeffa😀", "é漢", null], new arrow.Utf8()), ["\ufeffa😀", "é漢"]],
  large: same(new arrow.LargeUtf8(), "", "plain"),
  bytes: same(new arrow.Binary(), Uint8Array.of(0, 255), Uint8Array.of()),
  fixed: same(new arrow.FixedSizeBinary(2), Uint8Array.of(0, 255), Uint8Array.of(1, 2)),
  day: [
    raw(new arrow.DateDay(), Int32Array.of(-1, 20000, 0)),
    ["1969-12-31T00:00:00.000Z", "2024-10-04T00:00:00.000Z"],
    iso,
  ],
  seconds: [longs(new arrow.TimestampSecond(), -1n, 5n), [new Date(-1000), new Date(5000)]],
  micros: [
    longs(new arrow.TimestampMicrosecond("UTC"), -1n, 1_700_000_000_123_456n),
    ["1969-12-31T23:59:59.999999Z", "2023-11-14T22:13:20.123456Z"],
    iso,
  ],
  nanos: [
    longs(new arrow.TimestampNanosecond(), 1_700_000_000_000_000_001n, 0n),
    ["2023-11-14T22:13:20.000000001Z", "1970-01-01T00:00:00.000Z"],
    iso,
  ],
  time: [longs(new arrow.TimeMicrosecond(), 1n, 86_399_999_999n), [1n, 86_399_999_999n]],
  span: [longs(new arrow.DurationMillisecond(), -1n, 7n), [-1n, 7n]],
  decimal: [
    raw(new arrow.Decimal(2, 38, 128), new Uint32Array(BigInt64Array.of(-5n, -1n, 0n, 1n, 0n, 0n).buffer)),
    ["-0.05", "184467440737095516.16"],
  ],
  vector: [...vectors(new arrow.Float32(), [0.5, -2], [Math.fround(0.1), 3]), (vector) => [...vector]],
  halves: [...vectors(new arrow.Float16(), [0.5, -2], [1, 3]), (vector) => [...vector]],
  doubles: vectors(new arrow.Float64(), [0.1, -2], [1, 3]),
  codes: vectors(new arrow.Uint8(), [1, 255], [0, 3]),
  list: same(new arrow.List(field("item", new arrow.Int64())), [1n, null], []),
  struct: same(
    new arrow.Struct([
      field("a", new arrow.Utf8()),
      field("b", new arrow.List(field("item", new arrow.Int32()))),
    ]),
    { a: "x", b: [1] },
    { a: null, b: null },
  ),
  map: same(mapOf(new arrow.Int32(), new arrow.Utf8()), new Map([[7, "x"]]), new Map()),
  dictionary: same(new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()), "x", "y"),
};

for (const [name, [column, expected, comparable = (value) => value]] of Object.entries(COLUMNS)) {
  test(`a column of ${name} is read, and written back unchanged`, async () => {
    const root = tempDir();
    const data = new arrow.Table({ id: arrow.vectorFromArray([0, 1, 2]), value: column });
    const options = { storageOptions: { newTableDataStorageVersion: "2.2" } };
    await (await lancedb.connect(root, options)).createTable("t", data);
    const table = await (await connect(root)).openTable("t");
    const rows = await table.query().toArray();
    const valuesOf = (all) => all.map(({ value }) => (value === null ? null : comparable(value)));
    assert.deepEqual(valuesOf(rows), [...expected, null]);

    const copy = await (await connect(root)).createTable("copy", rows, { schema: await table.schema() });
    assert.deepEqual(await copy.query().toArray(), rows);
    await table.add(rows);
    assert.deepEqual(await table.query().offset(3).toArray(), rows);
    await table.add(rows.slice(0, 1), { mode: "overwrite" });
    await table.mergeInsert("id").whenMatchedUpdateAll().whenNotMatchedInsertAll().execute(rows);
    assert.deepEqual(
      (await table.query().toArray()).sort((a, b) => a.id - b.id),
      rows,
    );
  });
}

test("a value that was read finds its row again as a parameter", async () => {
  const random = seeded(7);
  const doubles = Array.from({ length: 300 }, () => (random.float() - 0.5) * 10 ** (random.int(40) - 25));
  const db = await connect("memory://");
  const schema = { x: "float64", at: "timestamp[ns]", long: "int64", bytes: "binary" };
  const given = doubles.map((x, index) => ({
    x,
    at: `2026-01-02T03:04:05.${String(index).padStart(9, "0")}Z`,
    long: 2n ** 60n + BigInt(index),
    bytes: Uint8Array.of(index >> 8, index),
  }));
  const table = await db.createTable("t", given, { schema });
  for (const row of await table.query().toArray()) {
    const counts = Object.keys(schema).map((name) => table.countRows(`${name} = ?`, [row[name]]));
    assert.deepEqual(await Promise.all(counts), [1, 1, 1, 1], String(row.x));
  }
});

test("a column or field named __proto__ is data", async () => {
  const row = JSON.parse('{"__proto__":{"__proto__":"inner","admin":true},"constructor":1,"toJSON":"x"}');
  const table = await (await connect("memory://")).createTable("t", [row]);
  await table.add(await table.query().toArray());
  const rows = await table.query().toArray();
  assert.deepEqual(rows, [row, row]);
  assert.equal(Object.getPrototypeOf(rows[0]), Object.prototype);
  assert.equal(rows[0].admin, undefined);
});

test("a JSON column is text, and a map that has a key twice keeps both values", async () => {
  const schema = { doc: "json", map: "map<utf8, int32>" };
  const map = [
    { key: "a", value: 1 },
    { key: "a", value: 2 },
  ];
  const rows = [
    { doc: '{"n":9007199254740993}', map },
    { doc: '"text"', map: null },
    { doc: null, map: new Map([["__proto__", 1]]) },
  ];
  const table = await (await connect("memory://")).createTable("t", rows, { schema });
  await table.add(await table.query().toArray());
  assert.deepEqual(await table.query().toArray(), [...rows, ...rows]);
});
