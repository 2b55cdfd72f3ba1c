// Shards divide the work, offer nothing, and merge into the report of one search.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { mergeOrphans, orphans, orphansCsv, orphansMarkdown, snapshotLance, sweep, usageCsv } from "lakepath";
import { fixture, fixtureNames, lakepath, ROOT, readTree, seeded } from "../../support/index.mjs";
import { holding, lake, TOP, verdicts } from "./lake.mjs";
import { tangled } from "./tangled.mjs";

const SEEDS = Number(process.env.SEEDS ?? 60);

/** As they come back from files. */
async function shardsOf(search, count, options) {
  const shards = [];
  for (let index = count; index > 0; index--)
    shards.unshift(await search({ ...options, shard: `${index}/${count}` }));
  return JSON.parse(JSON.stringify(shards));
}

function savedListing(storage) {
  const row = ({ key, size, modified }) => `${key},${size},${new Date(modified).toISOString()}`;
  return ["key,size,last_modified", ...storage.list("").objects.map(row)].join("\n");
}

test("in tangled warehouses, one to five shards merge into the report of one search", async () => {
  const seen = new Set();
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = seeded(seed);
    const { search, storage, needed, options } = tangled(random);
    const listing = [{ uri: TOP }, { uri: `${TOP}wh/` }, storage, savedListing(storage)][random.int(4)];
    const whole = await search({ ...options, listing });
    for (const count of [1 + (seed % 5), 2 + random.int(4)]) {
      const shards = await shardsOf(search, count, { ...options, listing });
      assert.deepEqual(
        shards.flatMap((shard) => [...shard.orphans, ...shard.unclaimed]),
        [],
      );
      assert.deepEqual(mergeOrphans(shards.reverse()), whole, `seed ${seed}, ${count} shards`);
    }
    assert.ok(!whole.orphans.some(({ location }) => needed.has(location)), `seed ${seed}`);
    for (const verdict of Object.values(verdicts(whole))) seen.add(verdict);
    for (const key of ["borrowed", "overlaps", "truncated", "unreadable"])
      if (whole[key].length > 0) seen.add(key);
  }
  const expected = `orphan unclaimed borrowed overlaps truncated unreadable lookalike stale-catalog unlisted-table
    pending-commit soft-deleted-table shared-folder beside-borrowed too-young gc-disabled other-format`;
  assert.deepEqual(
    [...expected.split(/\s+/), "missing data"].filter((kind) => !seen.has(kind)),
    [],
  );
});

test("so do those of Lance databases with strays, lost files and unlisted tables", async () => {
  for (const [seed, name] of fixtureNames().entries()) {
    const random = seeded(seed);
    const { root } = fixture(name);
    const catalog = await snapshotLance(root);
    const data = Object.keys(readTree(root)).filter((path) => /\/data\/[^/]+$/.test(path));
    for (const path of data.map((each) => join(root, each))) {
      if (random.int(3) === 0) writeFileSync(join(dirname(path), "stray.lance"), "stray");
      if (random.int(9) === 0) rmSync(path);
    }
    mkdirSync(join(root, "dropped"));
    if (catalog.tabulars.length > 2) catalog.tabulars.splice(random.int(catalog.tabulars.length), 1);
    writeFileSync(join(root, "dropped/a"), "left");
    const asOf = new Date();
    const search = (more) => orphans({ catalog, olderThan: 0, asOf, ...more });
    assert.deepEqual(mergeOrphans(await shardsOf(search, 2 + (seed % 4))), await search(), name);
  }
});

test("on a live listing, four shards make at most 1.5 times the requests of one search", async () => {
  const { table, put, storage, search } = lake();
  const files = (at, count) => Array.from({ length: count }, (_, file) => `data/${at}-${file}.parquet`);
  for (let at = 10; at < 50; at++) {
    const lender = 10 + ((at + 7) % 40);
    const borrowed = files(lender, at % 2 ? 30 : 0).map((file) => `${TOP}wh/t${lender}/${file}`);
    table(`t${at}`, holding(...files(at, 60), ...borrowed));
    put(`wh/t${at}/data/stray.parquet`);
  }
  let asked = [];
  let listed = 0;
  const counting = {
    ...storage,
    get: (key, range) => asked.push(`get ${key}`) && storage.get(key, range),
    head: (key) => asked.push(`head ${key}`) && storage.head(key),
    list(prefix, options) {
      const page = storage.list(prefix, { ...options, limit: 100 });
      asked.push(`list ${prefix}`);
      listed += prefix === "" ? page.objects.length : 0;
      return page;
    },
  };
  const options = { storage: counting, asOf: new Date(Date.now() - 1000) };
  const whole = await search(options);
  const once = asked;
  asked = [];
  listed = 0;
  assert.deepEqual(mergeOrphans(await shardsOf(search, 4, options)), whole);
  assert.equal(whole.orphans.length, 40);
  assert.ok(asked.length <= 1.5 * once.length, `${asked.length} requests, and ${once.length} without shards`);
  assert.ok(listed <= whole.totals.objects + 3 * 100, "each lists at most a page past its share");
  const reads = (requests) => requests.filter((request) => request.startsWith("get")).sort();
  assert.deepEqual(reads(asked), reads(once));
});

/** The last table borrows from the first. */
function lending() {
  const bucket = lake();
  bucket.table("a", holding("data/a.parquet"));
  bucket.table("z", holding(`${TOP}wh/a/data/lent.parquet`));
  for (const key of ["a/data/lent.parquet", "a/data/stray.parquet", "dropped/a"]) bucket.put(`wh/${key}`);
  return bucket;
}

