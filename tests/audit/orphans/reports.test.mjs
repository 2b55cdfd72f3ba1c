// What a report says of damage, of an incomplete search and of itself.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { audit, auditCsv, mergeOrphans } from "lakepath";
import { azure, gcs, s3 } from "lakepath/adapters";
import { blockEnds, lakepath, needs, ROOT, startMinio, tempDir } from "../../support/index.mjs";
import { holding, lake, TOP, verdicts } from "./lake.mjs";

const AS_OF = new Date(Date.now() - 1000);
const csv = (rows) => ["name,metadata_location", ...rows].join("\n");
const sized = (path, size) => ({ path, file_size_in_bytes: size });

/** The report of one search, and that of its merged shards. */
async function bothWays({ search }, options) {
  const run = (more) => search({ asOf: AS_OF, ...options, ...more });
  return [await run(), mergeOrphans(await Promise.all([1, 2, 3].map((at) => run({ shard: `${at}/3` }))))];
}

/** Runs the command on a copy of the bucket. */
function command({ storage, rows }) {
  const files = storage.list("").objects.map(({ key }) => [`copy/${key}`, storage.get(key)]);
  const cwd = tempDir({ ...Object.fromEntries(files), "tables.csv": csv(rows) });
  const given = ["orphans", "--catalog", "tables.csv", "--listing", "copy", "--older-than", "0"];
  return { cwd, run: (...more) => lakepath([...given, ...more], { cwd }) };
}

describe("relative paths", () => {
  test("a write path starts from its table's location", async () => {
    const { table, put, search, rows } = lake();
    const metadata = { properties: { "write.data.path": "files" } };
    table("t", holding("files/a.parquet"), { metadata });
    for (const key of ["wh/t/files/a.parquet", "wh/t/files/stray.parquet", "files/theirs.parquet"]) put(key);
    const catalog = `name,metadata_location,write.data.path\n${rows[0]},files`;
    for (const report of [await search(), await search({ catalog })])
      assert.deepEqual(verdicts(report), { "wh/t/files/stray.parquet": "orphan", "files/": "outside-base" });
    const { tabulars } = await audit({ catalog, listing: "files/theirs.parquet\nwh/t/files/a.parquet" });
    assert.equal(tabulars[0].objects, 1);
  });

  test("a location starts from where the metadata file shows its writer to have run", async () => {
    const folder = join(ROOT, "tests/data/iceberg/relative-location");
    const cwd = tempDir({
      "t.csv": readFileSync(join(folder, "tables.in.csv"), "utf8").replace("HERE", folder),
    });
    const run = await lakepath(["orphans", "--catalog", "t.csv", "--older-than", "0", "--json"], { cwd });
    const { missing, orphans, summary } = run.json();
    assert.deepEqual([run.status, missing, orphans, summary.needed.objects], [0, [], [], 5]);
  });
});

