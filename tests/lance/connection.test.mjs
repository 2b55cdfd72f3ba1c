import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { connect, connectNamespace, connectNamespaceSync, Session } from "lakepath";
import { memory } from "lakepath/adapters";
import { withFaults, withLog } from "lakepath/testing";
import { skipPauses, tempDir } from "../support/index.mjs";

const URI = "s3://bucket/db";
const ROWS = [{ id: 1 }, { id: 2 }];
const MANAGED = { table_version_tracking_enabled: "true" };
const ROUTES = {
  listing: {},
  namespace: { manifestEnabled: true },
  managed: { manifestEnabled: true, namespaceClientProperties: MANAGED },
};

const keys = (storage) => storage.list("").objects.map(({ key }) => key);
const writes = ({ requests }) => requests.filter(({ method }) => method === "put" || method === "delete");

for (const [route, options] of Object.entries(ROUTES)) {
  describe(`on the ${route} route`, () => {
    const open = (storage = memory(), more = {}) => connect(URI, { ...options, storage, ...more });

    test("the modes create, exist_ok and overwrite", async () => {
      const db = await open();
      const state = async (table) => [await table.version(), await table.countRows()];
      assert.deepEqual(await state(await db.createTable("t", ROWS)), [1, 2]);
      await assert.rejects(db.createTable("t", ROWS), { code: "TableAlreadyExists" });
      assert.deepEqual(await state(await db.createTable("t", [{ id: 3 }], { mode: "exist_ok" })), [1, 2]);
      assert.deepEqual(await state(await db.createTable("t", [{ a: "x" }], { mode: "overwrite" })), [2, 1]);
      assert.deepEqual(await state(await db.createEmptyTable("e", { id: "int32" })), [1, 0]);
      assert.deepEqual(await db.tableNames(), ["e", "t"]);
    });

    test("bad names, rows and settings are refused before anything is written", async () => {
      const storage = withLog(memory());
      const db = await open(storage);
      await assert.rejects(db.createTable("org/model-v1", ROWS), { code: "InvalidTableName" });
      await assert.rejects(db.createTable("t", [{ vector: [1] }, { vector: [1, 2] }]), { code: "Schema" });
      await assert.rejects(db.createTable("t", ROWS, { schema: { id: "string" } }), { code: "Schema" });
      await assert.rejects(
        db.createTable("t", ROWS, { dataStorageVersion: "legacy" }),
        /data_storage_version/,
      );
      assert.deepEqual(storage.requests, []);
    });

    for (const fault of ["error", "lost-reply"]) {
      test(`after an outage from any request on (${fault}), the name can be created again`, async (t) => {
        skipPauses(t);
        for (let start = 0, reached = true; reached; start++) {
          const storage = memory();
          reached = false;
          const failing = withFaults(storage, (_, index) => {
            reached ||= index === start;
            return index === start ? fault : index > start && "denied";
          });
          const acknowledged = await (await open(failing)).createTable("t", ROWS).catch(() => undefined);
          const db = await open(storage);
          const committed = await db.openTable("t").catch(() => undefined);
          assert.ok(committed || !acknowledged, `request ${start}`);
          assert.equal(
            await (committed ?? (await db.createTable("t", ROWS))).countRows(),
            2,
            `request ${start}`,
          );
        }
      });

      test(`an add with one fault (${fault}) lands once if it succeeds, and not at all if it fails`, async (t) => {
        skipPauses(t);
        for (let start = 0, reached = true; reached; start++) {
          const storage = memory();
          let left = Number.POSITIVE_INFINITY;
          const table = await (await open(withFaults(storage, () => left-- === 0 && fault))).createTable(
            "t",
            ROWS,
          );
          left = start;
          const added = await table.add([{ id: 3 }]).catch(() => undefined);
          reached = left < 0;
          assert.equal(
            await (await (await open(storage)).openTable("t")).countRows(),
            added ? 3 : 2,
            `${start}`,
          );
        }
      });
    }

    test("of racing creators one wins, and the losers leave no files", async () => {
      const storage = memory();
      const racers = await Promise.all([1, 2, 3, 4].map(() => open(storage)));
      const outcomes = await Promise.allSettled(racers.map((db) => db.createTable("t", ROWS)));
      const codes = outcomes.map(({ reason }) => reason?.code ?? "won").sort();
      assert.deepEqual(codes, ["TableAlreadyExists", "TableAlreadyExists", "TableAlreadyExists", "won"]);
      assert.equal(keys(storage).filter((key) => /t\.lance\/(data|_versions)/.test(key)).length, 2);
    });

    test("racing writers get consecutive versions and lose no rows", async () => {
      const storage = memory();
      await (await open(storage)).createTable("t", ROWS);
      const tables = await Promise.all([1, 2, 3, 4].map(async () => (await open(storage)).openTable("t")));
      const adds = await Promise.all(Array.from({ length: 40 }, (_, id) => tables[id % 4].add([{ id }])));
      // Each connection's first add goes at once, and its other nine share a commit.
      assert.deepEqual(new Set(adds.map(({ version }) => version)), new Set([2, 3, 4, 5, 6, 7, 8, 9]));
      await tables[0].checkoutLatest();
      assert.equal(await tables[0].countRows(), 42);
    });

    test("an add that races a change of schema is checked against the new one", async () => {
      const storage = memory();
      const db = await open(storage);
      await db.createTable("t", ROWS);
      const put = async (key, ...rest) => {
        if (key.includes("/data/")) await db.createTable("t", [{ name: "x" }], { mode: "overwrite" });
        return storage.put(key, ...rest);
      };
      const table = await (await open({ ...withLog(storage), put })).openTable("t");
      await assert.rejects(table.add(ROWS), { code: "Schema" });
      assert.equal(await (await db.openTable("t")).countRows(), 1);
    });

    test("an add is not lost to a version number that was pruned during its upload", async () => {
      const storage = memory();
      const rival = await (await open(storage)).createTable("t", ROWS);
      const put = async (key, ...rest) => {
        if (key.includes("/data/")) {
          await rival.add(ROWS);
          await rival.add(ROWS);
          storage.delete(
            keys(storage)
              .filter((name) => name.includes("t.lance/_versions/"))
              .slice(1),
          );
        }
        return storage.put(key, ...rest);
      };
      const table = await (await open({ ...withLog(storage), put })).openTable("t");
      assert.deepEqual(await table.add(ROWS), { version: 4 });
      assert.equal(await table.countRows(), 8);
    });

    test("paging gives every table once, for every limit", async () => {
      const db = await open();
      const names = [...Array.from({ length: 15 }, (_, index) => `t${index}`), "users", "users-old"].sort();
      for (const name of names) await db.createTable(name, ROWS);
      assert.deepEqual(await db.tableNames(), names);
      for (let limit = 1; limit <= names.length + 1; limit++) {
        const [paged, named] = [[], []];
        let page = {};
        do {
          page = await db.listTables({ limit, pageToken: page.pageToken });
          paged.push(...page.tables);
          named.push(...(await db.tableNames({ limit, startAfter: named.at(-1) })));
        } while (page.pageToken);
        assert.deepEqual([paged.sort(), named], [names, names]);
      }
    });

    test("reads write nothing, and a read-only connection refuses writes", async () => {
      const storage = withLog(memory());
      await (await open(storage)).createTable("t", ROWS);
      storage.requests.length = 0;
      const db = await open(storage, { readOnly: true });
      const table = await db.openTable("t");
      await Promise.all([
        db.tableNames(),
        table.listVersions(),
        db.namespaceClient().describeTable({ id: ["t"] }),
      ]);
      const attempts = [
        table.add(ROWS),
        db.createTable("u", ROWS),
        db.dropTable("t"),
        db.createNamespace(["n"]),
      ];
      for (const { reason } of await Promise.allSettled(attempts)) assert.equal(reason.code, "NotSupported");
      assert.deepEqual(writes(storage), []);
    });
  });
}