test("what one shard cannot read withholds the orphans of all", async () => {
  const { search, storage } = lending();
  const failing = { ...storage, get: () => Promise.reject(new Error("no")) };
  const shards = [await search({ shard: "1/2" }), await search({ shard: "2/2", storage: failing })];
  assert.deepEqual(
    shards.map((shard) => shard.incomplete),
    [false, true],
  );
  const report = mergeOrphans(shards);
  assert.deepEqual([report.incomplete, report.orphans, report.unclaimed], [true, [], []]);
  assert.equal(verdicts(report)["wh/a/data/lent.parquet"], "maybe-borrowed");
});

test("a merge refuses an absent, doubled, altered or mismatched shard", async () => {
  const { search, storage, rows, put } = lending();
  const [first, second, third] = await shardsOf(search, 3);
  assert.throws(() => mergeOrphans([]), /shard 1\/1 is absent/);
  assert.throws(() => mergeOrphans([first, third]), /shard 2\/3 is absent/);
  assert.throws(() => mergeOrphans([first, second, second]), /given twice/);
  assert.throws(() => mergeOrphans([first, second, third, third]), /given twice/);
  const { handover } = third.shard;
  const flipped = handover.slice(0, 20) + (handover[20] === "A" ? "B" : "A") + handover.slice(21);
  for (const altered of [second.shard.handover, flipped, handover.slice(0, -4), undefined]) {
    const shard = { ...third, shard: { ...third.shard, handover: altered } };
    assert.throws(() => mergeOrphans([first, second, shard]), /report 3 is not what orphans/);
  }
  const others = [
    { shard: "3/4" },
    { olderThan: "4d" },
    { skip: ["z"] },
    { warehouseBase: TOP },
    { catalog: `name,metadata_location\n${rows[0]}` },
    { listing: { uri: `${TOP}wh/a/` } },
    { listing: savedListing(storage) },
  ];
  for (const options of others) {
    const other = await search({ shard: "3/3", ...options });
    assert.throws(
      () => mergeOrphans([first, second, other]),
      /report 3 is of another/,
      Object.keys(options)[0],
    );
  }
  const earlier = await search({ shard: "1/2", listing: savedListing(storage) });
  put("wh/z/data/later.parquet");
  const later = await search({ shard: "2/2", listing: savedListing(storage) });
  assert.throws(() => mergeOrphans([earlier, later]), /report 2 is of another/);
});

test("a merge is as of its earliest shard", async () => {
  const { search } = lending();
  const asOf = new Date(Date.now() - 8 * 86_400_000);
  const report = mergeOrphans([await search({ shard: "1/2" }), await search({ shard: "2/2", asOf })]);
  assert.equal(verdicts(report)["wh/a/data/stray.parquet"], "too-young");
});

test("a shard holds no properties of the tables that it reads", async () => {
  const { search, table, rows } = lending();
  table("unlisted", holding(), { metadata: { properties: { password: "hunter2" } } });
  rows.pop();
  const stored = Buffer.from((await search({ shard: "1/1" })).shard.handover, "base64");
  assert.ok(stored.includes("wh/unlisted/metadata/m1.avro") && !stored.includes("hunter2"));
});

test("nothing but a merge takes a shard", async () => {
  const { search, storage, rows } = lending();
  const shard = await search({ shard: "1/2" });
  for (const write of [orphansCsv, orphansMarkdown, usageCsv])
    assert.throws(() => write(shard), /merge the shards/);
  const catalog = ["name,metadata_location", ...rows].join("\n");
  await assert.rejects(sweep({ catalog, storage, shard: "1/2", yes: true }), /no option "shard"/);

  const { root } = fixture("mixed");
  writeFileSync(join(root, "orders.lance/data/stray.lance"), "stray");
  const cwd = dirname(root);
  const given = ["--catalog", root, "--older-than", "0", "--shard"];
  for (const form of [[], ["--csv"], ["--format", "markdown"], ["--json", "--output", "o.csv"]]) {
    const { status, stdout, stderr } = await lakepath(["orphans", ...given, "1/2", ...form], { cwd });
    assert.equal(status, 2);
    assert.match(stdout + stderr, /offers nothing until it is merged/);
  }
  assert.equal((await lakepath(["sweep", ...given, "1/2", "--yes"], { cwd })).status, 2);
  assert.ok(!existsSync(join(cwd, "o.csv")) && existsSync(join(root, "orders.lance/data/stray.lance")));

  for (const index of [1, 2])
    writeFileSync(
      join(cwd, `${index}.json`),
      (await lakepath(["orphans", ...given, `${index}/2`, "--json"])).stdout,
    );
  renameSync(root, `${root}-gone`);
  const merged = await lakepath(["orphans", "--merge", "1.json", "2.json", "--output", "-"], { cwd });
  assert.match(merged.stdout, /^location,bytes,table\n.*stray.lance,5,orders\n$/);
});

test("stored shards of version 3 merge into the report that was stored with them", () => {
  const { shards, report } = JSON.parse(readFileSync(join(ROOT, "tests/data/formats/shards-3.json"), "utf8"));
  assert.equal(shards[0].shard["lakepath-shard"], 3);
  const merged = mergeOrphans(shards);
  assert.deepEqual(verdicts(merged), verdicts(report));
  for (const key of ["summary", "tabulars", "borrowed", "truncated"])
    assert.deepEqual(merged[key], report[key]);
});
