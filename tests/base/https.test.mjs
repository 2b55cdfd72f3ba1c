import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect, route } from "lakepath";
import { https, memory, writeListing } from "lakepath/adapters";
import { lakepath, listen, tempDir } from "../support/index.mjs";
import { makeSite, rowsFrom, startStaticHost } from "./static-host.mjs";

const LISTING = "lakepath-listing.json";
const HOSTS = {
  "an ordinary host": {},
  "a host that ignores ranges": { ranges: false },
  "a host that answers 403 for absent files": { absent: 403 },
  "a host that answers every path with a page": { absent: "page" },
  "the same, with Content-Range hidden": { absent: "page", hidesRange: true },
};

async function hosted(t, habits) {
  const made = await makeSite();
  const host = await startStaticHost(made.site, habits);
  t.after(host.stop);
  const url = `${host.url}/my data`;
  return { ...made, host, url, open: async () => (await connect(url)).openTable("items") };
}

const nearest = async (table) => (await table.search([5.25, 1]).limit(2).toArray()).map(({ id }) => id);
const dataFile = (root) => join(root, "items.lance/data", readdirSync(join(root, "items.lance/data"))[0]);

for (const [name, habits] of Object.entries(HOSTS)) {
  test(`${name}: tables are listed and searched`, async (t) => {
    const { url, open, host, root } = await hosted(t, habits);
    assert.deepEqual(await nearest(await open()), [6, 4]);
    const fetched = host.requests.filter(({ path }) => path.includes("items.lance/data/"));
    const share = fetched.reduce((sum, { bytes }) => sum + bytes, 0) / readFileSync(dataFile(root)).length;
    assert.ok(habits.ranges === false ? share === 1 : share < 0.5, `${share} of the file was fetched`);
    const db = await connect(url, { manifestEnabled: true });
    assert.deepEqual([await db.tableNames(), await db.tableNames(["a"])], [["items"], ["b"]]);
    assert.equal(await (await db.openTable("b", ["a"])).countRows("id > 0"), 2);
    assert.equal(await (await db.openTable("items", [], { version: 1 })).countRows(), 2000);
    await assert.rejects(db.openTable("other"), { code: "TableNotFound" });
  });

  test(`${name}: a listing that is behind, a missing file and a missing listing are errors`, async (t) => {
    const { open, table, publish, root } = await hosted(t, habits);
    const kept = await open();
    await table.delete("id = 6");
    await assert.rejects(open(), /has a version that lakepath-listing.json lacks/);
    await publish();
    await kept.checkoutLatest();
    assert.deepEqual(await nearest(kept), [4, 7]);
    rmSync(dataFile(root));
    await assert.rejects(nearest(await open()), /is missing, or is not the file/);
    rmSync(join(root, LISTING));
    await assert.rejects(open(), { code: "InvalidInput", message: /lance write-listing/ });
  });
}

test("a file that was replaced under its name is noticed", async (t) => {
  const { open, db, table, publish, root } = await hosted(t);
  const tags = await table.tags();
  await tags.create("live", 1);
  await publish();
  await tags.update("live", 2);
  await assert.rejects((await open()).checkout("live"), /is not the file/);
  truncateSync(dataFile(root), 1000);
  await assert.rejects(nearest(await open()), /is not the file/);
  rmSync(join(root, "items.lance"), { recursive: true });
  await (await db.createTable("items", rowsFrom(9, 1))).add(rowsFrom(10, 1));
  await assert.rejects(open(), /is not the file/);
  await publish();
  assert.deepEqual(await nearest(await open()), [9, 10]);
});

test("LanceDB's newer version is noticed although the next one was cleaned up", async (t) => {
  const { open, root } = await hosted(t);
  const theirs = await (await lancedb.connect(root)).openTable("items");
  await theirs.add(rowsFrom(3000, 1));
  await theirs.add(rowsFrom(3001, 1));
  rmSync(join(root, `items.lance/_versions/${2n ** 64n - 1n - 3n}.manifest`));
  await assert.rejects(open(), /has a version that/);
});

test("a change to the catalog that the listing lacks is an error", async (t) => {
  const { url, db } = await hosted(t);
  const reader = await connect(url);
  assert.deepEqual(await reader.tableNames(["a"]), ["b"]);
  await db.createTable("c", rowsFrom(0, 1), ["a"]);
  await assert.rejects(reader.tableNames(["a"]), /has a version that/);
});