describe("damage", () => {
  test("a needed file that is empty or short is reported, whatever the listing's sizes", async () => {
    const bucket = lake();
    const entries = [sized("data/short", 5), sized("data/whole", 4), sized("data/long", 3), "data/empty"];
    bucket.table("t", holding(...entries));
    bucket.table("sound", holding("data/a"));
    for (const name of ["short", "whole", "long"]) bucket.put(`wh/t/data/${name}`);
    bucket.put("wh/t/data/empty", "");
    const { objects } = bucket.storage.list("");
    const rounded = ["key,size", ...objects.map(({ key, size }) => `${key},${size - (size % 3)}`)].join("\n");
    const lacking = rounded.replace(/^wh\/t\/data.*\n?/gm, "");
    for (const listing of [{ uri: TOP }, rounded, lacking]) {
      for (const { truncated, damaged, missing } of await bothWays(bucket, { listing })) {
        assert.deepEqual([damaged, missing], [["t"], []]);
        assert.deepEqual(truncated, [
          { location: `${TOP}wh/t/data/empty`, table: "t", role: "data", bytes: 0, "expected-bytes": null },
          { location: `${TOP}wh/t/data/short`, table: "t", role: "data", bytes: 4, "expected-bytes": 5 },
        ]);
      }
    }
    const { run } = command(bucket);
    const printed = await run();
    assert.equal(printed.status, 1);
    assert.match(printed.stdout, /^Damaged: t$.*data\/empty +empty.*data\/short +4 of 5 bytes/ms);
    assert.equal((await run("--json", "--fail-on", "overlap")).status, 1);
    assert.equal((await run("--skip", "t")).status, 0);
  });

  test("sizes beyond 4 GiB are compared exactly", async () => {
    const { table, put, search, storage } = lake();
    const size = 5 * 2 ** 30;
    table("t", holding(sized("data/short", size + 1), sized("data/whole", size)));
    for (const name of ["short", "whole"]) put(`wh/t/data/${name}`);
    const grown = (object, key = object.key) => (key.includes("/data/") ? { ...object, size } : object);
    const list = (...args) => ({
      ...storage.list(...args),
      objects: storage.list(...args).objects.map((each) => grown(each)),
    });
    const head = (key) => grown(storage.head(key), key);
    const { truncated } = await search({ storage: { ...storage, list, head } });
    assert.deepEqual(
      truncated.map(({ location }) => location),
      [`${TOP}wh/t/data/short`],
    );
  });

  test("so is an empty manifest, list or metadata file, and a manifest that is cut", async () => {
    const empty = () => "";
    const cut = (file) => file.subarray(0, blockEnds(file).at(-1));
    for (const [name, change] of [
      ["m1", empty],
      ["snap-", empty],
      [".json", empty],
      ["m1", cut],
    ]) {
      const { table, put, search } = lake();
      const [path, file] = [...table("t", holding("data/a")).files].find(([path]) => path.includes(name));
      put(path, change(file));
      const { truncated, damaged, incomplete } = await search();
      assert.deepEqual(
        [truncated.map(({ location }) => location), damaged, incomplete],
        [[path], ["t"], true],
      );
    }
  });

  test("a missing data file is, and a missing earlier metadata file is not", async () => {
    const bucket = lake();
    const metadata = { "metadata-log": [{ "metadata-file": `${TOP}wh/t/metadata/00000-a.metadata.json` }] };
    bucket.table("t", holding("data/a"), { metadata });
    for (const report of await bothWays(bucket))
      assert.deepEqual([report.damaged, report.missing.length], [[], 1]);
    const sound = await command(bucket).run("--fail-on", "missing");
    assert.equal(sound.status, 0);
    assert.doesNotMatch(sound.stdout, /Damaged/);
    bucket.storage.delete(["wh/t/data/a"]);
    assert.equal((await command(bucket).run()).status, 1);
  });
});

describe("an overcount of delete files", () => {
  const data = { name: "data", entries: ["data/a"] };
  const vector = (name, status = 1) => ({ path: `data/${name}.puffin`, content: 1, status });
  const snapshot = (id, deletes, ...manifests) => ({
    id,
    parent: id > 1 ? id - 1 : undefined,
    manifests: [data, ...manifests],
    summary: { "total-data-files": "1", "total-delete-files": String(deletes) },
  });
  const replaced = [
    { name: "removed", entries: [vector("old", 2)], addedBy: 2 },
    { name: "new", entries: [vector("new")], addedBy: 2 },
  ];
  const history = [
    snapshot(1, 1, { name: "old", entries: [vector("old")] }),
    snapshot(2, 2, ...replaced),
    snapshot(3, 2, ...replaced),
  ];
  function written(snapshots) {
    const bucket = lake();
    const { files } = bucket.table("t", snapshots, { rowsPerBlock: 1, metadata: { "format-version": 3 } });
    bucket.table("other", holding());
    for (const key of ["t/data/old.puffin", "t/data/new.puffin", "other/data/stray.parquet"])
      bucket.put(`wh/${key}`);
    return { ...bucket, files };
  }

  test("hides no cut of any list", async () => {
    const { files, put, search } = written(history);
    assert.deepEqual(verdicts(await search()), { "wh/other/data/stray.parquet": "orphan" });
    for (const [path, file] of [...files].filter(([path]) => path.includes("snap-"))) {
      for (const end of blockEnds(file)) {
        put(path, file.subarray(0, end));
        assert.equal((await search()).incomplete, true, `${path} at ${end}`);
      }
      put(path, file);
    }
  });

  test("that began in an expired snapshot costs only that table's orphans", async () => {
    assert.deepEqual(verdicts(await written(history.slice(2)).search()), {
      "wh/other/data/stray.parquet": "orphan",
      "wh/t/data/old.puffin": "unreadable-table",
    });
  });
});

