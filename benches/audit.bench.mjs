// Audits an S3 Inventory of 10 million keys (ten uncompressed CSV files, 2.2 GB, in the page cache)
// against a snapshot of 100,000 tables. One folder in 51 belongs to no table, and every data file's
// key has a partition that needs decoding. Keys come folder by folder, as S3 lists them; a second,
// smaller run shuffles them.
//
// lakepath is timed as a whole process, `lakepath audit --threads 1 --json`, from start-up to the
// report in a file. DuckDB is timed inside its process with one thread, from reading the snapshot to
// fetching the rows. It is told how deep the table folders lie, and sums by folder before it decodes
// and joins. Both must give the same objects, bytes and newest time for every table and unclaimed folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, fsyncSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { CLI, python, ROOT, seeded, tempDir } from "../tests/support/index.mjs";
import { median, report } from "./measure.mjs";

const FILES = 10;
const RUNS = 3;

/** Linux carries a parent's peak over into `maxRSS`, but not into `VmHWM`. */
const PRINT_PEAK = `import { existsSync, readFileSync } from "node:fs";
process.on("exit", () => console.error(existsSync("/proc/self/status")
  ? readFileSync("/proc/self/status", "utf8").match(/VmHWM:\\s*(\\d+)/)[1] : process.resourceUsage().maxRSS));`;

/**
 * Writes the snapshot, and gives the key of every table folder and of some that are in no table.
 * @param {string} folder
 * @param {number} tables
 */
function writeSnapshot(folder, tables) {
  const random = seeded(5);
  const namespaces = Array.from({ length: tables / 100 }, (_, index) => {
    const uuid = random.uuid();
    return { path: [`team_${index}`], uuid, location: `s3://lake/wh/team_${index}-${uuid}` };
  });
  const all = namespaces.flatMap(({ path, location }) =>
    Array.from({ length: 102 }, (_, index) => {
      const [name, uuid] = [index % 10 ? `table_${index}` : `my table ${index}`, random.uuid()];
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
  return all.map(({ location }) => location.slice("s3://lake/".length).replaceAll("%", "%25")).sort();
}

/** @param {{ tables: number, keys: number, shuffled?: boolean }} size */
function writeInputs({ tables, keys, shuffled }) {
  const [folder, random] = [tempDir(), seeded(6)];
  const folders = writeSnapshot(folder, tables);
  const names = Array.from({ length: 997 }, () => random.uuid());
  const times = Array.from({ length: 1009 }, () => new Date(1.75e12 + random.int(2e7) * 1000).toISOString());
  const files = Array.from({ length: FILES }, (_, index) => ({ key: `part-${index}.csv` }));
  for (const [index, { key }] of files.entries()) {
    const file = openSync(join(folder, key), "w");
    let text = "";
    for (let row = (index * keys) / FILES; row < ((index + 1) * keys) / FILES; row++) {
      const table =
        folders[shuffled ? random.int(folders.length) : Math.floor((row / keys) * folders.length)];
      const time = times[row % times.length] ?? "";
      text += `"lake","${table}/data/day%3D${time.slice(0, 10)}/${row}-${names[row % names.length]}.parquet","${random.int(1e8)}","${time}"\n`;
      if (row % 1000 < 999) continue;
      writeSync(file, text);
      text = "";
    }
    // Otherwise the system writes the files out while the first runs are being timed.
    fsyncSync(file);
    closeSync(file);
  }
  const manifest = { fileFormat: "CSV", fileSchema: "Bucket, Key, Size, LastModifiedDate", files };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  return folder;
}

/** @param {string} folder */
function runLakepath(folder) {
  const preload = `data:text/javascript,${encodeURIComponent(PRINT_PEAK)}`;
  const inputs = ["--catalog", "snapshot.json", "--listing", "manifest.json", "--threads", "1", "--json"];
  const runs = Array.from({ length: RUNS }, () => {
    const output = openSync(join(folder, "lakepath.json"), "w");
    const start = performance.now();
    const { status, stderr } = spawnSync(process.execPath, ["--import", preload, CLI, "audit", ...inputs], {
      cwd: folder,
      stdio: ["ignore", output, "pipe"],
    });
    const seconds = (performance.now() - start) / 1000;
    closeSync(output);
    assert.equal(status, 0, String(stderr));
    return { seconds, megabytes: (Number(String(stderr)) * 1024) / 1e6 };
  });
  return {
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
    /** @type {import("lakepath").AuditReport} */
    result: JSON.parse(readFileSync(join(folder, "lakepath.json"), "utf8")),
  };
}

/** @param {{ tables: number, keys: number, shuffled?: boolean }} size */
async function measure(size) {
  const folder = writeInputs(size);
  const ours = runLakepath(folder);
  const theirs = await python("duckdb", [join(ROOT, "benches", "audit_duckdb.py"), String(RUNS)], {
    cwd: folder,
  });
  const { tabulars, unclaimed, totals } = ours.result;
  const rows = [...tabulars.filter(({ objects }) => objects > 0), ...unclaimed].map((row) => [
    "name" in row ? row.name : row.prefix,
    [row.objects, row.bytes, Date.parse(row.newest ?? "")],
  ]);
  assert.equal(totals.objects, size.keys);
  assert.deepEqual(Object.fromEntries(rows), JSON.parse(readFileSync(join(folder, "duckdb.json"), "utf8")));
  rmSync(folder, { recursive: true });
  return { ...ours, duckdb: median(theirs.json()) };
}

const tenth = await measure({ tables: 10_000, keys: 1e6 });
const shuffled = await measure({ tables: 100_000, keys: 2e6, shuffled: true });
const full = await measure({ tables: 100_000, keys: 1e7 });

const work = "Audit 10 million inventory keys over 100,000 tables";
report({ work, unit: "s", lakepath: full.seconds, peer: ["DuckDB", full.duckdb], target: { faster: 3 } });
report({ work: `${work}: peak memory`, unit: "MB", lakepath: full.megabytes, target: { atMost: 256 } });
report({
  work: "Audit ten times the keys and tables",
  unit: "s",
  lakepath: full.seconds,
  peer: ["a tenth", tenth.seconds],
  target: { atMostTimes: 13 },
});
report({
  work: "Audit 2 million shuffled keys over 100,000 tables",
  unit: "s",
  lakepath: shuffled.seconds,
  peer: ["DuckDB", shuffled.duckdb],
});
