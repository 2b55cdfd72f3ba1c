import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { connect, connectNamespace, connectNamespaceSync, registerNamespace } from "lakepath";
import { memory } from "lakepath/adapters";

const ROWS = [{ id: 1 }];
const SERVER = "http://127.0.0.1:9";
const QUICK = { retryConfig: { backoffFactor: 0, backoffJitter: 0 } };
const FRESHNESS = "x-lancedb-min-timestamp";

/** A REST connection whose `fetch` asks `reply` for `[status, body]`. Nothing reaches a socket. */
async function mocked(reply, properties = {}, options = {}) {
  const requests = [];
  const fetch = async (url, { method, headers }) => {
    requests.push({ line: `${method} ${url.slice(SERVER.length)}`, headers });
    const [status, body] = reply(url, requests.length);
    return new Response(typeof body === "string" ? body : JSON.stringify(body), { status });
  };
  const all = { fetch, clientConfig: QUICK, ...options };
  return { db: await connectNamespace("rest", { uri: SERVER, ...properties }, all), requests };
}

describe("a REST catalog", () => {
  test("gets encoded ids, the delimiter and both spellings of headers", async () => {
    const properties = { "header.X-One": "1", headers: { "x-two": "2" } };
    const { db, requests } = await mocked(() => [200, { tables: [] }], properties);
    await db.listTables({ limit: 2, pageToken: "a&b" });
    await db.dropTable("t", ["a/b"]);
    assert.deepEqual(
      requests.map(({ line }) => line),
      [
        "GET /v1/namespace/%24/table/list?delimiter=%24&page_token=a%26b&limit=2",
        "POST /v1/table/a%2Fb%24t/drop?delimiter=%24",
      ],
    );
    assert.deepEqual([requests[0].headers["x-one"], requests[0].headers["x-two"]], ["1", "2"]);
  });

  test("never gets an id that it would read as another", async () => {
    const { db, requests } = await mocked(() => [200, {}]);
    for (const name of ["a$t", "..", ""]) await assert.rejects(db.dropTable(name), { code: "InvalidInput" });
    assert.deepEqual(requests, []);
  });

  test("has reads retried, and writes only when throttled", async () => {
    const attempts = async (status, call) => {
      const { db, requests } = await mocked(() => (status ? [status, "busy"] : assert.fail("network down")));
      await assert.rejects(call(db), { kind: "storage" });
      return requests.length;
    };
    const counts = (call) => Promise.all([429, 503, 0, 403].map((status) => attempts(status, call)));
    assert.deepEqual(await counts((db) => db.tableNames()), [4, 4, 4, 1]);
    assert.deepEqual(await counts((db) => db.dropTable("t")), [4, 1, 1, 1]);
    const { db } = await mocked((_, count) => (count < 3 ? [502, ""] : [200, { tables: ["t"] }]));
    assert.deepEqual(await db.tableNames(), ["t"]);
  });

  test("is believed for its error code rather than its status, and cannot echo a credential", async () => {
    const reply = () => [400, { code: 1, error: "no namespace for SECRET" }];
    const { db } = await mocked(reply, { headers: { authorization: "Bearer SECRET" } });
    await assert.rejects(db.openTable("t"), { code: "NamespaceNotFound", message: "no namespace for ***" });
  });

  test("gives a clear error for a malformed answer or endless pages", async () => {
    for (const [reply, message] of [
      [() => [200, "<html>"], /not JSON/],
      [() => [200, [1]], /no list of tables/],
      [(_, count) => [200, { tables: [], page_token: `${count % 3}` }], /never ends/],
    ]) {
      await assert.rejects((await mocked(reply)).db.tableNames(), { code: "Storage", message });
    }
  });

  test("is told how fresh a read must be", async () => {
    const reply = () => [200, { location: "memory://db/t", tables: [] }];
    const { db, requests } = await mocked(reply);
    const demanded = async (id) => {
      await db.namespaceClient().describeTable({ id });
      return Date.parse(requests.at(-1).headers[FRESHNESS]);
    };
    assert.ok(Number.isNaN(await demanded(["t"])));
    const table = await db.createTable("t", ROWS);
    const before = Date.now();
    await table.add(ROWS);
    assert.ok((await demanded(["t"])) >= before);
    assert.ok(Number.isNaN(await demanded(["other"])));

    const eventual = await mocked(reply, {}, { readConsistencyInterval: 60 });
    await eventual.db.tableNames();
    const demand = Date.parse(eventual.requests[0].headers[FRESHNESS]) + 60_000;
    assert.ok(demand >= before && demand <= Date.now());
  });

  test("vends credentials that replace the connection's and are renewed before they expire", async () => {
    const [bucket, used] = [memory(), []];
    const storage = (_, options) => used.push(options) && bucket;
    const vended = (count) => ({
      access_key_id: `key${count}`,
      expires_at_millis: `${count === 1 ? 0 : 4e12}`,
    });
    const reply = (_, count) => [200, { location: "s3://bucket/t", storage_options: vended(count) }];
    const storageOptions = { aws_access_key_id: "mine", aws_session_token: "mine", region: "eu" };
    const { db } = await mocked(reply, {}, { storage, storageOptions });
    await (await db.createTable("t", ROWS)).add(ROWS);
    assert.deepEqual(used, [{ ...vended(2), region: "eu" }]);
  });

  test("cannot be given settings that would be ignored or leak", async () => {
    await assert.rejects(mocked(assert.fail, { "tls.cert_file": "x" }), { code: "NotSupported" });
    await assert.rejects(mocked(assert.fail, {}, { layout: {} }), { code: "NotSupported" });
    for (const properties of [{ uri: "http://u:SECRET@127.0.0.1" }, { headers: { a: "SECRET\n" } }]) {
      await assert.rejects(mocked(assert.fail, properties), ({ message }) => !message.includes("SECRET"));
    }
  });
});

