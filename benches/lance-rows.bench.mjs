// Creates a table of 50,000 rows (an integer, a short string and a 128-float vector) on local disk,
// from plain objects and from an apache-arrow Table, beside @lancedb/lancedb. Neither side syncs to
// disk. LanceDB then reads lakepath's table and its own, and their rows are compared.

import assert from "node:assert/strict";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { importTestPackage, seeded, tempDir } from "../tests/support/index.mjs";
import { cpuTime, median, report } from "./measure.mjs";

const lancedb = await importTestPackage("@lancedb/lancedb");
const random = seeded(4);
const objects = Array.from({ length: 50_000 }, (_, id) => ({
  id: BigInt(id),
  text: `note ${id}`,
  vector: Array.from({ length: 128 }, () => random.float()),
}));
const inputs = { "plain objects": objects, "an Arrow Table": lancedb.makeArrowTable(objects) };

/** @param {{ openTable(name: string): Promise<any> }} database @param {string} name */
async function sample(database, name) {
  const rows = await (await database.openTable(name)).query().where("id % 997 = 0").toArray();
  return Array.from(rows, ({ id, text, vector }) => [id, text, [...vector]]);
}

/** The median of seven runs after a first, in milliseconds. @param {(run: number) => unknown} work */
async function medianTime(work) {
  const times = [];
  for (let run = 0; run < 8; run++) {
    const { ms } = await cpuTime(() => work(run));
    times.push(ms);
  }
  return median(times.slice(1));
}

for (const [form, rows] of Object.entries(inputs)) {
  const root = tempDir();
  const ours = await connect(root, { storage: fileSystem("/", { durable: false }) });
  const theirs = await lancedb.connect(root);
  const lakepath = await medianTime((run) => ours.createTable(`ours${run}`, rows));
  const peer = await medianTime((run) => theirs.createTable(`theirs${run}`, rows));
  assert.deepEqual(await sample(theirs, "ours0"), await sample(theirs, "theirs0"));
  report({
    work: `Create a table of 50,000 vectors from ${form}`,
    unit: "ms",
    lakepath,
    peer: ["@lancedb/lancedb", peer],
    target: { faster: 1 },
  });
}
