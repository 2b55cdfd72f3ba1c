// Parquet listings as pyarrow and DuckDB write them, beside the same rows as CSV.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { audit } from "lakepath";
import { memory } from "lakepath/adapters";
import { DATA, LANCEDBS, needs, python, seeded, tempDir, tempFile } from "../support/index.mjs";
import { holding, lake, verdicts } from "./orphans/lake.mjs";

const catalog = "name,location\nt,s3://lake/wh/a+b%20c\n";

async function answer(listing, more) {
  const report = await audit({ catalog, listing, utcOffsetMinutes: 0, ...more });
  const { totals, tabulars, unclaimed, unknown } = report;
  return { totals, tabulars, unclaimed, unknown, unreadable: report.listing["unreadable-lines"] };
}

const random = seeded(17);
/** A key, a size, a time and whether it is a delete marker. */
const ROWS = Array.from({ length: 5000 }, (_, at) => [
  `wh/${random.pick(["a+b%20c", 'say "é"', `u${random.int(400)}`])}/${"x".repeat(random.int(60))}${at}`,
  random.int(1e6),
  random.pick([null, 1.7e12 + random.int(1e7) * 1000]),
  random.int(9) === 0,
]);
const iso = (ms) => ms && new Date(ms).toISOString();
const column = (type, index, convert = (value) => value) => [
  type,
  ROWS.map((row) => (row[index] === null ? null : convert(row[index]))),
];
const COLUMNS = {
  key: column("string", 0),
  size: column("int64", 1),
  last_modified: column("timestamp[ms]", 2),
  is_delete_marker: column("bool", 3),
};
const line = ([key, size, time, marker]) =>
  `"${key.replaceAll('"', '""')}",${size},${iso(time) ?? ""},${marker}\n`;
const CSV = `${Object.keys(COLUMNS)}\n${ROWS.map(line).join("")}`;
const expected = await answer(Buffer.from(CSV));
assert.equal(expected.totals.objects, ROWS.filter(([, , , marker]) => !marker).length);

