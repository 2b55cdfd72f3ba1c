// Audits an S3 Inventory of ten uncompressed CSV files in the page cache, whose keys come folder by
// folder as S3 lists them. One folder in 51 belongs to no table. The plain case has 3 million keys that
// need no decoding and a CSV of 30,000 tables, with times and without; the large one has 10 million that do, and a snapshot of
// 100,000. It is run again as Parquet, with a row group of a million keys in each file.
//
// Both sides are whole processes on one core, from start-up to the report in a file. DuckDB is told how
// deep the table folders lie, and sums by folder before it decodes and joins. Both must give the same
// objects, bytes and newest time for every table and unclaimed folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, fsyncSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { component } from "../scripts/lib/components.mjs";
import { ROOT, seeded, tempDir } from "../tests/support/index.mjs";
import { report } from "./measure.mjs";
import { timeLakepath, timeProcess } from "./process.mjs";

const FILES = 10;
const RUNS = 5;

/** @typedef {{ tables: number, keys: number, plain?: boolean, timeless?: boolean, parquet?: boolean }} Size */

/**
 * Writes the catalog, and gives the key of every table folder and of some that are in no table.
 * @param {string} folder
 * @param {Size} size
 */
function writeCatalog(folder, { tables, plain }) {
  const random = seeded(5);
  const namespaces = Array.from({ length: tables / 100 }, (_, index) => {
    const uuid = random.uuid();
    return { path: [`team_${index}`], uuid, location: `s3://lake/wh/team_${index}-${uuid}` };
  });
  const all = namespaces.flatMap(({ path, location }) =>
    Array.from({ length: 102 }, (_, index) => {
      const [name, uuid] = [plain || index % 10 ? `table_${index}` : `my table ${index}`, random.uuid()];
      const place = `${location}/${encodeURIComponent(name)}-${uuid}`;
      return { kind: "table", namespace: path, name, uuid, location: place, state: "live" };
    }),
  );
  const profile = {
    type: "s3",
    bucket: "lake",
    "key-prefix": "wh",
    region: "eu-west-1",
    "sts-enabled": false,
  };
  const tabulars = all.filter((_, index) => index % 51 > 0);
  const snapshot = { "lakepath-snapshot": 1, "storage-profile": profile, namespaces, tabulars };
  writeFileSync(join(folder, "snapshot.json"), JSON.stringify(snapshot));
  const rows = tabulars.map(({ namespace, name, location }) => `${namespace}.${name},${location}\n`);
  writeFileSync(join(folder, "tables.csv"), `name,location\n${rows.join("")}`);
  return all.map(({ location }) => location.slice("s3://lake/".length).replaceAll("%", "%25")).sort();
}

/** @param {Size} size */
function writeInputs(size) {
  const { keys, plain, timeless } = size;
  const [folder, random] = [tempDir(), seeded(6)];
  const folders = writeCatalog(folder, size);
  const names = Array.from({ length: 997 }, () => random.uuid());
  const times = Array.from({ length: 1009 }, () => new Date(1.75e12 + random.int(2e7) * 1000).toISOString());
  const files = Array.from({ length: FILES }, (_, index) => ({ key: `part-${index}.csv` }));
  for (const [index, { key }] of files.entries()) {
    const file = openSync(join(folder, key), "w");
    let text = "";
    for (let row = (index * keys) / FILES; row < ((index + 1) * keys) / FILES; row++) {
      const table = folders[Math.floor((row / keys) * folders.length)];
      const time = times[row % times.length] ?? "";
      const partition = plain ? "" : `day%3D${time.slice(0, 10)}/`;
      const timeCell = timeless ? "" : `,"${time}"`;
      text += `"lake","${table}/data/${partition}${row}-${names[row % names.length]}.parquet","${random.int(1e8)}"${timeCell}\n`;
      if (row % 1000 < 999) continue;
      writeSync(file, text);
      text = "";
    }
    // Otherwise the system writes the files out while the first runs are being timed.
    fsyncSync(file);
    closeSync(file);
  }
  const fileSchema = timeless ? "Bucket, Key, Size" : "Bucket, Key, Size, LastModifiedDate";
  const manifest = { fileFormat: "CSV", fileSchema, files };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  return folder;
}

/** @param {Size} size */
async function measure(size) {
  const [folder, catalog] = [writeInputs(size), size.plain ? "tables.csv" : "snapshot.json"];
  const inputs = ["--catalog", catalog, "--listing", "manifest.json", "--threads", "1", "--json"];
  const [duckdb, script] = [await component("duckdb"), join(ROOT, "benches", "audit_duckdb.py")];
  if (size.parquet) {
    execFileSync(duckdb, [script, catalog, "convert"], { cwd: folder });
    const files = Array.from({ length: FILES }, (_, index) => ({ key: `part-${index}.parquet` }));
    writeFileSync(
      join(folder, "manifest.json"),
      JSON.stringify({ fileFormat: "Parquet", fileSchema: "", files }),
    );
  }
  const runs = size.parquet ? 1 : RUNS;
  const ours = timeLakepath(["audit", ...inputs], folder, runs);
  const form = size.parquet ? "parquet" : size.timeless ? "timeless" : "csv";
  const theirs = timeProcess([duckdb, script, catalog, form], folder, runs);
  const { tabulars, unclaimed, totals } = /** @type {import("lakepath").AuditReport} */ (ours.result);
  const rows = [...tabulars.filter(({ objects }) => objects > 0), ...unclaimed].map((row) => [
    "name" in row ? row.name : row.prefix,
    [row.objects, row.bytes, row.newest ? Date.parse(row.newest) : null],
  ]);
  assert.equal(totals.objects, size.keys);
  assert.deepEqual(Object.fromEntries(rows), theirs.result);
  rmSync(folder, { recursive: true });
  return { ...ours, duckdb: theirs.seconds };
}

const plain = await measure({ tables: 30_000, keys: 3e6, plain: true });
report({
  work: "Audit 3 million plain keys over a CSV of 30,000 tables",
  unit: "s",
  lakepath: plain.seconds,
  peer: ["DuckDB", plain.duckdb],
  target: { faster: 2 },
});

const timeless = await measure({ tables: 30_000, keys: 3e6, plain: true, timeless: true });
report({
  work: "The same without a column of times",
  unit: "s",
  lakepath: timeless.seconds,
  peer: ["DuckDB", timeless.duckdb],
  target: { faster: 2 },
});

const tenth = await measure({ tables: 10_000, keys: 1e6 });
const full = await measure({ tables: 100_000, keys: 1e7 });
const work = "Audit 10 million encoded keys over a snapshot of 100,000 tables";
report({ work, unit: "s", lakepath: full.seconds, peer: ["DuckDB", full.duckdb], target: { faster: 2 } });
report({ work: "The same: peak memory", unit: "MB", lakepath: full.megabytes, target: { atMost: 256 } });
report({
  work: "The same, beside a tenth of it",
  unit: "s",
  lakepath: full.seconds,
  peer: ["a tenth", tenth.seconds],
  target: { atMostTimes: 13 },
});

const parquet = await measure({ tables: 100_000, keys: 1e7, parquet: true });
report({
  work: "Audit the 10 million keys as Parquet",
  unit: "s",
  lakepath: parquet.seconds,
  peer: ["DuckDB", parquet.duckdb],
  target: { faster: 1 },
});
report({ work: "The same: peak memory", unit: "MB", lakepath: parquet.megabytes, target: { atMost: 512 } });
