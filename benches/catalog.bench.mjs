// The directory namespace beside pylance 15's DirectoryNamespace, on catalogs that pylance wrote: one
// namespace with 10,000 or 100,000 tables in random order. Both sides check for a newer catalog version
// on every call, and neither syncs its writes to disk, since pylance does not. "Warm" calls go to an open
// connection and "cold" ones open a new one, in a process that is already running. Each figure is the
// median of a series of calls without its first quarter, and the answers are compared. Requests are
// counted by a proxy in front of MinIO.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { connectNamespace } from "lakepath";
import { fileSystem } from "lakepath/node";
import { LANCEDBS, ROOT, startMinio, startPython, tempDir } from "../tests/support/index.mjs";
import { report, time } from "./measure.mjs";

/** @typedef {Record<string, string>} Properties */
/** @typedef {"describe" | "list" | "declare"} Action */

const minio = await startMinio();
const proxy = await minio.counted();
const pylance = await startPython(LANCEDBS[0], [join(ROOT, "benches/catalog_peer.py")], { env: proxy.env });

/** @param {Properties} properties */
async function open(properties) {
  const storage = properties.root?.startsWith("s3:") ? undefined : fileSystem("/", { durable: false });
  return connectNamespace("dir", properties, { storage });
}

/**
 * @param {Awaited<ReturnType<typeof open>>} db
 * @param {Action} action
 * @param {string} [name]
 */
async function work(db, action, name = "") {
  const client = db.namespaceClient();
  if (action === "list") return (await client.listTables({ id: ["ns"] })).tables;
  return (await client[`${action}Table`]({ id: ["ns", name] })).location;
}

/**
 * Times both sides, each calling once for every name.
 * @param {"warm" | "cold"} state
 * @param {Action} action
 * @param {string[]} names
 * @param {Properties} ours
 * @param {Properties} theirs
 */
async function compare(state, action, names, ours, theirs = ours) {
  const peer = await pylance.ask([state, theirs, action, names]);
  const db = await open(ours);
  const warmup = names.length >> 2;
  let result;
  const lakepath = await time(
    async (run) => {
      const used = state === "cold" ? await open(ours) : db;
      result = await work(used, action, names[run]);
      // Python frees its connection at once, too.
      if (used !== db) used.close();
    },
    { runs: names.length - warmup, warmup },
  );
  if (action !== "declare") assert.deepEqual(result, peer.result);
  return { unit: "ms", lakepath, peer: /** @type {[string, number]} */ (["pylance", peer.ms]) };
}

/** @param {number} count Names spread over the first 10,000 tables. */
const existing = (count) =>
  Array.from({ length: count }, (_, run) => `table_${String((run * 7919) % 10_000).padStart(6, "0")}`);

/** @param {number} tables */
async function onDisk(tables) {
  const properties = { root: tempDir() };
  await pylance.ask(["generate", properties, tables]);
  return properties;
}

async function measureTimes() {
  const [small, large] = [await onDisk(10_000), await onDisk(100_000)];
  report({
    work: "Describe a table, warm, 10,000 entries",
    ...(await compare("warm", "describe", existing(4000), small)),
    target: { faster: 6 },
  });
  report({
    work: "List 10,000 tables",
    ...(await compare("warm", "list", existing(40), small)),
    target: { faster: 3 },
  });

  const [ours, theirs] = [{ root: tempDir() }, { root: tempDir() }];
  for (const { root } of [ours, theirs]) cpSync(small.root, root, { recursive: true });
  const names = existing(40).map((name) => `${name}_new`);
  report({
    work: "Declare one table among 10,000",
    ...(await compare("warm", "declare", names, ours, theirs)),
    target: { faster: 3 },
  });
  assert.deepEqual(
    (await pylance.ask(["cold", ours, "list", [""]])).result,
    await work(await open(theirs), "list"),
  );

  const few = await compare("cold", "describe", existing(40), small);
  const many = await compare("cold", "describe", existing(40), large);
  report({ work: "Open cold and describe, 10,000 entries", ...few });
  report({ work: "Open cold and describe, 100,000 entries", ...many });
  const lists = [
    await compare("cold", "list", existing(20), small),
    await compare("cold", "list", existing(8), large),
  ];
  for (const [what, [tenth, whole]] of Object.entries({ describe: [few, many], list: lists })) {
    report({
      work: `Open cold and ${what}, ten times the entries`,
      unit: "ms",
      lakepath: whole?.lakepath ?? Number.NaN,
      peer: ["itself at 10,000", tenth?.lakepath ?? Number.NaN],
      target: { atMostTimes: 13 },
    });
  }
}

/** @param {number} count */
async function batchTimes(count) {
  const layout = { type: "full-hierarchy", namespace: "{name}", tabular: "{name}" };
  const client = (await connectNamespace("dir", { root: "memory://batch" }, { layout })).namespaceClient();
  await client.createNamespace({ id: ["ns"] });
  /** @type {Record<string, number>} */
  const times = {};
  for (const action of /** @type {const} */ (["declare", "deregister", "register", "drop"])) {
    const operations = Array.from({ length: count }, (_, index) => ({
      action: /** @type {const} */ (`${action}Table`),
      request: { id: ["ns", `t${index}`], ...(action === "register" && { location: `ns/t${index}` }) },
    }));
    times[action] = await time(() => client.batch({ operations }), { runs: 1, warmup: 0 });
  }
  return times;
}

async function measureBatches() {
  await batchTimes(3000);
  const [tenth, whole] = [await batchTimes(1000), await batchTimes(10_000)];
  for (const [action, lakepath] of Object.entries(whole)) {
    report({
      work: `A batch of 10,000 to ${action}, under a layout`,
      unit: "ms",
      lakepath,
      peer: ["1,000", tenth[action] ?? Number.NaN],
      target: { atMostTimes: 13 },
    });
  }
}

async function countRequests() {
  const options = Object.entries(proxy.storageOptions).map(([key, value]) => [`storage.${key}`, value]);
  const properties = { root: `s3://${minio.bucket}/db`, ...Object.fromEntries(options) };
  await pylance.ask(["generate", properties, 10_000]);
  const db = await open(properties);
  /** @param {(name: string) => Promise<unknown>} call Made twice, so that the second finds all it can cache. */
  const requests = async (call) => {
    await call("table_000001");
    proxy.requests.length = 0;
    await call("table_000002");
    return proxy.requests.length;
  };
  /** @type {[state: "warm" | "cold", action: Action, budget: number][]} */
  const rows = [
    ["warm", "describe", 1],
    ["cold", "describe", 4],
    ["warm", "declare", 5],
  ];
  for (const [state, action, atMost] of rows) {
    /** @param {string} name @param {string} side */
    const named = (name, side) => (action === "declare" ? `${name}_${side}` : name);
    const theirs = await requests((name) =>
      pylance.ask([state, properties, action, [named(name, "theirs")]]),
    );
    const lakepath = await requests(async (name) =>
      work(state === "cold" ? await open(properties) : db, action, named(name, "ours")),
    );
    report({
      work: `S3 requests: ${state} ${action}`,
      unit: "requests",
      lakepath,
      peer: ["pylance", theirs],
      target: { atMost },
    });
  }
}

try {
  await measureTimes();
  await measureBatches();
  await countRequests();
} finally {
  await pylance.stop();
  await minio.stop();
}