test("an open table sees others' writes as its read consistency says, and its own always", async () => {
  const storage = memory();
  const writer = await (await connect(URI, { storage })).createTable("t", ROWS);
  const open = async (readConsistencyInterval) =>
    (await connect(URI, { storage, readConsistencyInterval })).openTable("t");
  const tables = await Promise.all([undefined, 0, 0.01, 3600].map(open));
  await writer.add(ROWS);
  await setTimeout(20);
  assert.deepEqual(await Promise.all(tables.map((table) => table.countRows())), [2, 4, 4, 2]);
  await tables[0].add(ROWS);
  assert.equal(await tables[0].countRows(), 6);

  await tables[1].checkout(1);
  assert.equal(await tables[1].version(), 1);
  await assert.rejects(tables[1].add(ROWS), /checkoutLatest/);
  await tables[1].checkoutLatest();
  assert.deepEqual(await tables[1].add(ROWS, { mode: "overwrite" }), { version: 4 });
  assert.equal(await tables[1].countRows(), 2);
});

test("a session shares its cache within its bound, and never between different storages", async () => {
  const [one, other] = [withLog(memory()), withLog(memory())];
  for (const [storage, name] of [
    [one, "a"],
    [other, "b"],
  ]) {
    await (await connect(URI, { storage })).createNamespace([name]);
  }
  const downloads = async (storage, session, name) => {
    storage.requests.length = 0;
    const db = await connect(URI, { storage, session });
    assert.deepEqual((await db.listNamespaces()).namespaces, [name]);
    db.close();
    return storage.requests.some(({ method }) => method === "get");
  };
  const [session, tiny] = [new Session(), new Session(null, 1)];
  assert.deepEqual([await downloads(one, session, "a"), await downloads(one, session, "a")], [true, false]);
  assert.equal(await downloads(other, session, "b"), true);
  assert.deepEqual([await downloads(one, tiny, "a"), await downloads(one, tiny, "a")], [true, true]);
  assert.ok(session.sizeBytes() > 0n && tiny.sizeBytes() === 0n);
});

