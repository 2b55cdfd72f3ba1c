// Searches and scans tables that @lancedb/lancedb wrote on local disk, beside it, in CPU time of all threads.
// Memory is how far a fresh process grows from before its first connection to its peak.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { importTestPackage, ROOT, seeded, tempDir } from "../tests/support/index.mjs";
import { cpuTime, median, report } from "./measure.mjs";

const lancedb = await importTestPackage("@lancedb/lancedb");
const arrow = await importTestPackage("apache-arrow");
const random = seeded(25);
const root = tempDir();
const database = await lancedb.connect(root);

/** @param {number} length */
const floats = (length) => Float32Array.from({ length }, () => random.float() - 0.5);

/** @param {string} name @param {number} length @param {number} dimension */
function create(name, length, dimension) {
  const item = new arrow.Field("item", new arrow.Float32(), true);
  const child = arrow.makeData({ type: item.type, data: floats(length * dimension) });
  const texts = Array.from({ length }, (_, id) => `note ${id} ${random.text(80)}`);
  const columns = {
    id: arrow.makeVector(Int32Array.from({ length }, (_, id) => id)),
    tenant: arrow.makeVector(Int32Array.from({ length }, () => random.int(100))),
    text: arrow.vectorFromArray(texts, new arrow.Utf8()),
    vector: arrow.makeVector(
      arrow.makeData({ type: new arrow.FixedSizeList(dimension, item), length, child }),
    ),
  };
  return database.createTable(name, new arrow.Table(columns));
}

await create("small", 10_000, 768);
await create("large", 100_000, 384);

/** @typedef {(table: any, vector: number[]) => Promise<{ id: number }[]>} Ask */
/** @type {Ask} */
const search = (table, vector) => table.vectorSearch(vector).toArray();
/** @type {Ask} */
const scan = (table) => table.query().where("tenant = 7").select(["id", "text"]).toArray();

/**
 * The median CPU milliseconds of a query, and the ids that it found. Each run has a vector of its own.
 * @param {Ask} ask @param {unknown} table @param {number[][]} vectors
 */
async function timeQueries(ask, table, vectors) {
  const times = [];
  const found = [];
  for (const vector of vectors) {
    const { ms, result: rows } = await cpuTime(() => ask(table, vector));
    times.push(ms);
    found.push(Array.from(rows, (row) => row.id));
  }
  return { ms: median(times.slice(times.length / 2)), found };
}

/**
 * The storage requests of a table's first query, and of a second with another vector.
 * @param {Ask} ask @param {string} name @param {number[][]} vectors
 */
async function requests(ask, name, vectors) {
  const inner = fileSystem();
  let count = 0;
  /** @type {typeof inner.get} */
  const get = (key, range) => {
    count++;
    return inner.get(key, range);
  };
  const table = await (await connect(root, { storage: { ...inner, get } })).openTable(name);
  const counts = [];
  for (const vector of vectors.slice(0, 2)) {
    count = 0;
    await ask(table, vector);
    counts.push(count);
  }
  return counts;
}

/** @param {Ask} ask @param {string} name @param {number[] | undefined} vector */
function peakMegabytes(ask, name, vector) {
  const script = `import { readFileSync } from "node:fs";
    import { connect } from "lakepath";
    const megabytes = (name) => readFileSync("/proc/self/status", "utf8").match(name + ":\\\\s*(\\\\d+)")[1] * 1024 / 1e6;
    const before = megabytes("VmRSS");
    const table = await (await connect(${JSON.stringify(root)})).openTable("${name}");
    for (let run = 0; run < 10; run++) await (${ask})(table, ${JSON.stringify(vector)});
    console.log(megabytes("VmHWM") - before);`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", script], { cwd: ROOT }));
}

for (const { work, name, dimension, ask, faster, runs } of [
  {
    work: "A repeated search of 10,000 × 768 floats",
    name: "small",
    dimension: 768,
    ask: search,
    faster: 2,
    runs: 100,
  },
  {
    work: "A search of 100,000 × 384 floats",
    name: "large",
    dimension: 384,
    ask: search,
    faster: 1,
    runs: 20,
  },
  { work: "A scan for 1% of 100,000 rows", name: "large", dimension: 384, ask: scan, faster: 1, runs: 100 },
]) {
  const vectors = Array.from({ length: runs }, () => [...floats(dimension)]);
  const ours = await timeQueries(ask, await (await connect(root)).openTable(name), vectors);
  const theirs = await timeQueries(ask, await database.openTable(name), vectors);
  // Two rows whose distances differ only by rounding may swap places.
  const sets = (/** @type {number[][]} */ found) => found.map((ids) => new Set(ids));
  assert.deepEqual(sets(ours.found), sets(theirs.found));
  report({ work, unit: "ms", lakepath: ours.ms, peer: ["@lancedb/lancedb", theirs.ms], target: { faster } });
  if (process.platform === "linux") {
    const lakepath = peakMegabytes(ask, name, vectors[0]);
    report({ work: `${work}: peak memory`, unit: "MB", lakepath, target: { atMost: 96 } });
  }
  const [first = 0, later = 0] = await requests(ask, name, vectors);
  report({ work: `${work}: the first time`, unit: "requests", lakepath: first });
  report({ work: `${work}: later`, unit: "requests", lakepath: later });
}