test("every write is refused, and only GET is ever sent", async (t) => {
  const { url, open, host } = await hosted(t);
  const [db, table] = [await connect(url, { readOnly: false }), await open()];
  const writes = [
    () => db.createTable("new", rowsFrom(0, 1)),
    () => db.dropTable("items"),
    () => table.add(rowsFrom(0, 1)),
    () => table.delete("id = 1"),
    () => table.mergeInsert("id").whenMatchedUpdateAll().execute(rowsFrom(0, 1)),
    () => table.optimize(),
    () => https(url).put("my data/x", new Uint8Array()),
    () => https(url).delete(["my data/x"]),
  ];
  for (const write of writes) await assert.rejects(write(), /read-only/, String(write));
  assert.deepEqual([...new Set(host.requests.map(({ method }) => method))], ["GET"]);
});

test("a clone on a host does not lead to this machine's files", async (t) => {
  const { url, db, table, publish } = await hosted(t);
  await db.cloneTable("copy", table.location);
  await publish();
  await assert.rejects(nearest(await (await connect(url)).openTable("copy")), /cannot look for them/);
});

test("a redirect is followed, unless it would carry a header along", async (t) => {
  const { host } = await hosted(t);
  const front = await listen(
    createServer((request, response) => response.writeHead(302, { location: host.url + request.url }).end()),
  );
  t.after(front.stop);
  const url = `${front.url}/my%20data/`;
  assert.deepEqual(await nearest(await (await connect(url)).openTable("items")), [6, 4]);
  const withKey = await connect(url, { storageOptions: { "headers.x-key": "secret" } });
  await assert.rejects(withKey.openTable("items"), /status 302/);
});

test("an address that cannot be used is refused without its secret, and route still answers for LanceDB", async () => {
  const fetch = () => assert.fail("nothing may be sent");
  for (const url of ["https://me:SECRET@127.0.0.1/db", "https://127.0.0.1/db?key=SECRET"])
    await assert.rejects(
      connect(url),
      ({ code, message }) => code === "InvalidInput" && !/SECRET/.test(message),
    );
  await assert.rejects(https("http://site.test/db", { fetch }).head("db/x"), /not encrypted/);
  assert.equal(route("https://site.test/db").error, "InvalidInput");
});

test("a listing of version 1 is read, a later one is refused, and a large file needs ranges", async (t) => {
  const files = '{"t/_refs/x":{"size":1,"checksum":"e40c292c"},"t/data/big":{"size":70000000}}';
  const site = tempDir({
    [LISTING]: `{"lakepath-listing":1,"files":${files}}`,
    "t/_refs/x": "a",
    "t/data/big": "",
  });
  const host = await startStaticHost(site, { ranges: false });
  t.after(host.stop);
  const adapter = https(host.url);
  assert.deepEqual((await adapter.list("t/", { delimiter: "/" })).prefixes, ["t/_refs/", "t/data/"]);
  assert.deepEqual(await adapter.get("t/_refs/x"), Uint8Array.of(97));
  await assert.rejects(adapter.get("t/data/big", { start: 0, end: 9 }), /does not answer range requests/);
  writeFileSync(join(site, LISTING), '{"lakepath-listing":2}');
  await assert.rejects(adapter.list(""), /upgrade lakepath/);
});

test("the listing is written for a database in a bucket, and for nothing else", async () => {
  const storage = memory({ "db2/other": "" });
  await (await connect("s3://bucket/db", { storage })).createTable("t", rowsFrom(0, 1));
  const { files } = await writeListing(storage, "db");
  assert.equal(files, storage.list("db/t.lance/").objects.length);
  assert.equal((await writeListing(storage, "/db/")).files, files);
  await assert.rejects(writeListing(storage, "db/t.lance"), /a table's folder/);
  await assert.rejects(writeListing(storage, "db2"), /no Lance table/);
});

test("the commands write a listing and read through it", async (t) => {
  const { url, root, table } = await hosted(t);
  await table.delete("id = 0");
  assert.match((await lakepath(["lance", "write-listing", root])).stdout, /lists \d+ files/);
  const first = await lakepath(["lance", "head", url, "items", "--limit", "1", "--select", "id", "--json"]);
  assert.deepEqual(first.json(), [{ id: 1 }]);
  assert.equal((await lakepath(["lance", "doctor", root, "--deny-warnings"])).status, 0);
});