test("a remote database gets its host name, and a header provider's headers", async () => {
  const seen = [];
  const fetch = async (url, { headers }) =>
    seen.push([url, headers.get("host"), headers.get("x-token")]) && Response.json({});
  const options = { apiKey: "key", region: "local", hostOverride: SERVER, fetch };
  await (await connect("db://mine", options, undefined, () => ({ "x-token": "1" }))).dropTable("t");
  assert.deepEqual(seen, [[`${SERVER}/v1/table/t/drop/`, "mine.local.api.lancedb.com", "1"]]);
});

test("a remote table forwards a query at the version that a tag names", async () => {
  const bodies = new Map();
  const fetch = async (url, { body }) => {
    bodies.set(url.slice(`${SERVER}/v1/table/t/`.length), JSON.parse(new TextDecoder().decode(body)));
    return url.endsWith("/query/") ? new Response("ARROW1") : Response.json({ version: 3 });
  };
  const db = await connect("db://mine", { apiKey: "key", region: "eu", hostOverride: SERVER, fetch });
  const table = await db.openTable("t");
  await table.checkout("kept");
  assert.equal(new TextDecoder().decode(await table.queryTable({ vector: [1, 2] })), "ARROW1");
  assert.deepEqual(bodies.get("tags/version/"), { tag: "kept" });
  assert.deepEqual(bodies.get("query/"), { vector: [1, 2], k: 10, prefilter: true, version: 3 });
});

/** The smallest catalog that can hold tables. */
class MapCatalog {
  tables = new Map();

  constructor(root = "memory://db") {
    this.root = root;
  }

  declareTable({ id }) {
    if (this.tables.has(`${id}`)) throw Object.assign(new Error("taken"), { code: 5 });
    this.tables.set(`${id}`, { location: `${this.root}/${this.tables.size}` });
    return this.tables.get(`${id}`);
  }

  describe_table({ id }) {
    if (!this.tables.has(`${id}`)) throw Object.assign(new Error("unknown"), { code: "TableNotFound" });
    return this.tables.get(`${id}`);
  }
}

describe("a catalog of the user's own", () => {
  test("may be an object, used with or without promises", async () => {
    for (const db of [await connectNamespace(new MapCatalog()), connectNamespaceSync(new MapCatalog())]) {
      await db.createTable("t", ROWS, ["a"]);
      assert.equal(await (await db.openTable("t", ["a"])).countRows(), 1);
      await assert.rejects(async () => db.createTable("t", ROWS, ["a"]), { code: "TableAlreadyExists" });
      await assert.rejects(async () => db.openTable("u"), { code: "TableNotFound" });
      await assert.rejects(async () => db.tableNames(), { code: "Unsupported", message: /listTables/ });
    }
  });

  test("may be a registered name", async () => {
    registerNamespace("map", ({ root }) => new MapCatalog(root));
    const db = await connectNamespace("map", { root: "memory://mine" });
    assert.equal((await db.createTable("t", ROWS)).location, "memory://mine/0");
  });

  test("that manages versions gets every commit, staged under a temporary name", async () => {
    const [storage, versions] = [memory(), []];
    const located = async () => ({ location: "s3://bucket/t", managed_versioning: true });
    const catalog = {
      declareTable: located,
      describeTable: located,
      createTableVersion: async (version) => ({ version: versions[versions.push(version) - 1] }),
      describeTableVersion: async ({ version }) => ({ version: versions[version - 1] }),
      listTableVersions: async ({ limit }) => ({ versions: versions.toReversed().slice(0, limit) }),
    };
    const db = await connectNamespace(catalog, {}, { storage });
    await (await db.createTable("t", ROWS)).add(ROWS);
    assert.match(versions[1].manifest_path, /^t\/_versions\/18446744073709551613\.manifest-[\da-f-]{36}$/);
    assert.deepEqual([versions[1].version, versions[1].naming_scheme], [2, "V2"]);
    assert.equal(versions[1].manifest_size, storage.head(versions[1].manifest_path).size);
    const table = await db.openTable("t", [], { version: 1 });
    assert.deepEqual([await table.countRows(), (await table.listVersions()).length], [1, 2]);
  });
});
