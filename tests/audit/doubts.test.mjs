import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { audit, auditCsv, which, whichInLog } from "lakepath";
import { s3 } from "lakepath/adapters";
import { CLI, execute, lakepath, listen, tempFile } from "../support/index.mjs";

const [ONE, TWO, THREE] = ["1", "2", "3"].map((digit) => `${digit.repeat(8)}-1111-4111-8111-111111111111`);
const PROFILE = {
  type: "s3",
  bucket: "lake",
  "key-prefix": "wh",
  region: "local",
  endpoint: "https://minio.example:9000",
  "sts-enabled": false,
};

const table = (name, uuid, location, more) => ({
  kind: "table",
  namespace: ["a"],
  name,
  uuid,
  location,
  state: "live",
  ...more,
});
const ORDERS = table("orders", ONE, "s3://lake/wh/orders");

const snapshot = (tabulars, more) => ({
  "lakepath-snapshot": 1,
  "taken-at": "2026-03-10T00:00:00Z",
  "storage-profile": PROFILE,
  namespaces: [{ path: ["a"] }],
  tabulars,
  ...more,
});
const LAKEKEEPER = snapshot([ORDERS]);
const CSV = "name,location\na.orders,s3://lake/wh/orders\na.items,s3://lake/wh/items\n";

async function unclaimed(catalog, ...keys) {
  const report = await audit({ catalog, listing: ["wh/orders/0.parquet", ...keys].join("\n") });
  return report.unclaimed.map(({ prefix }) => prefix.replace("s3://lake/wh/", ""));
}

describe("not unclaimed", () => {
  test("a folder that may be that of a table which could not be loaded", async () => {
    const key = `wh/lost_${THREE}/0.parquet`;
    assert.deepEqual(await unclaimed(LAKEKEEPER, key), [`lost_${THREE}/`]);
    assert.deepEqual(await unclaimed(snapshot([ORDERS, table("lost", TWO, null)]), key), []);
  });

  test("a folder named with a live table's UUID", async () => {
    assert.deepEqual(await unclaimed(LAKEKEEPER, `wh/${ONE}/0.parquet`, `wh/${TWO}/0.parquet`), [`${TWO}/`]);
  });

  test("the older names of write.data.path", async () => {
    for (const name of ["write.object-storage.path", "write.folder-storage.path"]) {
      const catalog = snapshot([{ ...ORDERS, [name]: "s3://lake/wh/spread" }]);
      assert.deepEqual(await unclaimed(catalog, "wh/spread/0.parquet", "wh/old/0"), ["old/"]);
    }
  });

  test("a newer folder, however its time is spelt", async () => {
    const rows = {
      orders: "1/1/2026",
      new: "3/25/2026 2:30",
      either: "2/4/2026 2:30",
      odd: "2026-02-31",
      old: "1/25/2026",
    };
    const lines = Object.entries(rows).map(([name, time]) => `wh/${name}/0,1,${time}`);
    const report = await audit({
      catalog: LAKEKEEPER,
      listing: `key,size,last_modified\n${lines.join("\n")}`,
    });
    assert.deepEqual(
      report.unclaimed.map(({ prefix }) => prefix),
      ["s3://lake/wh/old/"],
    );
  });

  test("the second half of a quoted key", async () => {
    const listing = 'key,size\n"wh/orders/p=a\nwh/b/0.parquet",5\nwh/orders/1.parquet,1\n';
    const { summary, unclaimed } = await audit({ catalog: LAKEKEEPER, listing });
    assert.deepEqual([summary.live.bytes, unclaimed], [6, []]);
  });

  test("Delta and Lance folders, beside a catalog that would not list them", async () => {
    const keys = ["wh/d/_delta_log/0.json", "wh/d/0.parquet", "wh/v.lance/_versions/1.manifest", "wh/old/0"];
    assert.deepEqual(await unclaimed(CSV, ...keys), ["old/"]);
    assert.equal((await unclaimed(LAKEKEEPER, ...keys)).length, 3);
    const { caveats } = await audit({ catalog: CSV, listing: "wh/old/0" });
    assert.match(caveats.join(), /Polaris.*Nessie/);
  });
});

