// What writing rows takes in memory and on disk. Each case runs in a process of its own, since a peak never falls.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { createHandler } from "lakepath/edge";
import { fileSystem } from "lakepath/node";
import { importTestPackage, tempDir } from "../tests/support/index.mjs";
import { report } from "./measure.mjs";

const arrow = await importTestPackage("apache-arrow");
const MIB = 2 ** 20;
const DIMENSION = 1536;
const ROWS = 5000;
const DATA_MIB = (ROWS * DIMENSION * 4) / MIB;
const SCHEMA = { id: "int32", vector: `float32[${DIMENSION}]` };

/** @param {number} id */
const row = (id) => ({ id, vector: new Array(DIMENSION).fill(id + 0.1) });
/** @param {number} count */
const objects = (count) => Array.from({ length: count }, (_, id) => row(id));

/** @param {number} length */
function columns(length) {
  const item = new arrow.Float32();
  const child = arrow.makeData({ type: item, data: new Float32Array(length * DIMENSION).fill(0.1) });
  const type = new arrow.FixedSizeList(DIMENSION, new arrow.Field("item", item, true));
  const vector = arrow.makeVector(arrow.makeData({ type, length, child }));
  return new arrow.Table({ id: arrow.makeVector(new Int32Array(length)), vector });
}

async function* stream() {
  for (let id = 0; id < ROWS * 10; id++) yield row(id);
}

/**
 * How far the peak rises, once a small write has compiled the code.
 * @param {"create" | "add"} method @param {() => any} make @param {number} count
 */
async function rise(method, make, count = ROWS) {
  const db = await connect(tempDir(), { storage: fileSystem("/", { durable: false }) });
  let table = await db.createEmptyTable("t", SCHEMA);
  for (const few of [objects(20), columns(20)]) await db.createTable("few", few, { mode: "overwrite" });
  const rows = make();
  await sleep(500);
  const before = process.memoryUsage.rss();
  if (method === "add") await table.add(rows);
  else table = await db.createTable("new", rows);
  const peak = process.resourceUsage().maxRSS * 1024;
  assert.equal(await table.countRows(), count);
  return (peak - before) / MIB;
}

/** What a Worker would count: the module's memory, and the heap and the buffers that are in use. */
async function served() {
  const disk = fileSystem(tempDir(), { durable: false });
  const inUse = () => {
    globalThis.gc?.();
    globalThis.gc?.();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  };
  const body = arrow.tableToIPC(columns(2550));
  const before = inUse();
  let peak = 0;
  /** @type {typeof disk.put} */
  const put = async (...given) => {
    await sleep(20);
    peak = Math.max(peak, inUse());
    return disk.put(...given);
  };
  const handler = createHandler({ root: "s3://lake/db", storage: { ...disk, put }, auth: "open" });
  /** @param {string} path */
  const post = async (path) => {
    let sent = 0;
    /** @param {ReadableStreamDefaultController} out */
    const pull = (out) => {
      out.enqueue(body.slice(sent, sent + 65_536));
      sent += 65_536;
      if (sent >= body.length) out.close();
    };
    const init = { method: "POST", body: new ReadableStream({ pull }), duplex: "half" };
    assert.equal((await handler(new Request(`http://lake.test/v1/table/t/${path}`, init))).status, 200);
  };
  await post("create");
  await Promise.all(Array.from({ length: 6 }, () => post("insert")));
  return (peak - before) / MIB;
}

/** @type {Record<string, [measure: () => Promise<number>, atMost: number]>} */
const CASES = {
  "create 29 MiB of vectors from Arrow": [() => rise("create", () => columns(ROWS)), 3 * DATA_MIB],
  "add them from Arrow": [() => rise("add", () => columns(ROWS)), 3 * DATA_MIB],
  "create them from objects": [() => rise("create", () => objects(ROWS)), 3 * DATA_MIB],
  "add them from objects": [() => rise("add", () => objects(ROWS)), 3 * DATA_MIB],
  "add ten times as many from a stream": [() => rise("add", stream, ROWS * 10), 3 * DATA_MIB],
  "serve six inserts of 15 MiB at once": [served, 128e6 / MIB],
};

const own = CASES[process.env.LAKEPATH_WRITE_CASE ?? ""];
if (own) console.log(await own[0]());
else {
  for (const [name, [, atMost]] of Object.entries(CASES)) {
    const env = { ...process.env, LAKEPATH_WRITE_CASE: name };
    const printed = execFileSync(process.execPath, ["--expose-gc", process.argv[1] ?? ""], { env });
    report({ work: `Memory to ${name}`, unit: "MiB", lakepath: Number(printed), target: { atMost } });
  }
  const storage = memory();
  const table = await (await connect("s3://lake/db", { storage })).createEmptyTable("t", SCHEMA);
  await table.add(Array.from({ length: 10_000 }, (_, id) => ({ id })));
  const { objects: files } = await storage.list("db/t.lance/data/");
  report({
    work: "Write 10,000 ids without their 1,536-float vector",
    unit: "KB",
    lakepath: files.reduce((sum, { size }) => sum + size, 0) / 1000,
    target: { atMost: 45 },
  });
}