test("rename and clone follow the route", async () => {
  const storage = memory();
  const [listing, managed] = [
    await connect(URI, { storage }),
    await connect(URI, { ...ROUTES.managed, storage }),
  ];
  for (const name of ["a", "b"]) await listing.createNamespace([name]);
  const { location } = await listing.createTable("t", ROWS, ["a"]);
  await assert.rejects(listing.renameTable("t", "u", { namespacePath: ["a"] }), { code: "NotSupported" });
  await assert.rejects(managed.cloneTable("copy", location), { code: "NotSupported" });
  await managed.renameTable("t", "u", { namespacePath: ["a"], newNamespacePath: ["b"] });
  assert.equal((await listing.openTable("u", ["b"])).location, location);
});

test("bare memory:// holds child tables, and a layout places them", async () => {
  const layout = { type: "full-hierarchy", namespace: "{name}-{uuid}", tabular: "{name}-{uuid}" };
  const db = await connect("memory://", { manifestEnabled: true, layout });
  await db.createNamespace(["prod"]);
  await db.createTable("items", ROWS, ["prod"]);
  assert.match(
    (await db.openTable("items", ["prod"])).location,
    /^memory:\/\/\/prod-[\da-f-]{36}\/items-[\da-f-]{36}$/,
  );
});

test("a layout may be a file's bytes", async () => {
  const layout = Buffer.from('type: tabular-only\ntabular: "t-{uuid}"');
  const db = await connect("memory://", { manifestEnabled: true, layout });
  await db.createNamespace(["prod"]);
  assert.match((await db.createTable("items", ROWS, ["prod"])).location, /\/t-[\da-f-]{36}$/);
});

test("a clone's source is dropped only after the clone, or by force", async () => {
  const db = await connect("memory://db");
  const clone = async () => db.cloneTable("copy", (await db.createTable("a-source", ROWS)).location);
  await clone();
  await assert.rejects(db.dropTable("a-source"), /copy/);
  await db.dropAllTables();
  assert.deepEqual(await db.tableNames(), []);
  await clone();
  await db.dropTable("a-source", [], { force: true });
  assert.deepEqual(await db.tableNames(), ["copy"]);
});

test("a database whose commits need DynamoDB or a mirror is read but not written", async () => {
  const storage = withLog(memory());
  await (await connect(URI, { storage })).createTable("t", ROWS);
  storage.requests.length = 0;
  for (const uri of ["s3+ddb://bucket/db?ddbTableName=c", `${URI}?engine=ddb`, `${URI}?mirroredStore=/m`]) {
    const db = await connect(uri, { storage });
    const table = await db.openTable("t");
    assert.equal(await table.countRows(), 2);
    await assert.rejects(table.add(ROWS), { code: "NotSupported", message: /DynamoDB|mirror/ });
    await assert.rejects(db.dropTable("t"), { code: "NotSupported" });
  }
  assert.deepEqual(writes(storage), []);
});

