// What a Lance catalog lets a caller create: docs/lance/catalog.md and docs/lance/routing.md.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { connect, connectNamespace, route } from "lakepath";
import { memory } from "lakepath/adapters";
import { tempDir } from "../support/files.mjs";
import { boundaries, capped, MIB, refusals, times } from "./capped.mjs";

const UUID_BYTES = 36;

async function client(storage = memory(), root = "/db") {
  return (await connect(root, { manifestEnabled: true, storage })).namespaceClient();
}

async function declareIn(root, tabular) {
  const catalog = await client(memory(), root);
  await catalog.setLayout({ layout: { type: "tabular-only", tabular: `${tabular}{uuid}` } });
  await catalog.createNamespace({ id: ["a"] });
  await catalog.declareTable({ id: ["a", "t"] });
}

async function createInBatch(ids) {
  const operations = ids.map((id) => ({ action: "createNamespace", request: { id } }));
  await (await client()).batch({ operations, atomic: true });
}

async function publishStaged(size) {
  const storage = memory();
  const catalog = await client(storage);
  await catalog.declareTable({ id: ["t"] });
  storage.put("db/t.lance/_versions/staged", new Uint8Array(size));
  await catalog.createTableVersion({ id: ["t"], version: 1, manifest_path: "db/t.lance/_versions/staged" });
}

boundaries([
  [
    "levels of an id",
    32,
    (depth) => createInBatch(times(depth, (n) => Array(n + 1).fill("a"))),
    /at most 32 levels/,
  ],
  [
    "bytes of a name",
    1024,
    async (size) => (await client()).createNamespace({ id: ["x".repeat(size)] }),
    /^InvalidInput: .*at most 1024 bytes/,
  ],
  [
    "characters of a table's name",
    128,
    async (size) => (await connect("memory://")).createTable("x".repeat(size), [{ id: 1 }]),
    /^InvalidTableName: .*limit of 128/,
  ],
  [
    "bytes of a location's segment",
    255,
    (size) => declareIn("/db", "x".repeat(size - UUID_BYTES)),
    /longer than 255 bytes/,
  ],
  [
    "bytes of a location with its root",
    896,
    (size) => declareIn("/x".padEnd(1 + size - UUID_BYTES, `/${"x".repeat(99)}`), ""),
    /longer than 896 bytes/,
  ],
  [
    "operations in a batch",
    10_000,
    (count) => createInBatch(times(count, (n) => [`n${n}`])),
    /^InvalidInput: .*at most 10000 operations/,
  ],
  [
    "bytes of a staged manifest",
    32 * MIB,
    publishStaged,
    /^InvalidInput: .*limit of 32 MiB/,
    { module: 128 },
  ],
]);

refusals([
  [
    "a local file over 1 GiB",
    async () => {
      const file = "t.lance/_versions/1.manifest";
      const root = tempDir({ [file]: "" });
      truncateSync(join(root, file), 1024 * MIB + 1);
      await (await connect(root)).openTable("t");
    },
    /^Storage: .*1\.manifest is over the limit of 1 GiB/,
  ],
  [
    "a catalog's listing of more than 100,000 pages",
    async () => {
      let page = 0;
      const db = await connectNamespace({ listTables: () => ({ tables: [], page_token: `${page++}` }) });
      await db.tableNames(["a"]);
    },
    /^Storage: .*never ends/,
  ],
]);

capped("a remote database's name may have 64 characters", () => {
  const plan = (size) =>
    route(`db://${"x".repeat(size)}`, { apiKey: "key", region: "local", hostOverride: "http://127.0.0.1:1" });
  assert.match(plan(65).message, /at most 64 characters/);
  assert.equal(plan(64).error, undefined);
});
