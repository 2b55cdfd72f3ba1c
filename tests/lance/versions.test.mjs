import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { keysOf, ROOT, watched } from "../edge/client.mjs";
import { lakepath, readTree, tempDir } from "../support/index.mjs";

const soon = () => new Date(Date.now() + 60_000);
const numbers = async (table, options) => (await table.listVersions(options)).map(({ version }) => version);

/** A table whose version N has N rows, in a data file of its own. */
async function overwritten(db, versions, path = []) {
  const table = await db.createTable("t", [{ id: 0 }], path);
  for (let length = 2; length <= versions; length++)
    await table.add(
      Array.from({ length }, (_, id) => ({ id })),
      { mode: "overwrite" },
    );
  return table;
}

test("tags are made, moved, listed and deleted, and each mistake has its code", async () => {
  const table = await overwritten(await connect(ROOT, { storage: memory() }), 3);
  const tags = await table.tags();
  await tags.create("stable", 1);
  await tags.update("stable", 2);
  assert.equal(await tags.getVersion("stable"), 2);
  assert.deepEqual(Object.keys(await tags.list()), ["stable"]);
  await assert.rejects(tags.create("stable", 3), { code: "TableTagAlreadyExists" });
  await assert.rejects(tags.create("late", 9), { code: "TableVersionNotFound" });
  for (const name of ["", "a/b", "../x", "a.lock", "a b", "größe"])
    await assert.rejects(tags.create(name, 1), { code: "InvalidInput" });
  await tags.delete("stable");
  for (const call of ["getVersion", "delete", "update"])
    await assert.rejects(tags[call]("stable", 1), { code: "TableTagNotFound" });
});

test("restore needs a checkout, and leaves the table writable at a new version", async () => {
  const table = await overwritten(await connect(ROOT, { storage: memory() }), 3);
  await assert.rejects(table.restore(), /check out a version/);
  await table.checkout(1);
  await assert.rejects(table.restore(2), /too many arguments/);
  await table.restore();
  assert.deepEqual([await table.add([{ id: 5 }]), await table.countRows()], [{ version: 5 }, 2]);
});

test("a limit reads only the newest versions", async () => {
  let calls = 0;
  const table = await overwritten(await connect(ROOT, { storage: watched(memory(), () => calls++) }), 40);
  calls = 0;
  assert.deepEqual(await numbers(table, { limit: 3 }), [38, 39, 40]);
  assert.ok(calls <= 5, `${calls} calls`);
});

test("cleanup keeps what is young, latest, tagged, cloned or named by no version", async () => {
  const storage = memory();
  const db = await connect(ROOT, { storage });
  const table = await overwritten(db, 5);
  await (await table.tags()).create("kept", 2);
  await db.cloneTable("c", table.location, { sourceVersion: 3 });
  await storage.put("db/t.lance/data/uncommitted.lance", new Uint8Array(1));
  const before = await keysOf(storage);
  assert.deepEqual((await table.cleanupOldVersions()).versions, []);
  const planned = await table.cleanupOldVersions({ olderThan: soon(), dryRun: true });
  assert.deepEqual([planned.versions, await keysOf(storage)], [[1, 3, 4], before]);
  assert.deepEqual(await table.cleanupOldVersions({ olderThan: soon() }), planned);
  assert.deepEqual(await numbers(table), [2, 5]);
  assert.equal((await keysOf(storage, "db/t.lance/data/")).length, 4);
  assert.deepEqual(
    (await db.namespaceClient().doctor()).findings.filter((f) => f.severity === "error"),
    [],
  );
});

test("cleanup takes no option that it could misread", async () => {
  const table = await overwritten(await connect(ROOT, { storage: memory() }), 2);
  const times = [new Date(Number.NaN), Date.now(), 7, "7", "2020-01-01", ""];
  for (const options of [
    soon(),
    { dry_run: true },
    { dryRun: "yes" },
    ...times.map((olderThan) => ({ olderThan })),
  ])
    await assert.rejects(
      table.cleanupOldVersions(options),
      { code: "InvalidInput" },
      JSON.stringify(options),
    );
});

