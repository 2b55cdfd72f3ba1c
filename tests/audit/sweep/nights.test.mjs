// What can change between the run that moves a file and the run that deletes it.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { icebergTable, lakepath, tempDir } from "../../support/index.mjs";
import { DAY, keys, pass, TOP, TRASH, world } from "./world.mjs";

/** An interceptor for a store whose clock is `ms` ahead of this machine's. */
const skewed = (ms) => (_, perform) => {
  pass(ms);
  try {
    return perform();
  } finally {
    pass(-ms);
  }
};

for (const [what, ms] of [
  ["ahead", -30 * DAY],
  ["behind", 2 * DAY],
])
  test(`a machine whose clock is ${what} moves nothing`, async () => {
    const lake = world();
    const report = await lake.sweep({}, skewed(ms));
    assert.match(report.stopped, /this machine's clock says/);
    assert.deepEqual([report.run, lake.all(TRASH)], [null, []]);
    lake.assertAsAtFirst();
  });

test("a machine whose clock is ahead empties nothing", async () => {
  const lake = world();
  const { run } = await lake.sweep();
  pass(30 * DAY);
  const report = await lake.sweep({}, skewed(-30 * DAY));
  pass(-30 * DAY);
  assert.deepEqual(report.emptied, []);
  assert.match(report.stopped, /this machine's clock says/);
  await lake.sweep({ undo: run });
  lake.assertAsAtFirst();
});

test("a file that is rewritten while a slow copy holds up its batch stays", async () => {
  const lake = world();
  const rewritten = lake.read(lake.stray).toUpperCase();
  const report = await lake.sweep({}, ({ method, args }, perform) => {
    const answer = perform();
    // This copy gives no `sourceTag`, so the delete has no condition.
    if (method === "copy" && args[0] === lake.stray) {
      pass(60_000);
      lake.put(TOP + lake.stray, rewritten);
    }
    return answer;
  });
  assert.deepEqual([keys(report.left), lake.read(lake.stray)], [[lake.stray], rewritten]);
});

test("a catalog that lacks a table does not empty that table's trash", async () => {
  const lake = world();
  await lake.sweep();
  lake.writers.rollback();
  pass(8 * DAY);
  const partial = lake.csv().replace(/\norders.*/, "");
  const report = await lake.sweep({ catalog: partial });
  assert.deepEqual(report.emptied, []);
  assert.match(report.warnings.join(), /not live in the catalog/);
  await lake.sweep();
  lake.assertTablesWhole();
});

test("a soft-deleted table keeps its trash, and gets back what it needs when it is undropped", async () => {
  const lake = world();
  const { run } = await lake.sweep();
  const stored = lake.all(`${TRASH}${run}/files/`);
  lake.writers.rollback();
  pass(8 * DAY);
  const tabulars = [...lake.catalog].map(([name, { location, start }]) => ({
    kind: "table",
    namespace: ["s"],
    name,
    uuid: `00000000-0000-4000-8000-00000000000${name.length}`,
    ...(name === "orders"
      ? { state: "soft-deleted", location: null }
      : { state: "live", location, "metadata-location": start }),
  }));
  const catalog = {
    "lakepath-snapshot": 1,
    "taken-at": new Date(Date.now()).toISOString(),
    warehouse: { name: "demo" },
    namespaces: [],
    tabulars,
  };
  const report = await lake.sweep({ catalog });
  assert.deepEqual([report.stopped, report.emptied], [null, []]);
  assert.match(report.warnings.join(), /not live in the catalog/);
  assert.deepEqual(lake.all(`${TRASH}${run}/files/`), stored);
  await lake.sweep();
  lake.assertTablesWhole();
});

test("an earlier run's trash is listed once for each search", async () => {
  const lake = world();
  const { run } = await lake.sweep();
  pass(8 * DAY);
  let listings = 0;
  const report = await lake.sweep({ unclaimed: true }, ({ method, args }, perform) => {
    if (method === "list" && args[0] === TRASH + run) listings++;
    return perform();
  });
  assert.deepEqual([report.moved.length > 0, report.emptied[0].run, listings], [true, run, 2]);
});

test("the trash of a dropped table is emptied once its folder has gone", async () => {
  const lake = world();
  await lake.sweep();
  lake.catalog.delete("orders");
  for (let night = 0; night < 10; night++) {
    pass(DAY);
    assert.equal((await lake.sweep({ unclaimed: true })).stopped, null);
  }
  assert.deepEqual(lake.all(), lake.all("wh/users/"));
});

test("a copy that a table misses stays, even if the record no longer names it", async () => {
  const lake = world();
  const { run } = await lake.sweep();
  const key = `${TRASH}${run}/record.json`;
  lake.put(TOP + key, JSON.stringify({ ...JSON.parse(lake.read(key)), files: {} }));
  lake.writers.add_files();
  pass(8 * DAY);
  assert.deepEqual((await lake.sweep()).damaged, ["s.users"]);
  assert.ok(lake.read(`${TRASH}${run}/files/${lake.stray}`));
});

test("a new table in a dropped one's folder does not get its files back", async () => {
  const lake = world();
  await lake.sweep({ unclaimed: true });
  pass(DAY);
  const location = `${TOP}wh/old`;
  const { files, start } = icebergTable(location, [], { number: 0 });
  for (const [path, content] of files) lake.put(path, content);
  lake.catalog.set("old", { location, start, needs: [] });
  assert.deepEqual((await lake.sweep({ unclaimed: true })).restored, []);
  pass(7 * DAY);
  await lake.sweep({ unclaimed: true });
  assert.deepEqual([lake.all(TRASH), lake.all("wh/old/").length], [[], 1]);
});

/** A warehouse on disk with the table `t`, these other files and a CSV, each as many days old as `ages` says. */
function onDisk(ages) {
  const cwd = tempDir(Object.fromEntries(Object.keys(ages).map((path) => [path, "a"])));
  const { files, start } = icebergTable(`${cwd}/wh/t`, []);
  mkdirSync(dirname(start), { recursive: true });
  for (const [path, content] of files) writeFileSync(path, content);
  const save = () => writeFileSync(join(cwd, "tables.csv"), `name,metadata_location\nt,${start}\n`);
  save();
  for (const [path, days] of Object.entries(ages)) utimesSync(join(cwd, path), daysAgo(days), daysAgo(days));
  const run = async (...args) =>
    (await lakepath(["sweep", "--catalog", "tables.csv", "--yes", "--json", ...args], { cwd })).json();
  return { cwd, save, run };
}

/** By the real clock, which the command reads. */
const daysAgo = (days) => new Date(performance.timeOrigin - days * DAY);

test("the command takes no folder that is newer than its CSV", async () => {
  const { run } = onDisk({ "wh/dropped/data/a.parquet": 30, "tables.csv": 20, "wh/new/data/a.parquet": 10 });
  const { moved, warnings } = await run("--unclaimed");
  assert.deepEqual(
    moved.map(({ location }) => location.split("/wh/")[1]),
    ["dropped/data/a.parquet"],
  );
  assert.match(warnings.join(), /newer than the catalog's file/);
});

test("the command empties no trash on the word of an old CSV", async () => {
  const { cwd, save, run } = onDisk({ "wh/t/data/stray.parquet": 30, "tables.csv": 20 });
  const record = join(cwd, "wh/_lakepath_trash", (await run()).run, "record.json");
  const times = { started: daysAgo(8), finished: daysAgo(8) };
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record)), ...times }));
  const { emptied, warnings } = await run();
  assert.deepEqual(emptied, []);
  assert.match(warnings.join(), /not emptied until the catalog/);
  save();
  assert.equal((await run()).emptied.length, 1);
});
