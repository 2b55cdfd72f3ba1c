import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { readTree, tempDir } from "../../support/index.mjs";

const MARKER = "ann-7f3e9c@example.com";
const FILTER = `owner = '${MARKER}'`;
const rows = (...owners) => owners.map((owner, id) => ({ id, owner, note: `written by ${owner}` }));

const holders = (root) =>
  Object.entries(readTree(root))
    .filter(([, bytes]) => bytes.includes(MARKER))
    .map(([path]) => path);

async function made(...parts) {
  const root = tempDir();
  const db = await lancedb.connect(root);
  const theirs = await db.createTable("t", parts[0]);
  for (const part of parts.slice(1)) await theirs.add(part);
  assert.notDeepEqual(holders(root), [], "the marker can be found while it is stored");
  return { root, db, theirs };
}

/** The manual's recipe. Gives what may have kept the rows. */
async function erase(root, name = "t", options = {}) {
  const table = await (await connect(root)).openTable(name);
  await table.delete("owner = $1", [MARKER]);
  const { retained } = await table.optimize({ cleanupOlderThan: "0s", ...options });
  return retained.map(({ reason }) => reason);
}

async function assertErased(root, name, options) {
  assert.deepEqual(await erase(root, name, options), []);
  assert.deepEqual(holders(root), []);
}

async function assertKept(root, reasons) {
  assert.deepEqual(await erase(root), reasons);
  assert.notDeepEqual(holders(root), []);
}

test("no byte is left of rows that were added, updated and merged", async () => {
  const { root, theirs } = await made(rows("bob", MARKER), rows(MARKER, "eve"));
  await theirs.update({ where: FILTER, values: { id: 9 } });
  await theirs.mergeInsert("owner").whenMatchedUpdateAll().execute(rows("eve"));
  await assertErased(root);
  await theirs.checkoutLatest();
  assert.deepEqual(
    (await theirs.query().toArray()).map(({ owner }) => owner),
    ["bob", "eve"],
  );
});

for (const who of ["lakepath", "LanceDB"]) {
  test(`nor of the filter of ${who}'s delete, when no fragment is left to rewrite`, async () => {
    const { root, theirs } = await made(rows("bob"), rows(MARKER));
    if (who === "LanceDB") await theirs.delete(FILTER);
    await assertErased(root);
    await theirs.checkoutLatest();
    await theirs.add(rows("eve"));
    assert.equal(await theirs.countRows(), 2);
  });
}

test("nor of a dropped column", async () => {
  const { root, theirs } = await made([{ id: 1, owner: "bob", note: MARKER }]);
  await theirs.dropColumns(["note"]);
  await assertErased(root);
});

test("the default age keeps the rows, and says so", async () => {
  const { root } = await made(rows("bob", MARKER));
  assert.deepEqual(await erase(root, "t", { cleanupOlderThan: undefined }), ["versions"]);
  assert.notDeepEqual(holders(root), []);
  await assertErased(root);
});

test("a tag keeps them until it is deleted", async () => {
  const { root, theirs } = await made(rows("bob", MARKER));
  await (await theirs.tags()).create("launch", 1);
  await assertKept(root, ["tags"]);
  await (await theirs.tags()).delete("launch");
  await assertErased(root);
});

test("an index keeps them until it is dropped", async () => {
  const { root, theirs } = await made(rows("bob", MARKER));
  await theirs.createIndex("owner");
  await assertKept(root, ["fragments", "index"]);
  await theirs.checkoutLatest();
  await theirs.dropIndex("owner_idx");
  await assertErased(root);
});

test("a clone keeps them until it is erased too", async () => {
  const { root, db } = await made(rows("bob", MARKER));
  await db.cloneTable("copy", join(root, "t.lance"));
  await assertKept(root, ["files"]);
  assert.deepEqual(await erase(root, "copy"), ["source"]);
  await assertErased(root, "t", { deleteUnverified: true });
  assert.equal((await (await db.openTable("copy")).query().toArray())[0].owner, "bob");
});

test("the file of a write that never committed keeps them until deleteUnverified", async () => {
  const { root } = await made(rows("bob", MARKER));
  writeFileSync(join(root, "t.lance/data/unfinished.lance"), MARKER);
  await assertKept(root, ["files"]);
  assert.deepEqual(await erase(root, "t", { deleteUnverified: true, cleanupOlderThan: "1h" }), ["files"]);
  await assertErased(root, "t", { deleteUnverified: true });
});

test("deleteUnverified spares what a tag, a clone or an index needs", async () => {
  const { root, db, theirs } = await made(rows("bob", MARKER), rows("eve"));
  await (await theirs.tags()).create("launch", 1);
  await db.cloneTable("copy", join(root, "t.lance"));
  await theirs.add(rows("joe"), { mode: "overwrite" });
  await theirs.createIndex("owner");
  await erase(root, "t", { deleteUnverified: true });
  assert.equal((await (await db.openTable("copy")).query().toArray()).length, 3);
  const table = await (await lancedb.connect(root)).openTable("t");
  assert.equal(await table.countRows("owner = 'joe'"), 1);
  await table.checkout("launch");
  assert.equal((await table.query().toArray()).length, 2);
});

test("a branch of the latest version keeps its own rows until it is deleted", async () => {
  const root = tempDir();
  const theirs = await (await lancedb.connect(root)).createTable("t", rows("bob"));
  const branches = await theirs.branches();
  await (await branches.create("draft")).add(rows(MARKER));
  await assertKept(root, ["files"]);
  await branches.delete("draft");
  await assertErased(root);
});