describe("an incomplete search", () => {
  function withStrays() {
    const bucket = lake();
    bucket.table("t", holding("data/a"));
    for (const key of ["t/data/x.orc", "t/data/y.orc", "t/data/z.orc", "dropped/data/a"])
      bucket.put(`wh/${key}`);
    return bucket;
  }
  function assertNothingOffered({ incomplete, orphans, unclaimed, summary, tabulars, totals, unknown }) {
    assert.deepEqual([incomplete, orphans, unclaimed], [true, [], []]);
    assert.deepEqual(
      [summary.orphans.objects, summary.unclaimed.objects, tabulars[0]["orphan-bytes"]],
      [0, 0, 0],
    );
    assert.equal(summary.needed.objects + summary.unknown.objects, totals.objects);
    assert.equal(unknown.filter(({ reason }) => reason === "maybe-borrowed").length, 3);
  }

  test("offers nothing, exits with 1 and leaves no earlier list", async () => {
    const bucket = withStrays();
    bucket.table("bad", holding(), { codec: "bzip2" });
    (await bothWays(bucket)).forEach(assertNothingOffered);
    const { cwd, run } = command(bucket);
    for (const form of [[], ["--all"], ["--json"], ["--output", "-"]]) {
      const { status, stdout, stderr } = await run(...form);
      assert.equal(status, 1);
      assert.doesNotMatch(stdout, /Could be freed|^Orphans|"orphans":\[\{|^location,/m);
      assert.match(stderr, /--skip NAME/);
    }
    for (const [status, ...more] of [[1], [2, "--skip", "nobody"]]) {
      writeFileSync(join(cwd, "orphans.csv"), "the last run's");
      assert.equal((await run("--output", "orphans.csv", ...more)).status, status);
      assert.ok(!existsSync(join(cwd, "orphans.csv")));
    }
    assert.match((await run("--output", "tables.csv")).stderr, /is also an input/);
    assert.ok(existsSync(join(cwd, "tables.csv")));
  });

  test("in one shard of version 2 withholds the orphans of all", () => {
    const shards = JSON.parse(readFileSync(join(ROOT, "tests/data/formats/shards-2.json"), "utf8"));
    shards[1].incomplete = true;
    const report = mergeOrphans(shards);
    assert.deepEqual([report.orphans, report.unclaimed, report.summary.orphans.objects], [[], [], 0]);
    assert.equal(verdicts(report)["wh/t/data/stray"], "maybe-borrowed");
    assert.doesNotMatch(report.caveats.join(), /looks? unclaimed|one shard/);
  });

  test("is also one whose listing is cut short", async () => {
    const bucket = withStrays();
    const Contents = bucket.storage.list("").objects.map(({ key, size }) => ({ Key: key, Size: size }));
    const listing = JSON.stringify({ Contents, IsTruncated: true });
    (await bothWays(bucket, { listing, olderThan: 0 })).forEach(assertNothingOffered);
  });
});

test("stored shards of versions 1 and 2 merge", () => {
  for (const version of [1, 2]) {
    const shards = JSON.parse(readFileSync(join(ROOT, `tests/data/formats/shards-${version}.json`), "utf8"));
    assert.equal(shards[0].shard["lakepath-shard"], version);
    const report = mergeOrphans(shards);
    assert.deepEqual(verdicts(report), {
      "wh/t/data/stray": "orphan",
      "wh/t/data/lost": "missing data",
      "wh/dropped/": "unclaimed",
    });
    assert.deepEqual([report.damaged, report.truncated], [["t"], []]);
  }
});

test("a stored shard with a damaged figure, time or reason is refused", () => {
  const stored = readFileSync(join(ROOT, "tests/data/formats/shards-2.json"), "utf8");
  const damages = [
    (shard) => Object.assign(shard.summary.orphans, { bytes: "4" }),
    (shard) => Object.assign(shard, { cutoff: "soon" }),
    (shard) => Object.assign(shard, { incomplete: undefined }),
    (shard) =>
      shard.unknown.push({ prefix: "s3://lake/x/", objects: 1, bytes: 1, newest: null, reason: "?" }),
  ];
  for (const damage of damages) {
    const shards = JSON.parse(stored);
    damage(shards[1]);
    assert.throws(() => mergeOrphans(shards), /report 2 is not what orphans/);
  }
});

test("an audit, a search and its merged shards name their findings alike", async () => {
  const bucket = lake();
  bucket.table("t", holding("data/a"));
  const findings = async () => {
    const audited = await audit({ catalog: csv(bucket.rows), listing: bucket.storage });
    return [audited, ...(await bothWays(bucket))].map((report) => report.findings.join());
  };
  assert.deepEqual(await findings(), ["", "", ""]);
  bucket.put("wh/t/data/stray.parquet");
  bucket.put("wh/dropped/data/a");
  assert.deepEqual(await findings(), ["unclaimed", "orphan,unclaimed", "orphan,unclaimed"]);
});

test("a search passes its stages in order, and a listing's failure reaches the caller as it is", async () => {
  const { table, search, storage } = lake();
  table("t", holding("data/a"));
  const stages = new Set();
  await search({ onProgress: ({ stage }) => stages.add(stage) });
  assert.deepEqual([...stages], ["listing", "metadata", "comparing"]);

  const failure = new RangeError("the disk is gone");
  const failing = { ...storage, list: () => Promise.reject(failure) };
  await assert.rejects(search({ listing: failing }), (thrown) => thrown === failure);
});

test("caveats come with what they concern, and the headline says what was searched", async () => {
  const bucket = lake();
  bucket.table("t", holding("data/a"));
  bucket.put("wh/t/data/stray.parquet");
  const audited = () => audit({ catalog: csv(bucket.rows), listing: bucket.storage });
  for (const report of [await audited(), ...(await bothWays(bucket))]) assert.deepEqual(report.caveats, []);

  bucket.put("wh/dropped/data/a", "seven b");
  for (const report of await bothWays(bucket)) {
    assert.match(report.caveats.join(), /names no warehouse base/);
    assert.deepEqual([report.warehouse, report["as-of"]], [`${TOP}wh/`, AS_OF.toJSON()]);
  }
  assert.match(auditCsv(await audited()), /^unclaimed,.*Run lakepath orphans before deleting/m);
  const { cwd, run } = command(bucket);
  assert.match(
    (await run()).stdout,
    /^Warehouse: s3:\/\/lake\/wh\/, as of 20.*Z\nCould be freed: .*, 7 B in dropped tables'/,
  );
  const { stdout } = await lakepath(["audit", "--catalog", "tables.csv", "--listing", "copy"], { cwd });
  assert.match(stdout, /^Unclaimed.*lakepath orphans/m);
});

test("each cloud's adapter says whether old versions are kept, and the report passes it on", async () => {
  const bucket = lake();
  bucket.table("t", holding());
  const denied = (headers) => (_, init) =>
    new Response(null, init.method === "HEAD" ? { headers } : { status: 403 });
  const local = { endpoint: "http://127.0.0.1:9", allow_http: true, skip_signature: true };
  const clouds = [
    (isOn) => s3({ ...local, bucket: "lake", fetch: denied(isOn ? { "x-amz-version-id": "1" } : {}) }),
    (isOn) =>
      azure({
        ...local,
        account_name: "acct",
        container: "lake",
        fetch: denied(isOn ? { "x-ms-version-id": "1" } : {}),
      }),
    (enabled) => gcs({ ...local, bucket: "lake", fetch: () => Response.json({ versioning: { enabled } }) }),
  ];
  for (const cloud of clouds) {
    for (const isOn of [true, false]) {
      const storage = { ...bucket.storage, keepsOldVersions: cloud(isOn).keepsOldVersions };
      assert.equal(await storage.keepsOldVersions("a"), isOn);
      for (const report of await bothWays(bucket, { storage }))
        assert.equal(report["uncounted-versions"], isOn);
    }
  }
});

test("the headline says when a real bucket keeps old versions", await needs("minio"), async (t) => {
  const minio = await startMinio();
  t.after(minio.stop);
  const { table, rows } = lake();
  const storage = s3({ ...minio.storageOptions, bucket: "lake" });
  for (const [path, content] of table("t", holding()).files)
    await storage.put(path.slice(TOP.length), content);
  const run = () => lakepath(["orphans", "--catalog", "-"], { env: minio.env, input: csv(rows) });
  assert.doesNotMatch((await run()).stdout, /old versions/);
  await minio.keepOldVersions();
  assert.match((await run()).stdout, /^Could be freed.*\nNot counted: .*old versions/m);
});
