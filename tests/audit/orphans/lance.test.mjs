import assert from "node:assert/strict";
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { connect, orphans, snapshotLance } from "lakepath";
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
