// Reads and changes the rows of tables that @lancedb/lancedb wrote on local disk, beside it, in CPU time of all
// threads. Each side works on its own copy, unflushed, and both must end with the same rows.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { importTestPackage, seeded, tempDir } from "../tests/support/index.mjs";
import { cpuTime, median, report } from "./measure.mjs";

const lancedb = await importTestPackage("@lancedb/lancedb");
const random = seeded(26);
const RUNS = 5;

/** @param {number} first @param {number} length */
const rows = (first, length) =>
  Array.from({ length }, (_, offset) => ({
    id: first + offset,
    tenant: random.int(100),
    text: `note ${random.text(80)}`,
    vector: Array.from({ length: 64 }, () => Math.fround(random.float() + 0.001)),
  }));

const source = tempDir();
const database = await lancedb.connect(source);
await database.createTable("large", rows(0, 50_000));
const pieces = await database.createTable("pieces", rows(0, 20));
for (let piece = 1; piece < 200; piece++) await pieces.add(rows(piece * 20, 20));
const changed = Array.from({ length: RUNS }, (_, run) => rows(49_900 + 100 * run, 200));

/** @param {any} query */
const texts = async (query) => (await query.toArray()).map((/** @type {any} */ row) => row.text);

/** @type {[work: string, name: string, runs: number, act: (table: any, run: number) => Promise<unknown>][]} */
const WORKS = [
  ["Read the texts of 50,000 whole rows", "large", RUNS, (table) => texts(table.query())],
  ["Read 200 small fragments", "pieces", RUNS, (table) => texts(table.query())],
  ["Count 50,000 rows with LIKE", "large", RUNS, (table) => table.countRows("text LIKE '%ab%'")],
  [
    "Delete 1% of 50,000 rows",
    "large",
    RUNS,
    async (table, run) => (await table.delete(`tenant = ${run}`)).numDeletedRows,
  ],
  [
    "Upsert 200 rows into 50,000",
    "large",
    RUNS,
    async (table, run) => {
      const merge = table.mergeInsert("id").whenMatchedUpdateAll().whenNotMatchedInsertAll();
      return (await merge.execute(changed[run])).numUpdatedRows;
    },
  ],
  ["Optimize 200 small fragments", "pieces", 1, (table) => table.optimize().then(() => table.countRows())],
];

/** @param {(folder: string) => Promise<any>} open */
async function measure(open) {
  const folder = tempDir();
  cpSync(source, folder, { recursive: true });
  const db = await open(folder);
  const measured = [];
  for (const [, name, runs, act] of WORKS) {
    const table = await db.openTable(name);
    const times = [];
    const results = [];
    for (let run = 0; run < runs; run++) {
      const { ms, result } = await cpuTime(() => act(table, run));
      results.push(result);
      times.push(ms);
    }
    measured.push({ ms: median(times), results });
  }
  return measured;
}

const ours = await measure((folder) => connect(folder, { storage: fileSystem("/", { durable: false }) }));
const theirs = await measure(lancedb.connect);
for (const [index, [work]] of WORKS.entries()) {
  assert.deepEqual(ours[index].results, theirs[index].results, work);
  const peer = ["@lancedb/lancedb", theirs[index].ms];
  report({ work, unit: "ms", lakepath: ours[index].ms, peer, target: { faster: 2 } });
}
