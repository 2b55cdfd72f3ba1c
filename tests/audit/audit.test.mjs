import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { audit, auditCsv, auditPart } from "lakepath";
import { memory } from "lakepath/adapters";
import { lakepath, ROOT, tempDir, tempFile } from "../support/index.mjs";

const example = (name) => join(ROOT, "examples", "audit", name);
const catalog = readFileSync(example("snapshot.json"));
const manifest = JSON.parse(readFileSync(example("inventory/manifest.json"), "utf8"));
const packed = [0, 1].map((number) => gzipSync(readFileSync(example(`inventory/data/part-${number}.csv`))));
const packedManifest = JSON.stringify({
  ...manifest,
  files: manifest.files.map(({ key }) => ({ key: `${key}.gz` })),
});

const expected = await audit({ catalog, listing: readFileSync(example("listing.txt")), utcOffsetMinutes: 0 });
const findings = ({ tabulars, unclaimed, unknown, totals }) => ({ tabulars, unclaimed, unknown, totals });
const run = (args, options) => lakepath(["audit", "--catalog", example("snapshot.json"), ...args], options);

/** An inventory as S3 delivers it. Gives its manifest's path. */
function deliver(files) {
  const data = files.map((bytes, number) => [`data/part-${number}.csv.gz`, bytes]);
  const folder = tempDir({ "2026-03-05T00-00Z/manifest.json": packedManifest, ...Object.fromEntries(data) });
  return join(folder, "2026-03-05T00-00Z", "manifest.json");
}

describe("audit in code", () => {
  test("the example has something in each class", () => {
    const { live, unclaimed, unknown, "soft-deleted": deleted } = expected.summary;
    assert.deepEqual(
      [live, deleted, unclaimed, unknown].map(({ objects }) => objects),
      [20, 3, 5, 3],
    );
  });

  test("takes an inventory as dropped files in any order, and reports progress", async () => {
    const files = packed.map((bytes, number) => new File([bytes], `part-${number}.csv.gz`));
    const listing = [files[0], new File([packedManifest], "manifest.json"), files[1]];
    let last;
    const onProgress = (progress) => {
      last = progress;
    };
    const report = await audit({ catalog: new File([gzipSync(catalog)], "s.json.gz"), listing, onProgress });
    assert.deepEqual(findings(report), findings(expected));
    const size = listing.reduce((sum, file) => sum + file.size, 0);
    assert.deepEqual(last, { objects: 31, bytesRead: size, bytesTotal: size });
    await assert.rejects(audit({ catalog, listing: listing.slice(1) }), /part-0\.csv\.gz, which is missing/);
  });

  test("takes gzip a byte at a time, and parts made elsewhere", async () => {
    async function* trickle() {
      for (const byte of packed[0]) yield Uint8Array.of(byte);
    }
    const parts = [await auditPart({ catalog: JSON.parse(catalog), listing: trickle() })];
    const report = await audit({ catalog, listing: new Blob([packed[1]]).stream(), parts });
    assert.deepEqual(findings(report), findings(expected));
  });

  test("lists an adapter live, page by page", async () => {
    const store = memory({ "wh/a/0": "12", "wh/a/1": "345", "wh/b/0": "6", "wh2/0": "7" });
    const paged = { ...store, list: (prefix, options) => store.list(prefix, { ...options, limit: 1 }) };
    const whole = await audit({ catalog: "a,s3://lake/wh/a", listing: paged });
    assert.deepEqual(
      [whole.tabulars[0].bytes, whole.unclaimed[0].prefix, whole.totals.bytes],
      [5, "s3://lake/wh/b/", 7],
    );
    const folder = await audit({
      catalog: "a,s3://lake/wh/a",
      listing: { uri: "s3://lake/wh" },
      storage: store,
    });
    assert.equal(folder.totals.bytes, 6);
  });

  test("an endless listing can be cancelled from a timer, and is closed", async () => {
    let isClosed = false;
    async function* endless() {
      try {
        for (;;) yield "wh/t/0\n".repeat(1000);
      } finally {
        isClosed = true;
      }
    }
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 20);
    await assert.rejects(audit({ catalog, listing: endless(), signal: controller.signal }), {
      name: "AbortError",
    });
    assert.ok(isClosed);
  });

  test("bad input is an error that names the cause, and the next audit works", async () => {
    const bomb = Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(4 << 20, "x"))));
    for (const [options, message] of [
      [{ listing: packed[0].subarray(0, 200) }, /damaged or truncated gzip/],
      [{ listing: bomb }, /over the limit of 1 MiB/],
      [{ listing: 7 }, /a listing is/],
      [{ listing: undefined }, /needs \{ catalog, listing \}/],
      [{ catalog: undefined }, /the catalog is/],
      [{ base: "lake/wh" }, /not a full URI/],
      [{ asOf: "yesterday" }, /not a time/],
    ]) {
      await assert.rejects(audit({ catalog, listing: "wh/t/0", ...options }), { kind: "input", message });
    }
    assert.equal((await audit({ catalog, listing: "wh/t/0" })).totals.objects, 1);
  });

  test("names that differ in one byte stay apart at every length and position", async () => {
    const names = Array.from({ length: 40 }, (_, length) => "a".repeat(length + 1)).flatMap((name) => [
      name,
      ...[...name].map((_, at) => `${name.slice(0, at)}b${name.slice(at + 1)}`),
    ]);
    const listed = names.flatMap((name) => [name.replace("b", "a"), name]);
    const report = await audit({
      catalog: names.map((name) => `${name},s3://lake/wh/${name}`).join("\n"),
      listing: listed.map((name) => `"lake","wh/${name}/0","1"`).join("\n"),
    });
    assert.deepEqual(
      report.tabulars.map(({ bytes }) => bytes),
      names.map((name) => (name.includes("b") ? 1 : name.length + 2)),
    );
  });

  test("the CSV holds no formula, and the report no password", async () => {
    const report = await audit({ catalog: '"=cmd|x,;@y",s3a://id:hush@lake/wh/t', listing: "wh/t/0" });
    assert.match(auditCsv(report), /\r\nlive,"'=cmd\|x,;'@y",[^,]*lake\/wh\/t,1,0,,\r\n$/);
    assert.doesNotMatch(JSON.stringify(report), /hush/);
  });
});

