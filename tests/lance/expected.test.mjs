// A drop or a rename with `expected` reaches only the table that the caller saw.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { tempDir } from "../support/index.mjs";

const REFUSED = { code: "ConcurrentModification" };

async function seen(db, path) {
  const { location } = await db.createTable("t", [{ id: 1 }], path);
  const { version } = await db.namespaceClient().describeTableVersion({ id: [...path, "t"] });
  return { location, eTag: version.e_tag };
}

async function database(uri, options) {
  const db = await connect(uri, { manifestEnabled: true, ...options });
  await db.createNamespace(["prod"]);
  return db;
}

for (const path of [[], ["prod"]]) {
  test(`a drop in /${path} spares a namesake and a new version`, async () => {
    const db = await database(tempDir());
    const old = await seen(db, path);
    await db.dropTable("t", path, { expected: old });
    const expected = await seen(db, path);
    await assert.rejects(db.dropTable("t", path, { expected: old }), REFUSED);
    await assert.rejects(db.dropTable("t", path, { expected: { location: expected.location } }), REFUSED);
    await (await db.openTable("t", path)).add([{ id: 2 }]);
    await assert.rejects(db.dropTable("t", path, { expected }), REFUSED);
    await db.dropTable("t", path, { expected: { ...expected, version: 1 } });
    assert.deepEqual(await db.tableNames(path), []);
  });

  test(`a drop in /${path} spares a table that takes the name just before its first write`, async () => {
    const storage = memory();
    const rival = await database("memory://lake/db", { storage });
    const expected = await seen(rival, path);
    let isReplaced = false;
    async function put(...request) {
      if (!isReplaced) {
        isReplaced = true;
        await rival.dropTable("t", path);
        await rival.createTable("t", [{ id: 2 }, { id: 3 }], path);
      }
      return storage.put(...request);
    }
    const { get, head, list, delete: remove } = storage;
    const db = await connect("memory://lake/db", {
      manifestEnabled: true,
      storage: { get, head, list, delete: remove, put },
    });
    await assert.rejects(db.dropTable("t", path, { expected }), /another table|replaced|changed/);
    assert.equal(await (await rival.openTable("t", path)).countRows(), 2);
  });
}

test("a rename tells tables apart that a layout gives the same folder", async () => {
  const layout = { type: "full-hierarchy", namespace: "{name}", tabular: "{name}" };
  const db = await database(tempDir(), { layout });
  const rename = (expected) =>
    db.renameTable("t", "u", { namespacePath: ["prod"], expected: { ...expected, version: 1 } });
  const old = await seen(db, ["prod"]);
  await db.dropTable("t", ["prod"]);
  const expected = await seen(db, ["prod"]);
  assert.equal(expected.location, old.location);
  await assert.rejects(rename(old), REFUSED);
  await rename(expected);
  assert.deepEqual(await db.tableNames(["prod"]), ["u"]);
});

test("a route that cannot check it refuses the option", async () => {
  const db = await connect(tempDir());
  const { location } = await db.createTable("t", [{ id: 1 }]);
  await assert.rejects(db.dropTable("t", [], { expected: { location } }), { code: "NotSupported" });
  assert.deepEqual(await db.tableNames(), ["t"]);
});