test("the note of a cleanup that was cut short, in format 1, is finished", async () => {
  const root = tempDir();
  const table = await overwritten(await connect(root), 1);
  const folder = join(root, "t.lance");
  const live = Object.keys(readTree(folder)).filter((key) => key.startsWith("data/"));
  mkdirSync(join(folder, "_lakepath_cleanup"));
  writeFileSync(join(folder, "data/old.lance"), "x");
  writeFileSync(
    join(folder, "_lakepath_cleanup/a.json"),
    `{"version":1,"versions":[],"files":["data/old.lance","${live}"]}`,
  );
  assert.equal((await table.cleanupOldVersions()).filesRemoved, 1);
  assert.deepEqual(
    Object.keys(readTree(folder)).filter((key) => key.startsWith("data/")),
    live,
  );
});

async function tenants() {
  const [storage, state] = [memory(), { commits: 0, refuses: false }];
  const watch = (method, key) => {
    if (method === "put" && /__manifest\/_versions\/.*manifest$/.test(key)) state.commits++;
    if (method === "delete" && state.refuses) throw new Error("injected");
  };
  const db = await connect(ROOT, { storage: watched(storage, watch), manifestEnabled: true });
  for (const path of [["acme"], ["acme", "eu"], ["acme2"]]) {
    await db.createNamespace(path);
    for (const name of ["a", "b"]) await db.createTable(name, [{ id: 1 }], path);
  }
  state.commits = 0;
  return {
    db,
    state,
    dataFiles: async () => (await keysOf(storage)).filter((key) => /_acme.*\/data\//.test(key)),
  };
}

test("a cascade is one commit, and is run again if deleting failed", async () => {
  const { db, state, dataFiles } = await tenants();
  await assert.rejects(db.dropNamespace(["acme"]), { code: "NamespaceNotEmpty" });
  state.refuses = true;
  await assert.rejects(db.dropNamespace(["acme"], { behavior: "cascade" }), { kind: "storage" });
  assert.deepEqual([(await db.listNamespaces()).namespaces, state.commits], [["acme2"], 1]);
  state.refuses = false;
  await db.dropNamespace(["acme"], { behavior: "cascade" });
  assert.deepEqual(
    (await dataFiles()).map((key) => key.includes("_acme2$")),
    [true, true],
  );
  assert.deepEqual((await db.namespaceClient().doctor()).findings, []);
});

test("dropAllTables is one commit", async () => {
  const { db, state, dataFiles } = await tenants();
  await db.dropAllTables(["acme"]);
  assert.deepEqual([state.commits, (await dataFiles()).length], [1, 4]);
});

test("the commands list, tag, restore, clean up and offboard", async () => {
  const root = tempDir();
  const db = await connect(root, { manifestEnabled: true });
  await db.createNamespace(["a"]);
  await overwritten(db, 3, ["a"]);
  const run = async (command, ...args) => (await lakepath(["lance", command, root, ...args])).stdout;
  assert.match(await run("tag", "a/t", "good", "2"), /good names version 2/);
  assert.match(await run("history", "a/t", "--limit", "2"), /\n +3 .*\n +2 .*good\nThere are older/);
  assert.match(await run("restore", "a/t", "good"), /version 4, with 2 rows/);
  assert.match(await run("describe", "a/t"), /version 4, 2 rows/);
  assert.match(await run("cleanup", "a/t", "--older-than", "0", "--dry-run"), /Would delete 2 versions/);
  assert.match(await run("tag", "a/t", "good", "--delete"), /no longer names version 2/);
  assert.match(await run("cleanup", "a/t", "--older-than", "0"), /Deleted 3 versions/);

  const { location } = (await db.namespaceClient().listAll()).tables[0];
  assert.equal((await lakepath(["lance", "remove-folder", root, location])).status, 2);
  await run("deregister", "a/t");
  assert.match(await run("doctor"), /lakepath lance remove-folder/);
  assert.match(await run("remove-folder", location), /^Deleted/);
  await overwritten(db, 1, ["a"]);
  assert.match(await run("drop-namespace", "a", "--cascade"), /is gone/);
  assert.deepEqual(
    Object.keys(readTree(root)).filter((key) => !key.startsWith("__manifest")),
    [],
  );
});
