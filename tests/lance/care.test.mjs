import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { keysOf, ROOT, watched } from "../edge/client.mjs";
import { lakepath, readTree, seeded, tempDir } from "../support/index.mjs";

const soon = () => new Date(Date.now() + 60_000);
const paths = ({ tables }) => tables.map(({ id }) => id.join("/"));
const ids = async (table) => (await table.query().toArray()).map(({ id }) => id);

/** Each table has `writes` versions, and the last holds the row `writes` unless they are appends. */
async function fill(db, tables, { writes = 3, mode = "overwrite" } = {}) {
  for (const id of tables.map((path) => path.split("/"))) {
    for (let depth = 1; depth < id.length; depth++)
      await db.createNamespace(id.slice(0, depth), { mode: "exist_ok" });
    const table = await db.createTable(id.at(-1), [{ id: 1 }], id.slice(0, -1));
    for (let row = 2; row <= writes; row++) await table.add([{ id: row }], { mode });
  }
  return db;
}

/** A database in memory, and a connection to it whose storage calls go past `spy.before`. */
async function spied(tables, options, connectOptions) {
  const storage = memory();
  const other = await fill(await connect(ROOT, { storage, ...connectOptions }), tables, options);
  const spy = { calls: 0, before() {} };
  const counting = watched(storage, (...call) => {
    spy.calls++;
    return spy.before(...call);
  });
  const db = await connect(ROOT, { storage: counting, ...connectOptions });
  spy.calls = 0;
  return { storage, other, spy, db };
}

const TREE = ["a/b/t", "a/t", "a-b/t", "ab/t", "top"];
const MANAGED = {
  manifestEnabled: true,
  namespaceClientProperties: { table_version_tracking_enabled: "true" },
};

for (const [route, options] of Object.entries({
  listing: {},
  manifest: { manifestEnabled: true },
  managed: MANAGED,
}))
  test(`a run takes a namespace with all below it, or the root, on the ${route} route`, async () => {
    const { db, storage, spy } = await spied(TREE, {}, options);
    const before = await keysOf(storage);
    const dry = await db.cleanupTables([], { olderThan: soon(), dryRun: true });
    assert.deepEqual([paths(dry), dry.calls], [TREE, spy.calls]);
    assert.deepEqual(await keysOf(storage), before);

    const part = await db.cleanupTables(["a"], { olderThan: soon() });
    assert.deepEqual(part.tables, dry.tables.slice(0, 2));
    assert.deepEqual([part.tables[0].oldVersionsRemoved, part.tables[0].filesRemoved], [2, 2]);
    const rest = await db.cleanupTables([], { olderThan: soon() });
    assert.deepEqual(
      rest.tables.map((table) => table.filesRemoved),
      [0, 0, 2, 2, 2],
    );
    assert.equal(rest.cursor, undefined);
    for (const { id } of rest.tables)
      assert.deepEqual(await ids(await db.openTable(id.at(-1), id.slice(0, -1))), [3]);
  });

test("by default a week of versions stays, and idle tables cost two or three calls", async () => {
  const tenants = Array.from({ length: 20 }, (_, index) => `n${index}/t`);
  const { db } = await spied(tenants, { mode: "append" });
  const { tables, calls } = await db.optimizeTables([]);
  for (const table of tables)
    assert.deepEqual([table.fragmentsRemoved, table.fragmentsAdded, table.oldVersionsRemoved], [3, 1, 0]);
  assert.ok(calls <= 20 * 17, `${calls}`);
  assert.equal((await db.cleanupTables([])).calls, 2 + 20 * 2);
  assert.equal((await db.optimizeTables([])).calls, 2 + 20 * 3);
});

test("one table with nothing to do costs the same few reads however many versions it has", async () => {
  for (const writes of [3, 60]) {
    const { db, spy } = await spied(["t"], { writes, mode: "append" });
    const table = await db.openTable("t");
    await table.optimize();
    for (const [work, reads] of [
      ["cleanupOldVersions", 1],
      ["optimize", 3],
    ]) {
      let gets = 0;
      spy.before = (method) => (gets += method === "get");
      await table[work]();
      assert.equal(gets, reads, work);
    }
  }
});

