import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { orphans, snapshotLance } from "lakepath";
import { fileSystem } from "lakepath/node";
import {
  fixture,
  fixtureNames,
  LANCEDBS,
  needs,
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
