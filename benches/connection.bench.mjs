// Connections over the in-memory adapter, so that only lakepath's own work is measured.
//
// Memory: after a warm-up of 10,000 rounds, each of 100,000 more opens a connection that is never closed,
// opens a table, and makes one call that succeeds and one that is refused. The figure is the growth of the
// JavaScript heap plus WebAssembly memory, after garbage collection. No finaliser gets a turn to run.
// Time: the median of nine runs of 10,000 warm `describeTable` calls, storage request included.
import assert from "node:assert/strict";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { report, time } from "./measure.mjs";

const URI = "s3://bucket/db";
const ID = ["prod", "items"];
const CALLS = 10_000;
const options = { manifestEnabled: true, storage: memory() };

const db = await connect(URI, options);
await db.createNamespace(["prod"]);
const { location } = await db.createTable("items", [{ id: 1 }], ["prod"]);

const ms = await time(async () => {
  for (let call = 0; call < CALLS; call++) {
    assert.equal((await db.namespaceClient().describeTable({ id: ID })).location, location);
  }
});
report({ work: "Describe a table, warm, over memory", unit: "µs", lakepath: (ms * 1000) / CALLS });

/** @param {number} count */
async function memoryAfterRounds(count) {
  for (let round = 0; round < count; round++) {
    const connection = await connect(URI, options);
    assert.equal(await (await connection.openTable("items", ["prod"])).countRows(), 1);
    await assert.rejects(connection.openTable("missing", ["prod"]));
  }
  assert(globalThis.gc, "run with --expose-gc");
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

const before = await memoryAfterRounds(10_000);
const growth = Math.max(0, (await memoryAfterRounds(100_000)) - before);
report({
  work: "Memory kept by 100,000 unclosed connections",
  unit: "MB",
  lakepath: growth,
  target: { atMost: 1 },
});