test("runs within any budget come to every table once", async () => {
  const random = seeded(26);
  const tenants = Array.from({ length: 12 }, (_, index) => `é ${index + 10}$/t`);
  for (const maxCalls of [1, 30, 130, 200, 500]) {
    const { db, other, spy } = await spied([]);
    for (const tenant of tenants) await fill(other, [tenant], { writes: 1 + random.int(6), mode: "append" });
    await (await (await other.openTable("t", ["é 11$"])).tags()).create("first", 1);
    const seen = [];
    let cursor;
    do {
      spy.calls = 0;
      const report = await db.optimizeTables([], { cleanupOlderThan: soon(), maxCalls, cursor });
      assert.ok(report.tables.length > 0 && report.tables.every(({ error }) => !error));
      assert.ok(
        spy.calls <= maxCalls || (maxCalls < 130 && report.tables.length === 1),
        `${spy.calls} of ${maxCalls}`,
      );
      seen.push(...paths(report));
      cursor = report.cursor;
    } while (cursor);
    assert.deepEqual(seen, tenants);
    for (const [namespace] of tenants.map((tenant) => tenant.split("/"))) {
      const [oldest, ...others] = await (await db.openTable("t", [namespace])).listVersions();
      assert.ok(namespace === "é 11$" ? oldest.version === 1 : others.length === 0, namespace);
    }
  }
});

test("a cursor outlives its table, and fits only its own kind of run", async () => {
  const { db } = await spied(["a/1", "a/2", "b/1"]);
  const { cursor } = await db.cleanupTables([], { maxCalls: 1 });
  await db.dropTable("1", ["a"]);
  assert.deepEqual(paths(await db.cleanupTables([], { cursor })), ["a/2", "b/1"]);
  const misfits = [
    () => db.cleanupTables(["a"], { cursor }),
    () => db.cleanupTables([], { cursor, dryRun: true }),
    () => db.optimizeTables([], { cursor }),
    () => db.cleanupTables([], { cursor: "b" }),
  ];
  for (const misfit of misfits) await assert.rejects(misfit, { code: "InvalidInput", message: /cursor/ });
});

test("no slip of an argument reaches a table", async () => {
  const { db, storage } = await spied(TREE);
  const before = await keysOf(storage);
  const olderThan = soon();
  for (const path of [undefined, null, "", "a", { olderThan }, [undefined], [null]])
    await assert.rejects(db.cleanupTables(path, { olderThan }), { code: "InvalidInput" });
  for (const path of [[""], ["a", ""], ["A"], ["top"], ["a", "t"], ["a$b"]])
    await assert.rejects(db.cleanupTables(path, { olderThan }), { code: "NamespaceNotFound" });
  for (const slip of [
    { dryrun: true },
    { dryRun: "no" },
    { maxCalls: 0 },
    { maxCalls: -1 },
    { olderThan: 0 },
  ])
    await assert.rejects(db.cleanupTables([], { olderThan, ...slip }), { code: "InvalidInput" });
  await assert.rejects(db.optimizeTables([], { dryRun: true }), { code: "InvalidInput" });
  const readOnly = await connect(ROOT, { storage, readOnly: true });
  await assert.rejects(readOnly.cleanupTables([], { olderThan }), { code: "NotSupported" });
  assert.deepEqual(await keysOf(storage), before);
});

test("deregistered and merely declared tables are left alone", async () => {
  for (const manifestEnabled of [false, true]) {
    const { db, storage } = await spied(["gone", "a/gone"], {}, { manifestEnabled });
    for (const id of [["gone"], ["a", "gone"]]) await db.namespaceClient().deregisterTable({ id });
    await db.namespaceClient().declareTable({ id: ["a", "new"] });
    const before = await keysOf(storage);
    const { tables } = await db.optimizeTables([], { cleanupOlderThan: soon() });
    assert.ok(tables.every(({ error }) => !error));
    assert.deepEqual(await keysOf(storage), before);
  }
});

test("wherever storage fails, the other tables are done or reported, and a later run finishes", async () => {
  for (let failing = 1, isReached = true; isReached; failing++) {
    const { db, other, storage, spy } = await spied(["a", "b"], { writes: 2 });
    await other.cloneTable("c", `${ROOT}/b.lance`, { sourceVersion: 1 });
    spy.before = (method) => {
      // Puts are tried again after a pause.
      if (spy.calls === failing && method !== "put") throw new Error("no answer");
    };
    const report = await db
      .cleanupTables([], { olderThan: soon() })
      .catch((error) => assert.ok(failing <= 2, error));
    isReached = spy.calls >= failing;
    for (const { id, error, oldVersionsRemoved } of report?.tables ?? [])
      assert.ok(error || id[0] === "c" || oldVersionsRemoved === 1, `${failing}`);
    assert.equal(report?.tables.length ?? 3, 3);
    await other.cleanupTables([], { olderThan: soon() });
    const data = (await keysOf(storage)).filter((key) => key.includes("/data/"));
    assert.equal(data.length, 3, `${failing}`);
    for (const [name, rows] of Object.entries({ a: [2], b: [2], c: [1] }))
      assert.deepEqual(await ids(await other.openTable(name)), rows);
  }
});

