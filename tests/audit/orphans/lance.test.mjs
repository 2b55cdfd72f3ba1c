import assert from "node:assert/strict";
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { connect, mergeOrphans, orphans, snapshotLance } from "lakepath";
import { fileSystem } from "lakepath/node";
import {
  fixture,
  fixtureNames,
  LANCEDBS,
  needs,
  python,
  readTree,
  startPython,
  tempDir,
} from "../../support/index.mjs";

const search = async (root, options) =>
  orphans({ catalog: await snapshotLance(root), olderThan: 0, ...options });

for (const name of fixtureNames()) {
  test(`the recorded database "${name}" has no orphans, and all its files are counted`, async () => {
    const { root } = fixture(name);
    const [report, files] = [await search(root), Object.values(readTree(root))];
    assert.deepEqual([report.orphans, report.missing, report.unreadable], [[], [], []]);
    assert.deepEqual(report.totals, { objects: files.length, bytes: Buffer.concat(files).length });
  });
}

test(
  "files that only pruned versions named are orphans, and LanceDB reads on without them",
  await needs(LANCEDBS[0]),
  async (t) => {
    const root = tempDir();
    const lancedb = await startPython(LANCEDBS[0], [
      fileURLToPath(new URL("database.py", import.meta.url)),
      root,
    ]);
    t.after(lancedb.stop);
    await lancedb.ask("build");
    const healthy = await search(root);
    assert.deepEqual(
      [healthy.orphans, healthy.missing, healthy.unreadable, healthy.unknown],
      [[], [], [], []],
    );
    assert.deepEqual(
      healthy.borrowed.map(({ table, from }) => [table, from]),
      [["clone", "t"]],
    );
    const row = (name) => healthy.tabulars.find((each) => each.name === name);
    assert.ok(row("t")["ref-bytes"] > 0 && row("pruned")["ref-bytes"] === 0);

    const versions = join(root, "pruned.lance/_versions");
    const old = readdirSync(versions)
      .filter((name) => name.endsWith(".manifest"))
      .sort()
      .slice(1);
    const oldBytes = Buffer.concat(old.map((name) => readTree(versions)[name])).length;
    for (const name of old) rmSync(join(versions, name));
    const [rows, report] = [await lancedb.ask("read"), await search(root)];
    const folders = report.orphans.map(({ location }) =>
      location.slice(`file://${root}/`.length).split("/", 2).join("/"),
    );
    assert.deepEqual(
      [...new Set(folders)],
      ["_deletions", "_indices", "data"].map((name) => `pruned.lance/${name}`),
    );
    assert.equal(report.summary.orphans.bytes, row("pruned")["history-bytes"] - oldBytes);
    for (const { location } of report.orphans) rmSync(new URL(location));
    assert.deepEqual(await lancedb.ask("read"), rows);

    const [data] = readdirSync(join(root, "pruned.lance/data"));
    rmSync(join(root, "pruned.lance/data", data));
    assert.deepEqual((await search(root)).missing, [
      { location: `file://${root}/pruned.lance/data/${data}`, table: "pruned", role: "data" },
    ]);
  },
);

test("a table whose versions go while they are read yields no orphans", async () => {
  const [{ root }, disk] = [fixture("mixed"), fileSystem()];
  const get = (key, range) => (key.includes("orders.lance/_versions/") ? null : disk.get(key, range));
  const report = await search(root, { storage: { ...disk, get } });
  assert.deepEqual([report.orphans, report.unreadable.map(({ table }) => table)], [[], ["orders"]]);
});

test("a link's target, and the files of a deregistered clone's source, are not called unneeded", async () => {
  const root = tempDir();
  const db = await connect(root);
  for (const name of ["source", "linked"]) await db.createTable(name, [{ id: 1 }]);
  await db.cloneTable("clone", join(root, "source.lance"));
  writeFileSync(join(root, "clone.lance/.lance-deregistered"), "");
  await (await db.openTable("source")).add([{ id: 2 }], { mode: "overwrite" });
  rmSync(join(root, "source.lance/_versions/18446744073709551614.manifest"));

  const link = join(root, "linked.lance/data", readdirSync(join(root, "linked.lance/data"))[0]);
  mkdirSync(join(root, "cold"));
  renameSync(link, join(root, "cold/file"));
  symlinkSync("../../cold/file", link);
  const { orphans, unclaimed, unknown } = await search(root);
  assert.deepEqual(
    [orphans, unclaimed, unknown.filter(({ reason }) => reason === "lookalike").length],
    [[], [], 2],
  );
});

/** Only the clone `z` still needs the first data file of `a`. */
async function borrowing() {
  const root = tempDir();
  const db = await connect(root);
  await db.createTable("a", [{ id: 1 }]);
  await db.cloneTable("z", join(root, "a.lance"));
  await (await db.openTable("a")).add([{ id: 2 }], { mode: "overwrite" });
  rmSync(join(root, "a.lance/_versions/18446744073709551614.manifest"));
  return root;
}