test("a writer callback's own error comes back, and the name stays usable", async () => {
  const db = await connect("memory://db", ROUTES.namespace);
  const mine = new RangeError("engine failed");
  await assert.rejects(
    db.createTable("t", () => Promise.reject(mine)),
    (thrown) => thrown === mine,
  );
  await assert.rejects(
    db.createTable("t", () => 1n),
    { code: "InvalidTableState" },
  );
  await assert.rejects(db.openTable("t"), { code: "TableNotFound" });
  await db.createTable("t", ROWS);
  assert.equal(await (await db.createTable("t", assert.fail, { existOk: true })).countRows(), 2);
});

test("arguments that a method does not know are refused", async () => {
  const db = await connect("memory://db", ROUTES.namespace);
  const table = await db.createTable("t", ROWS);
  const calls = [
    () => db.dropTable("t", { namespace: ["prod"] }),
    () => db.dropTable("t", "prod"),
    () => db.openTable("t", [], { namespacePath: ["prod"] }),
    () => db.createTable("u", ROWS, { namespace: ["prod"] }),
    () => db.createTable("u", ROWS, "prod"),
    () => db.createTable("u", ROWS, [], "overwrite"),
    () => db.createTable("u", ROWS, [], 1),
    () => db.createTable("u", ROWS, {}, ["prod"]),
    () => db.createTable("u", ROWS, { mode: "replace" }),
    () => db.createEmptyTable("u"),
    () => db.renameTable("t", "u", ["prod"]),
    () => db.dropAllTables("prod"),
    () => db.tableNames({ limit: -1 }),
    () => db.dropTable(),
    () => table.add(ROWS, { mode: "upsert" }),
    () => table.checkout(),
    () => table.checkout(Number.NaN),
    () => db.createTable("u", ROWS, { writer() {} }),
    () => connect("memory://db", { manifest: true }),
    () => connect("memory://db", { readConsistencyInterval: -1 }),
    () => connect("memory://db", { pushdownOperations: ["DropTable"] }),
    () => connectNamespace("dir", {}),
    () => connectNamespace("rest", {}),
    () => connectNamespace("glue", {}),
  ];
  for (const call of calls) await assert.rejects(call(), { code: "InvalidInput" }, String(call));
  assert.deepEqual(await db.tableNames(), ["t"]);
});

test("a synchronous connection gives plain values over memory and the file system", () => {
  const folder = join(tempDir(), "my db?");
  for (const root of ["memory://db", folder]) {
    const db = connectNamespaceSync("dir", { root, ...MANAGED });
    assert.equal(existsSync(folder), false);
    assert.deepEqual(db.createTable("t", ROWS).add(ROWS), { version: 2 });
    assert.deepEqual(db.tableNames(), ["t"]);
    assert.throws(() => db.openTable("u"), { code: "TableNotFound" });
  }
  assert.ok(existsSync(join(folder, "t.lance/data")));
  const storage = { ...withLog(memory()), list: async () => assert.fail() };
  assert.throws(() => connectNamespaceSync("dir", { root: URI }, { storage }).tableNames(), /synchronous/);
});

test("a connection crowded out of memory by others carries on", async () => {
  const db = await connect("memory://db", ROUTES.namespace);
  const table = await db.createTable("t", ROWS);
  for (let count = 0; count < 300; count++) await connect("memory://other");
  await table.add(ROWS);
  assert.equal(await (await db.openTable("t")).countRows(), 4);
  db.close();
  await assert.rejects(db.tableNames(), /closed/);
  assert.deepEqual(await table.add(ROWS), { version: 3 });
});

test("connections and tables show no credentials", async () => {
  const options = { storage: memory(), storageOptions: { aws_secret_access_key: "SECRET" } };
  const db = await connect(`${URI}?token=SECRET`, options);
  const table = await db.createTable("t", ROWS);
  assert.doesNotMatch(
    [inspect([db, table]), JSON.stringify([db, table]), db.display(), table.display()].join(),
    /SECRET/,
  );
});