test("a clone that leaves no record, made at any moment of a run, stays whole", async () => {
  const template = await spied(["a", "z"], { writes: 2 });
  await template.other.cloneTable("c", `${ROOT}/z.lance`, { sourceVersion: 1 });
  const name = "_versions/18446744073709551614.manifest";
  const cloned = await template.storage.get(`db/c.lance/${name}`);
  await template.other.dropTable("c");
  await fill(template.other, ["reused"], { writes: 1 });
  await template.other.createNamespace(["n"]);
  const { location } = await template.other.namespaceClient().declareTable({ id: ["n", "declared"] });
  const keys = (await keysOf(template.storage)).filter((key) => !key.includes("_lakepath_clones"));

  // Neither place is a new folder in the root, which is all that a second look would find.
  for (const [folder, id] of [
    ["db/reused.lance", ["reused"]],
    [decodeURIComponent(location).replace(ROOT, "db"), ["declared", ["n"]]],
  ]) {
    let moment = 1;
    for (let isCloned = true; isCloned; moment++) {
      const { db, other, storage, spy } = await spied([]);
      for (const key of keys) await storage.put(key, await template.storage.get(key));
      isCloned = false;
      spy.before = async () => {
        if (spy.calls !== moment || !(await storage.head(`db/z.lance/${name}`))) return;
        await storage.put(`${folder}/${name}`, cloned);
        isCloned = true;
      };
      const { tables } = await db.cleanupTables([], { olderThan: soon() });
      assert.equal(tables.at(-1).filesRemoved, isCloned ? 0 : 1, `${folder} at ${moment}`);
      if (isCloned) assert.deepEqual(await ids(await other.openTable(...id)), [1]);
    }
    assert.ok(moment > 50);
  }
});

test("the commands go on after a broken table, and exit with its status", async () => {
  const root = tempDir();
  await fill(await connect(root), ["a", "b", "n/c"], { mode: "append" });
  const versions = join(root, "a.lance/_versions");
  writeFileSync(join(versions, readdirSync(versions).sort().at(-1)), "damaged");
  const { status, stdout, stderr } = await lakepath(["lance", "cleanup", root, "--all", "--older-than", "0"]);
  assert.equal(status, 3);
  assert.match(stderr, /error: a: .*manifest/);
  assert.match(
    stdout,
    /b: deleted 2 versions.*\nn\/c: deleted 2 versions.*\nChecked 3 tables .*; 1 with an error/,
  );

  const optimize = async (...more) =>
    JSON.parse((await lakepath(["lance", "optimize", root, "--json", ...more])).stdout);
  const { cursor } = await optimize("--all", "--max-calls", "1");
  const { tables } = await optimize("--all", "--cursor", cursor);
  assert.deepEqual(
    tables.map((table) => [table.id, table["fragments-removed"]]),
    [
      [["b"], 3],
      [["n", "c"], 3],
    ],
  );
  assert.deepEqual(paths(await optimize("--namespace", "n")), ["n/c"]);
});

test("an empty or mistyped word on the command line cleans nothing", async () => {
  const root = tempDir();
  await fill(await connect(root), ["top", "n/t"]);
  const before = readTree(root);
  const slips = [
    [root],
    [root, ""],
    [root, "/"],
    [root, "n"],
    [root, "n/"],
    [root, "", "--all"],
    [root, "top", "--max-calls", "5"],
    [root, "--namespace", ""],
    [root, "--namespace", "/"],
    [root, "--namespace", "n/"],
    [root, "--namespace", "m"],
    [root, "--namespace", "n", "--all"],
    ["", "--all"],
    [join(root, "none"), "--all"],
  ];
  for (const [index, slip] of slips.entries()) {
    const command = ["lance", index % 2 ? "cleanup" : "optimize", ...slip, "--older-than", "0"];
    const { status, stderr } = await lakepath(command, { cwd: root });
    assert.ok(status === 1 || status === 2, `${slip}: ${stderr}`);
  }
  assert.deepEqual(readTree(root), before);
});

test("a cascade lists the root no more often for many tables than for a few", async () => {
  async function rootListings(tables) {
    const inner = memory();
    let listings = 0;
    const list = (prefix, options) => {
      if (!prefix.slice("db/".length).includes("/")) listings++;
      return inner.list(prefix, options);
    };
    const db = await connect("s3://lake/db", { storage: { ...inner, list }, manifestEnabled: true });
    await db.createNamespace(["ns"]);
    for (let index = 0; index < tables; index++) await db.createTable(`t${index}`, [{ id: 1 }], ["ns"]);
    listings = 0;
    await db.dropNamespace(["ns"], { behavior: "cascade" });
    return listings;
  }
  assert.equal(await rootListings(12), await rootListings(3));
});