test("an unlisted clone that cannot be read makes a search incomplete, and a merge too", async () => {
  const [root, disk] = [await borrowing(), fileSystem()];
  writeFileSync(join(root, "z.lance/.lance-deregistered"), "");
  const reads = [() => Promise.reject(new Error("no")), async (key) => (await disk.get(key)).subarray(0, 9)];
  for (const read of reads) {
    const get = (key, range) => (key.includes("z.lance/_versions/") ? read(key) : disk.get(key, range));
    const storage = { ...disk, get };
    const shards = await Promise.all(["1/2", "2/2"].map((shard) => search(root, { storage, shard })));
    for (const report of [await search(root, { storage }), mergeOrphans(shards)]) {
      assert.deepEqual([report.incomplete, report.orphans], [true, []]);
      assert.equal(report.unreadable[0].table, `file://${root}/z.lance`);
    }
    assert.equal((await search(root, { storage, skip: [`file://${root}/z.lance`] })).incomplete, false);
  }
  writeFileSync(join(root, "z.lance/_versions/7.manifest"), "never committed");
  assert.equal((await search(root)).incomplete, false);
});

test("a shard on a machine that lacks the folder makes the merge incomplete", async () => {
  const root = await borrowing();
  const options = { catalog: await snapshotLance(root), olderThan: 0 };
  const keys = Object.keys(readTree(root)).map((key) => `file://${root}/${key}`);
  for (const listing of [{}, { listing: keys.join("\n") }]) {
    const first = await orphans({ ...options, ...listing, shard: "1/2" });
    renameSync(root, `${root}-away`);
    const second = await orphans({ ...options, ...listing, shard: "2/2" });
    renameSync(`${root}-away`, root);
    const report = mergeOrphans([first, second]);
    assert.deepEqual([report.incomplete, report.orphans], [true, []]);
  }
});

test(
  "an unlisted clone keeps an index whose files its version does not list",
  await needs(LANCEDBS[1]),
  async () => {
    const root = tempDir();
    const script = `import lance, pyarrow as pa
rows = pa.table({"id": range(50)})
source = lance.write_dataset(rows, "${root}/a.lance")
source.create_scalar_index("id", "BTREE")
source.shallow_clone("${root}/z.lance", source.version)
lance.write_dataset(rows, "${root}/a.lance", mode="overwrite")`;
    await python(LANCEDBS[1], ["-c", script]);
    const versions = join(root, "a.lance/_versions");
    const names = readdirSync(versions).filter((name) => name.endsWith(".manifest"));
    for (const name of names.sort().slice(1)) rmSync(join(versions, name));
    writeFileSync(join(root, "z.lance/.lance-deregistered"), "");
    // Older LanceDBs list no files, so the entries get the number of a field that nobody reads.
    for (const [name, bytes] of Object.entries(readTree(join(root, "z.lance/_versions")))) {
      for (const { index } of bytes.toString("latin1").matchAll(/page_(data|lookup)\.lance/g))
        bytes[index - 4] = 0x7a;
      writeFileSync(join(root, "z.lance/_versions", name), bytes);
    }
    const { orphans, unknown } = await search(root);
    assert.deepEqual(orphans, []);
    assert.ok(unknown.some(({ location }) => location.includes("a.lance/_indices/")));
  },
);

test("a catalog that has lost its versions makes nothing unclaimed", async () => {
  const { root } = fixture("mixed");
  rmSync(join(root, "__manifest/_versions"), { recursive: true });
  const { incomplete, unclaimed } = await search(root);
  assert.deepEqual([incomplete, unclaimed], [true, []]);
});

test("a clone that was made through a link to the root still keeps its source from being dropped", async () => {
  const folder = tempDir();
  const db = await connect(join(folder, "db"));
  await db.createTable("a", [{ id: 1 }]);
  symlinkSync("db", join(folder, "link"));
  await db.cloneTable("b", join(folder, "link/a.lance"));
  await assert.rejects(db.dropTable("a"), /holds the files of its shallow clone/);
});

test("nothing is unclaimed beside a blob column", await needs(LANCEDBS[0]), async () => {
  const root = tempDir({ "media/a.jpg": "picture" });
  const script = `import lance, pyarrow as pa
rows = pa.table([lance.blob_array(["file://${root}/media/a.jpg"])], schema=pa.schema([lance.blob_field("b")]))
lance.write_dataset(rows, "${root}/t.lance", data_storage_version="2.2", allow_external_blob_outside_bases=True)`;
  await python(LANCEDBS[0], ["-c", script]);
  const { unclaimed, unknown } = await search(root);
  assert.deepEqual([unclaimed, unknown.map(({ location }) => location)], [[], [`${root}/media/`]]);
});
