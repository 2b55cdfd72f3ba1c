// Versions and their cleanup on local disk, beside @lancedb/lancedb on copies of the same table, and the work on
// many tables at once. Times are CPU time of all threads, and neither side syncs to disk.

import assert from "node:assert/strict";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { importTestPackage, tempDir } from "../tests/support/index.mjs";
import { cpuTime, median, report } from "./measure.mjs";

const VERSIONS = 1000;
const lancedb = await importTestPackage("@lancedb/lancedb");
const storage = fileSystem("/", { durable: false });
const soon = () => new Date(Date.now() + 60_000);

/** The median of five runs after a first, and the last result. @template T @param {() => Promise<T>} work */
async function repeated(work) {
  let result = await work();
  const times = [];
  for (let run = 0; run < 5; run++) {
    const timed = await cpuTime(work);
    times.push(timed.ms);
    result = timed.result;
  }
  return { ms: median(times), result };
}

/** @param {import("lakepath").StorageAdapter} inner */
function counted(inner) {
  const counter = { calls: 0 };
  const counting = new Proxy(inner, {
    get(target, name) {
      const method = Reflect.get(target, name);
      if (typeof method !== "function") return method;
      return (/** @type {unknown[]} */ ...given) => {
        counter.calls++;
        return method.apply(target, given);
      };
    },
  });
  return { counter, counting };
}

/** @param {string} root */
async function listing(root) {
  const ours = await (await connect(root, { storage })).openTable("t");
  const theirs = await (await lancedb.connect(root)).openTable("t");
  const lakepath = await repeated(() => ours.listVersions());
  const peer = await repeated(() => theirs.listVersions());
  /** @param {import("lakepath").Version[]} versions */
  const facts = (versions) => versions.map(({ version, metadata }) => [version, metadata.total_rows]);
  assert.deepEqual(facts(lakepath.result), facts(peer.result));
  report({
    work: "List 1,000 versions",
    unit: "ms",
    lakepath: lakepath.ms,
    peer: ["@lancedb/lancedb", peer.ms],
    target: { faster: 2 },
  });
}

/** @param {string} root A table that is compacted already. */
async function idle(root) {
  const { counter, counting } = counted(storage);
  const table = await (await connect(root, { storage: counting })).openTable("t");
  for (const [method, atMost] of /** @type {const} */ ([
    ["cleanupOldVersions", 4],
    ["optimize", 12],
  ])) {
    const work = `\`${method}\` with nothing to do among 1,000 versions`;
    counter.calls = 0;
    await table[method]();
    report({ work, unit: "calls", lakepath: counter.calls, target: { atMost } });
    report({ work: `${work}: time`, unit: "ms", lakepath: (await repeated(async () => table[method]())).ms });
  }
  assert.equal((await table.listVersions()).length, VERSIONS);
}

/** LanceDB for Node cleans up only within `optimize`, so the table is compacted already. @param {string} root */
async function cleanup(root) {
  /** @param {(copy: string) => Promise<unknown>} clean */
  const onCopy = async (clean) => {
    const copy = tempDir();
    // LanceDB leaves files that are younger than the version which stays.
    cpSync(root, copy, { recursive: true, preserveTimestamps: true });
    const { ms } = await cpuTime(() => clean(copy));
    const left = readdirSync(join(copy, "t.lance"), { recursive: true, encoding: "utf8" });
    rmSync(copy, { recursive: true });
    return { ms, left: left.filter((path) => /\.(lance|manifest)$/.test(path)).sort() };
  };
  const ours = [];
  const theirs = [];
  for (let run = 0; run < 3; run++) {
    const lakepath = await onCopy(async (copy) =>
      (await (await connect(copy, { storage })).openTable("t")).cleanupOldVersions({ olderThan: soon() }),
    );
    const peer = await onCopy(async (copy) =>
      (await (await lancedb.connect(copy)).openTable("t")).optimize({ cleanupOlderThan: new Date() }),
    );
    assert.deepEqual(lakepath.left, peer.left);
    ours.push(lakepath.ms);
    theirs.push(peer.ms);
  }
  report({
    work: "Clean up 1,000 versions",
    unit: "ms",
    lakepath: median(ours),
    peer: ["@lancedb/lancedb", median(theirs)],
    target: { faster: 2 },
  });
}

async function versions() {
  const root = tempDir();
  const table = await (await connect(root, { storage })).createTable("t", [{ id: 1, text: "note" }]);
  for (let id = 2; id < VERSIONS; id++) await table.add([{ id, text: "note" }]);
  await table.optimize();
  await listing(root);
  await idle(root);
  await cleanup(root);
}

/** Each table is a copy of one with a row. @param {number} count */
async function cascade(count) {
  const root = tempDir();
  const sample = await (await connect(tempDir(), { storage })).createTable("t", [{ id: 1 }]);
  const db = await connect(root, { storage });
  await db.createNamespace(["ns"]);
  const operations = Array.from({ length: count }, (_, index) => ({
    action: /** @type {const} */ ("declareTable"),
    request: { id: ["ns", `t${index}`] },
  }));
  await db.namespaceClient().batch({ operations });
  for (const folder of readdirSync(root).filter((name) => name !== "__manifest"))
    cpSync(new URL(sample.location, "file:"), join(root, folder), { recursive: true });
  const { ms } = await cpuTime(() => db.dropNamespace(["ns"], { behavior: "cascade" }));
  assert.deepEqual(readdirSync(root), ["__manifest"]);
  return ms;
}

async function cascades() {
  await cascade(200);
  const tenth = await cascade(500);
  report({
    work: "A cascade of 5,000 tables on disk",
    unit: "ms",
    lakepath: await cascade(5000),
    peer: ["500", tenth],
    target: { atMostTimes: 13 },
  });
}

/** Gives the storage calls of three nights: with fragments to merge, with nothing to do, and with versions to delete. */
async function nights(/** @type {boolean} */ isOneByOne) {
  const { counter, counting } = counted(memory());
  const open = () => connect("s3://lake/db", { storage: counting, manifestEnabled: true });
  const db = await open();
  const tenants = Array.from({ length: 200 }, (_, index) => [`tenant${index}`]);
  for (const tenant of tenants) {
    await db.createNamespace(tenant);
    const table = await db.createTable("t", [{ id: 1 }], tenant);
    for (const id of [2, 3]) await table.add([{ id }]);
  }
  const calls = [];
  for (const cleanupOlderThan of ["7d", "7d", soon()]) {
    counter.calls = 0;
    if (!isOneByOne) await (await open()).optimizeTables([], { cleanupOlderThan });
    else
      for (const tenant of tenants)
        await (await (await open()).openTable("t", tenant)).optimize({ cleanupOlderThan });
    calls.push(counter.calls);
  }
  for (const tenant of tenants) {
    const kept = await (await db.openTable("t", tenant)).listVersions();
    assert.deepEqual(
      kept.map(({ metadata }) => metadata),
      [{ total_rows: "3", total_fragments: "1" }],
    );
  }
  return calls;
}

async function tenants() {
  const together = await nights(false);
  const oneByOne = await nights(true);
  for (const [night, what] of ["fragments to merge", "nothing to do", "versions to delete"].entries()) {
    report({
      work: `Optimize 200 tenants with ${what}`,
      unit: "calls",
      lakepath: together[night] ?? Number.NaN,
      peer: ["one at a time", oneByOne[night] ?? Number.NaN],
      target: { atMostTimes: 0.6 },
    });
  }
}

await versions();
await cascades();
await tenants();