describe("Parquet that pyarrow wrote", await needs(LANCEDBS[0]), () => {
  /** The bytes of each `{ columns, options, required }`. */
  async function write(...files) {
    const folder = tempDir();
    const jobs = files.map((file, at) => ({ options: {}, ...file, path: join(folder, `${at}.parquet`) }));
    const script = fileURLToPath(new URL("write_parquet.py", import.meta.url));
    await python(LANCEDBS[0], [script], { input: JSON.stringify(jobs) });
    return jobs.map(({ path }) => readFileSync(path));
  }

  async function checkAll(files) {
    for (const [at, bytes] of (await write(...files)).entries())
      assert.deepEqual(await answer(bytes), expected, `file ${at}: ${JSON.stringify(files[at].options)}`);
  }

  test("however its pages are cut, encoded and packed, it gives what the same rows give as CSV", async () => {
    const small = { data_page_size: 3000, write_batch_size: 50 };
    const encoded = (key, number) => ({
      use_dictionary: false,
      column_encoding: { key, size: number, last_modified: number, is_delete_marker: "RLE" },
    });
    const layouts = [
      { use_dictionary: false, row_group_size: 3000, write_page_checksum: true },
      { dictionary_pagesize_limit: 2000, ...small },
      { data_page_version: "2.0", write_page_checksum: true, row_group_size: 1001, ...small },
      { data_page_version: "2.0", ...encoded("DELTA_BYTE_ARRAY", "DELTA_BINARY_PACKED"), ...small },
      encoded("DELTA_LENGTH_BYTE_ARRAY", "BYTE_STREAM_SPLIT"),
    ];
    await checkAll(
      ["none", "snappy", "gzip", "zstd", "lz4"].flatMap((compression) =>
        layouts.map((options) => ({ columns: COLUMNS, options: { compression, ...options } })),
      ),
    );
  });

  test("sizes and times may be of any type, and other columns of any shape", async () => {
    const changed = (columns, options = {}) => ({ columns: { ...COLUMNS, ...columns }, options });
    const nested = column("nested", 1, (size) => ({ size: 1, key: ["a", `${size}`] }));
    await checkAll([
      ...["int32", "uint32", "uint64", "float", "double", "decimal9", "decimal38"].map((type) =>
        changed({ size: column(type, 1) }),
      ),
      changed({ size: column("decimal12", 1) }, { store_decimal_as_integer: true }),
      changed({ size: column("string", 1, String), last_modified: column("string", 2, iso) }),
      changed({ last_modified: column("timestamp[us]", 2, (ms) => ms * 1e3) }),
      changed({}, { use_deprecated_int96_timestamps: true }),
      changed(
        { size: column("int32", 1) },
        { use_dictionary: false, column_encoding: { size: "DELTA_BINARY_PACKED" } },
      ),
      { columns: { owner: nested, ...COLUMNS } },
    ]);
  });

  test("a time without a zone is the later of UTC and the user's", async () => {
    const [bytes] = await write({
      columns: { key: ["string", ["wh/u/a"]], updated: ["timestamp[ms]", [1.7e12]] },
    });
    for (const [utcOffsetMinutes, delay] of [
      [-480, 480 * 60_000],
      [60, 0],
    ])
      assert.equal((await answer(bytes, { utcOffsetMinutes })).unclaimed[0].newest, iso(1.7e12 + delay));
  });

  test("a date is its last moment, and a size that is no count of bytes makes its row unreadable", async () => {
    const key = ["string", ["wh/u/a", "wh/u/b", "wh/u/c", null]];
    const files = await write(
      { columns: { key, size: ["double", [2, 1.536, -1, null]], updated: ["date32", [2e4, 0, 0, null]] } },
      { columns: { key: ["string", ["wh/u/a"]], updated: ["timestamp[ns]", [2 ** 60]] }, required: true },
    );
    const [dated, fine] = await Promise.all(files.map((bytes) => answer(bytes)));
    assert.deepEqual([dated.totals.bytes, dated.unreadable], [2, 2]);
    assert.deepEqual(
      [dated, fine].map(({ unclaimed }) => unclaimed[0].newest),
      ["2024-10-04T23:59:59.999Z", iso(Math.floor(2 ** 60 / 1e6))],
    );
  });

  test("a large row group is fetched once, in parts, and other columns not at all", async () => {
    const names = Array.from({ length: 200_000 }, (_, at) => `wh/a+b%20c/${"x".repeat(50)}${at}`);
    const key = ["string", names];
    const [bytes] = await write({
      columns: { key, other: key, size: ["int64", names.map((_, at) => at)] },
      options: { compression: "none", use_dictionary: false, data_page_size: 6e6, write_batch_size: 1e5 },
    });
    const stored = memory({ "0.parquet": bytes });
    const lengths = [];
    const get = (name, range) => {
      lengths.push(range.end - range.start);
      return stored.get(name, range);
    };
    const storage = new Proxy(stored, {
      get: (_, name) => (name === "get" ? get : (stored[name]?.bind?.(stored) ?? stored[name])),
    });
    const { totals } = await answer({ uri: "s3://b/0.parquet" }, { storage });
    assert.deepEqual([totals.objects, totals.bytes], [200_000, (199_999 * 200_000) / 2]);
    // The first read tells what kind of file it is.
    const parts = lengths.slice(1);
    assert.equal(Math.max(...parts), 4 << 20);
    assert.ok(parts.reduce((sum, length) => sum + length) < 0.55 * bytes.length);
  });

  test("orphans reads it too", async () => {
    const { table, put, storage, search } = lake();
    table("t", holding("data/needed.parquet"));
    for (const name of ["old", "new"]) put(`wh/t/data/${name}.parquet`, "data", name === "old" ? 10 : 0);
    const { objects } = storage.list("");
    const cells = (type, name) => [type, objects.map((object) => object[name])];
    const [listing] = await write({
      columns: {
        key: cells("string", "key"),
        size: cells("int64", "size"),
        updated: cells("timestamp[ms]", "modified"),
      },
    });
    const found = verdicts(await search({ listing }));
    assert.equal(found["wh/t/data/old.parquet"], "orphan");
    assert.deepEqual(found, verdicts(await search()));
  });

  test("what cannot be read is refused with the cause", async () => {
    const [people, brotli, long, summed] = await write(
      { columns: { name: ["string", ["Ada"]], age: ["int64", [3]] } },
      { columns: COLUMNS, options: { compression: "brotli" } },
      { columns: { key: ["string", ["x".repeat(2 ** 20 + 1)]], size: ["int64", [1]] } },
      { columns: COLUMNS, options: { compression: "none", write_page_checksum: true } },
    );
    await assert.rejects(answer(people), /is no listing/);
    await assert.rejects(answer(brotli), /its compression is not Snappy/);
    await assert.rejects(answer(long), /over the limit of 1 MiB/);
    await assert.rejects(answer(summed.subarray(0, -9)), /listing cannot be read as Parquet: .* cut short/);
    summed[summed.indexOf("xxxx")] = 0;
    await assert.rejects(answer(summed), /does not match its checksum/);
  });
});

test("Parquet that DuckDB wrote gives what the same rows give as CSV", await needs("duckdb"), async () => {
  const [csv, folder] = [tempFile("rows.csv", CSV), tempDir()];
  const script = `import duckdb, sys
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
for version in ["V1", "V2"]:
    rows = f"FROM read_csv('{sys.argv[1]}', types = {{last_modified: 'TIMESTAMP'}})"
    connection.execute(f"COPY ({rows}) TO '{sys.argv[2]}/{version}.parquet' (PARQUET_VERSION {version})")`;
  await python("duckdb", ["-c", script, csv, folder]);
  for (const version of ["V1", "V2"])
    assert.deepEqual(await answer(readFileSync(join(folder, `${version}.parquet`))), expected, version);
});

test("a file that is damaged at any byte is refused or read, never more", async () => {
  const folder = join(DATA, "parquet");
  for (const name of readdirSync(folder)) {
    const bytes = readFileSync(join(folder, name));
    assert.equal((await answer(bytes)).totals.objects, 10, name);
    for (let at = 0; at < bytes.length; at++) {
      const damaged = Buffer.from(bytes);
      damaged[at] = random.pick([0, 0x7f, 0xff, bytes[at] + 2, random.int(256)]);
      await answer(damaged).catch((error) => assert.equal(error.code, "InvalidInput", error.stack));
    }
  }
});
