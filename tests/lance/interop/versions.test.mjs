import assert from "node:assert/strict";
import { readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { LANCEDBS, needs, tempDir } from "../../support/index.mjs";
import { startPeer } from "./peer.mjs";

const rows = (from, length) => Array.from({ length }, (_, at) => ({ id: from + at, meta: { tags: ["a"] } }));
const soon = () => new Date(Date.now() + 60_000);

describe("versions beside real LanceDB", await needs(LANCEDBS[0]), () => {
  let peer;
  before(async () => {
    peer = await startPeer();
  });
  after(() => peer.stop());

  /** Versions 1 to 5: created, indexed, a row deleted, overwritten, indexed. */
  async function written(storageOptions = {}) {
    const root = tempDir();
    const db = await lancedb.connect(root, { storageOptions });
    const theirs = await db.createTable("t", rows(0, 300));
    await theirs.createIndex("id");
    await theirs.delete("id = 7");
    await theirs.add(rows(1000, 5), { mode: "overwrite" });
    await theirs.createIndex("id");
    const ours = await (await connect(root)).openTable("t");
    return { theirs, ours, location: join(root, "t.lance") };
  }

  test("each reads and changes the other's tags", async () => {
    const { theirs, ours } = await written();
    const both = [await ours.tags(), await theirs.tags()];
    for (const [maker, other] of [both, both.toReversed()]) {
      const name = "v1.0-rc_1";
      await maker.create(name, 2);
      await other.update(name, 3);
      assert.equal(await maker.getVersion(name), 3);
      const [left, right] = [await maker.list(), await other.list()];
      assert.deepEqual(left[name].manifestSize, right[name].manifestSize);
      await other.delete(name);
      assert.deepEqual(await maker.list(), {});
    }
    await both[1].create("größe", 2);
    await assert.rejects(both[1].list(), /Not found/, "why lakepath makes no such tag");
    assert.equal((await both[0].list()).größe.version, 2);
    await both[0].delete("größe");
    assert.deepEqual(await both[1].list(), {});
  });

  for (const stable of ["false", "true"]) {
    test(`a restored version keeps its index and deletions, stable row ids ${stable}`, async () => {
      const { theirs, ours, location } = await written({ newTableEnableStableRowIds: stable });
      await ours.checkout(3);
      await ours.restore();
      await ours.add(rows(2000, 1));
      await theirs.checkoutLatest();
      await theirs.add(rows(3000, 1));
      assert.deepEqual([await theirs.countRows("id < 10"), (await theirs.listIndices()).length], [9, 1]);
      const counts = { 1: 300, 2: 300, 3: 299, 4: 5, 5: 5, 6: 299, 7: 300, 8: 301 };
      assert.deepEqual(await peer.ask({ do: "validate", location }), counts);
    });
  }

  test("a leftover folder stays while LanceDB's clone reads it, or a table is a link to it", async () => {
    const root = tempDir();
    const theirs = await lancedb.connect(root);
    for (const name of ["source", "linked"]) await theirs.createTable(name, rows(0, 1));
    await (await theirs.cloneTable("c", join(root, "source.lance"))).add(rows(1, 1), { mode: "overwrite" });
    renameSync(join(root, "linked.lance"), join(root, "real"));
    symlinkSync("real", join(root, "linked.lance"));
    const client = (await connect(root, { manifestEnabled: true })).namespaceClient();
    await client.deregisterTable({ id: ["source"] });
    await assert.rejects(client.removeFolder({ location: "source.lance" }), /c.lance reads files of/);
    await assert.rejects(client.removeFolder({ location: "real" }), /may be a link/);
  });

  test("a base path that is no table is healthy; a branch is not cloned, nor its version deleted", async () => {
    const root = tempDir();
    const location = join(root, "t.lance");
    assert.equal(await peer.ask({ do: "with_base", location, base: join(root, "outside") }), null);
    const db = await connect(root);
    const { findings } = await db.namespaceClient().doctor();
    assert.deepEqual(findings.map(({ code }) => code).sort(), ["shallow-clone", "unknown-folder"]);
    await peer.ask({ do: "branch", location, name: "x", version: 1 });
    await assert.rejects(db.cloneTable("c", join(location, "tree/x")), { code: "NotSupported" });
    const request = { id: ["t"], ranges: [{ start_version: 0, end_version: -1 }] };
    await assert.rejects(db.namespaceClient().batchDeleteTableVersions(request), /needs version 1/);
  });

  test("cleanup leaves whole what a tag and a branch need, and nothing else once they are gone", async () => {
    const { theirs, ours, location } = await written();
    await (await theirs.tags()).create("kept", 3);
    assert.deepEqual((await ours.cleanupOldVersions({ olderThan: soon() })).versions, [1, 2, 4]);
    assert.deepEqual(await peer.ask({ do: "validate", location }), { 3: 299, 5: 5 });
    await theirs.checkout("kept");
    assert.equal(await theirs.countRows("id < 10"), 9);
    await theirs.checkoutLatest();
    await (await theirs.tags()).delete("kept");
    await ours.cleanupOldVersions({ olderThan: soon() });
    const left = ["data", "_indices", "_deletions"].map((name) => readdirSync(join(location, name)).length);
    assert.deepEqual([left, await theirs.countRows("id = 1002")], [[1, 1, 0], 1]);

    assert.equal(await peer.ask({ do: "branch", location, name: "try/it", version: 5 }), null);
    assert.equal((await theirs.add(rows(0, 1), { mode: "overwrite" })).version, 6);
    await ours.cleanupOldVersions({ olderThan: soon() });
    assert.deepEqual(await peer.ask({ do: "validate", location, branch: "try/it" }), { 6: 10 });
  });
});