describe("the audit command", { concurrency: 2 }, () => {
  for (const threads of ["1", "2"]) {
    test(`finds an inventory's files beside its manifest, with --threads ${threads}`, async () => {
      const result = await run(["--listing", deliver(packed), "--threads", threads, "--json"]);
      assert.deepEqual(findings(result.json()), findings(expected));
    });
  }

  test("merges what several threads have read", async () => {
    const part = Buffer.concat(Array(300).fill(Buffer.concat(packed)));
    const files = Array.from({ length: 8 }, () => tempFile("part.csv.gz", part));
    const report = (await run([...files, "--threads", "3", "--json"])).json();
    assert.deepEqual(
      report.unclaimed.map(({ bytes }) => bytes),
      expected.unclaimed.map(({ bytes }) => bytes * 2400),
    );
  });

  test("a damaged file fails the whole audit, whichever thread meets it", async () => {
    const result = await run([
      "--listing",
      deliver([packed[0], packed[1].subarray(0, 99)]),
      "--threads",
      "2",
    ]);
    assert.deepEqual([result.status, result.stdout], [2, ""]);
    assert.match(result.stderr, /part-1\.csv\.gz is a damaged/);
  });

  test("reads standard input in the zone given, names a bad line, and fails only on what is asked", async () => {
    const input = gzipSync(`${readFileSync(example("listing.txt"))}oops \x1b[31m\n`);
    const passed = await run(
      ["--listing", "-", "--time-zone", "UTC+02:00", "--fail-on", "overlap,incomplete"],
      { input },
    );
    assert.equal(passed.status, 0);
    assert.match(passed.stdout, /2026-01-13 00:30Z.*orders__dbt_tmp/);
    assert.match(passed.stdout, /<stdin>, line 32:.*oops \\u\{1b\}/);
    const failed = await run(["--listing", "-", "--json", "--fail-on", "unclaimed,overlap,empty"], { input });
    assert.deepEqual([failed.status, failed.stderr], [1, "failed on: unclaimed, empty\n"]);
  });

  test("a local folder stands for the catalog's bucket", async () => {
    const folder = tempDir({ "hive/web.db/clicks/0": "123", "hive/web.db/old/0": "45" });
    const report = (await lakepath(["audit", "--catalog", example("tables.csv"), folder, "--json"])).json();
    assert.deepEqual(
      [report.summary.live.bytes, report.unclaimed[0].prefix],
      [3, "s3://old/hive/web.db/old/"],
    );
  });

  test("wrong usage and missing files are exit status 2", async () => {
    for (const args of [
      ["--fail-on", "unclaimed"],
      ["--listing", "absent.txt"],
      ["--listing", "-", "--fail-on", "everything"],
    ]) {
      assert.equal((await run(args)).status, 2, args.join(" "));
    }
  });
});
