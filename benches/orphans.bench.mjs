// Finds the orphans among the files of tables with 2,000 data files each, in four manifests with the
// statistics of ten columns, deflated in blocks as Java writes them. One data file in 51 is an orphan. The
// listing is a CSV, and the metadata is on disk.
//
// Both sides are whole processes on one core, so their times are CPU times. DuckDB follows the same chain
// from the catalog's CSV through `read_json` and `read_avro`, and both must find the same orphans.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { component } from "../scripts/lib/components.mjs";
import { icebergTable, ROOT, seeded, statistics, tempDir } from "../tests/support/index.mjs";
import { report } from "./measure.mjs";
import { timeLakepath, timeProcess } from "./process.mjs";

const [MANIFESTS, ENTRIES] = [4, 500];
const SHARDED_FILES = 200_000;

/** @param {number} files */
function writeWarehouse(files) {
  const [folder, random] = [tempDir(), seeded(7)];
  const samples = Array.from({ length: 997 }, () => statistics(10, random));
  writeFileSync(join(folder, "tables.csv"), "name,metadata_location\n");
  writeFileSync(join(folder, "listing.csv"), "key,size,last_modified\n");
  for (let position = 0; position < files / (MANIFESTS * ENTRIES); position++) {
    const location = `${folder}/wh/table_${position}`;
    const name = () =>
      `${location}/data/day=2026-01-${10 + random.int(20)}/00000-0-${crypto.randomUUID()}.parquet`;
    const entry = () => ({ path: name(), file_format: "PARQUET", ...samples[random.int(samples.length)] });
    const manifests = Array.from({ length: MANIFESTS }, (_, at) => ({
      name: `m${at}`,
      entries: Array.from({ length: ENTRIES }, entry),
    }));
    const table = icebergTable(
      location,
      [1, 2].map((id) => ({ id, manifests: manifests.slice(0, 2 * id) })),
    );
    mkdirSync(`${location}/metadata`, { recursive: true });
    for (const [path, content] of table.files) writeFileSync(path, content);
    const data = [
      ...manifests.flatMap(({ entries }) => entries.map(({ path }) => path)),
      ...Array.from({ length: (MANIFESTS * ENTRIES) / 50 }, name),
    ];
    const rows = [
      ...data.sort().map((path) => [path, 1e6]),
      ...[...table.files].map(([path, content]) => [path, content.length]),
    ];
    appendFileSync(join(folder, "listing.csv"), rows.map((row) => `${row},2020-01-02T03:04:05Z\n`).join(""));
    appendFileSync(join(folder, "tables.csv"), `s.table_${position},${table.start}\n`);
  }
  return folder;
}

/**
 * @param {number} files
 * @param {number} runs
 */
async function measure(files, runs, hasPeer = false) {
  const folder = writeWarehouse(files);
  const ours = timeLakepath(
    ["orphans", "--catalog", "tables.csv", "--listing", "listing.csv", "--json"],
    folder,
    runs,
  );
  const { orphans, summary } = /** @type {import("lakepath").OrphansReport} */ (ours.result);
  assert.deepEqual([orphans.length, summary.unknown.objects], [files / 50, 0]);
  const script = join(ROOT, "benches", "orphans_duckdb.py");
  const theirs = hasPeer ? timeProcess([await component("duckdb-avro"), script], folder, runs) : undefined;
  if (theirs)
    assert.deepEqual(
      orphans.map(({ location }) => location.slice("file://".length)).sort(),
      theirs.result.sort(),
    );
  rmSync(folder, { recursive: true });
  return { ...ours, duckdb: theirs?.seconds ?? Number.NaN };
}

const small = await measure(200_000, 5, true);
report({
  work: "Orphans among 200,000 files",
  unit: "s",
  lakepath: small.seconds,
  peer: ["DuckDB", small.duckdb],
  target: { faster: 2.5 },
});

/** The data files are written too, so that the warehouse can be listed live. */
function measureShards() {
  const folder = writeWarehouse(SHARDED_FILES);
  const old = new Date("2020-01-02");
  for (const [path = ""] of readFileSync(join(folder, "listing.csv"), "utf8")
    .split("\n")
    .map((row) => row.split(","))) {
    if (!path.endsWith(".parquet")) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "x");
    utimesSync(path, old, old);
  }
  const search = ["orphans", "--catalog", "tables.csv", "--as-of", new Date().toJSON(), "--json"];
  const whole = timeLakepath(search, folder, 1);
  let seconds = 0;
  const files = [1, 2, 3, 4].map((index) => {
    const shard = timeLakepath([...search, "--shard", `${index}/4`], folder, 1);
    seconds += shard.seconds;
    writeFileSync(join(folder, `${index}.json`), JSON.stringify(shard.result));
    return `${index}.json`;
  });
  const merged = timeLakepath(["orphans", "--merge", ...files, "--json"], folder, 1);
  assert.deepEqual(merged.result, whole.result);
  assert.equal(merged.result.orphans.length, SHARDED_FILES / 50);
  rmSync(folder, { recursive: true });
  return { whole: whole.seconds, shards: seconds + merged.seconds };
}

const { whole, shards } = measureShards();
report({
  work: "Four shards and their merge, on a live listing of 200,000 files",
  unit: "s",
  lakepath: shards,
  peer: ["one search", whole],
  target: { atMostTimes: 1.5 },
});

const [tenth, full] = [await measure(1e6, 3), await measure(1e7, 1)];
const work = "Orphans among 10 million files";
report({
  work,
  unit: "s",
  lakepath: full.seconds,
  peer: ["a tenth", tenth.seconds],
  target: { atMostTimes: 13 },
});
report({ work: "The same: peak memory", unit: "MB", lakepath: full.megabytes, target: { atMost: 512 } });