describe("what a report admits", () => {
  test("strays in a shared write path are no table's", async () => {
    const shared = { "write.data.path": "s3://lake/wh/data" };
    const catalog = snapshot([{ ...ORDERS, ...shared }, table("items", TWO, "s3://lake/wh/items", shared)]);
    const { tabulars, summary } = await audit({ catalog, listing: "wh/data/0101/x/gone/0.parquet" });
    assert.deepEqual([tabulars.map(({ objects }) => objects), summary.unknown.objects], [[0, 0], 1]);
  });

  test("an empty listing is incomplete, and another bucket's gets a warning", async () => {
    const [catalog, empty] = [tempFile("catalog.csv", CSV), tempFile("keys.txt", "")];
    const { status } = await lakepath([
      "audit",
      "--catalog",
      catalog,
      "--listing",
      empty,
      "--fail-on",
      "incomplete",
    ]);
    assert.equal(status, 1);
    const { warnings } = await audit({ catalog: LAKEKEEPER, listing: "s3://other/x/y/0.parquet" });
    assert.match(warnings.join(), /bucket/);
  });

  test("the CSV carries the caveats, and no direction mark", async () => {
    const csv = auditCsv(await audit({ catalog: LAKEKEEPER, listing: "wh/orders/0\nwh/a\u202eb\u2028/0" }));
    assert.match(csv, /^unclaimed,.*add_files/m);
    assert.doesNotMatch(csv, /[\u202e\u2028]/);
  });

  test("a second catalog is refused", async () => {
    const [one, two] = [tempFile("one.csv", CSV), tempFile("two.csv", CSV)];
    const { status, stderr } = await lakepath(["audit", "--catalog", one, "--catalog", two]);
    assert.equal(status, 2);
    assert.match(stderr, /--catalog/);
  });

  test("a full disk is an error", { skip: !existsSync("/dev/full") && "there is no /dev/full" }, async () => {
    const command = `"$0" "$1" audit --catalog examples/audit/snapshot.json --listing examples/audit/listing.txt`;
    for (const format of ["--csv", "--json", ""]) {
      const { status, stderr } = await execute("sh", [
        "-c",
        `${command} ${format} >/dev/full`,
        process.execPath,
        CLI,
      ]);
      assert.equal(status, 3);
      assert.match(stderr, /cannot write the output/);
    }
  });

  test("a stored file whose HEAD has no length still has its size", async () => {
    const server = await listen(
      createServer((request, response) => {
        if (request.method === "HEAD") return response.setHeader("transfer-encoding", "chunked").end();
        const object = "<Contents><Key>keys.txt</Key><Size>12</Size></Contents>";
        response.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${object}</ListBucketResult>`);
      }),
    );
    const bucket = s3({
      bucket: "b",
      endpoint: server.url,
      region: "auto",
      accessKeyId: "a",
      secretAccessKey: "b",
    });
    try {
      assert.equal((await bucket.head("keys.txt")).size, 12);
    } finally {
      await server.stop();
    }
  });
});

describe("which", () => {
  const catalog = snapshot([ORDERS, table("my table", TWO, "s3://lake/wh/my%20table")]);
  const KEY = "wh/orders/data/0.parquet";

  test("finds the owner however the path is written", () => {
    for (const path of [
      `lake/${KEY}`,
      `arn:aws:s3:::lake/${KEY}`,
      `https://minio.example:9000/lake/${KEY}`,
      `"s3://lake/${KEY}"`,
      `26/03/01 ERROR Executor: FileNotFoundException: s3a://lake/${KEY} (attempt 2)`,
      encodeURIComponent(KEY),
    ])
      assert.equal(which(path, { catalog }).name, "a.orders", path);
    assert.equal(which("wh/my%2520table/data/0.parquet", { catalog }).name, "a.my table");
  });

  test("reads a whole log", async () => {
    const log = `start\nreading s3://lake/${KEY}, then s3://lake/wh/gone/0\nagain s3://lake/${KEY}\n`;
    const mentions = whichInLog(log, { catalog }).map(({ line, name }) => [line, name]);
    assert.deepEqual(mentions, [
      [2, "a.orders"],
      [2, null],
    ]);
    const file = tempFile("snapshot.json", JSON.stringify(catalog));
    assert.match((await lakepath(["which", "-", "--catalog", file], { input: log })).stdout, /a\.orders/);
  });
});
