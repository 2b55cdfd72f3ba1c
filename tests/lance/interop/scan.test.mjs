// Scans and searches of tables that LanceDB wrote and changed: the same rows, and no more requests than needed.

import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { before, describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect, Session } from "lakepath";
import { memory } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { listen, seeded, tempDir } from "../../support/index.mjs";

/** The copy that LanceDB loads, since it knows fields by their class. */
const arrow = createRequire(import.meta.url)("apache-arrow");

const field = (name, type) => new arrow.Field(name, type, true);
const vectors = (size, item = new arrow.Float32()) => new arrow.FixedSizeList(size, field("item", item));
const range = (count, first = 0) => Array.from({ length: count }, (_, at) => first + at);
const ids = (rows) => rows.map((row) => row.id);

function plain(value) {
  if (typeof value === "bigint") return Number(value);
  if (value === null || typeof value !== "object") return value;
  if (value instanceof arrow.Vector || ArrayBuffer.isView(value) || Array.isArray(value))
    return Array.from(value, plain);
  return Object.fromEntries(Object.entries(value.toJSON?.() ?? value).map(([key, own]) => [key, plain(own)]));
}

async function sameRows(ours, theirs, ask, message = String(ask)) {
  const [found, expected] = [plain(await ask(ours).toArray()), plain(await ask(theirs).toArray())];
  assert.deepEqual(found, expected, message);
  assert.deepEqual(Object.keys(found[0] ?? {}), Object.keys(expected[0] ?? {}), message);
  return found;
}

async function created(rows, fields, format = "2.2") {
  const root = tempDir();
  const db = await lancedb.connect(root, { storageOptions: { new_table_data_storage_version: format } });
  const theirs = await db.createTable("t", rows, fields && { schema: new arrow.Schema(fields) });
  return { root, db, theirs };
}

const opened = async (root, options) => (await connect(root, options)).openTable("t");

/** The file system, and what has been asked of it since `take` was last called. */
function watched() {
  const inner = fileSystem();
  let seen = [];
  let pending = 0;
  const note = (method) => async (key, more) => {
    const request = { method, key, bytes: 0, beside: pending++ };
    seen.push(request);
    await null;
    pending--;
    const result = inner[method](key, more);
    if (method === "get") Object.assign(request, { bytes: result?.length ?? 0, ranged: Boolean(more) });
    return result;
  };
  const take = () => {
    const requests = seen;
    seen = [];
    return { requests, bytes: requests.reduce((sum, { bytes }) => sum + bytes, 0) };
  };
  return { storage: { ...inner, get: note("get"), head: note("head"), list: note("list") }, take };
}

describe("neighbours", () => {
  const ITEMS = [new arrow.Float32(), new arrow.Float16(), new arrow.Float64()];
  for (const seed of range(9)) {
    test(`are LanceDB's (seed ${seed})`, async () => {
      const random = seeded(seed);
      const size = random.pick([2, 7, 16, 33, 130]);
      const vector = () => Array.from({ length: size }, () => random.float() * 4 - 2);
      const stored = () => (random.chance(0.05) ? random.pick([null, Array(size).fill(0)]) : vector());
      let next = 0;
      const rows = (count) =>
        range(count).map(() => ({ id: next++, group: random.int(10), vector: stored() }));
      const fields = [
        field("id", new arrow.Int32()),
        field("group", new arrow.Int32()),
        field("vector", vectors(size, ITEMS[seed % 3])),
      ];
      const { root, theirs } = await created(rows(200), fields, ["2.0", "2.1", "2.2"][Math.floor(seed / 3)]);
      for (const _ of range(3)) await theirs.add(rows(1 + random.int(150)));
      await theirs.delete(`id % ${3 + random.int(9)} = 0`);
      const ours = await opened(root, random.chance(0.3) ? { session: new Session(0, 0) } : {});

      let compared = 0;
      for (const _ of range(12)) {
        const asked = {
          vector: vector(),
          type: random.pick(["l2", "cosine", "dot"]),
          limit: random.pick([undefined, 1, 25, 1000]),
          offset: random.pick([0, 0, 3]),
          where: random.pick([undefined, "`group` = 4", "`group` > 2 AND id < 300"]),
          postfilter: random.chance(0.3),
          range: random.chance(0.2) ? [0.9, size * 2.5] : undefined,
        };
        const search = (table) => {
          let query = table.vectorSearch(asked.vector).distanceType(asked.type).offset(asked.offset);
          if (asked.limit) query = query.limit(asked.limit);
          if (asked.where) query = query.where(asked.where);
          if (asked.postfilter) query = query.postfilter();
          if (asked.range) query = query.distanceRange(...asked.range);
          return query.select(["id", "_distance"]).toArray();
        };
        const [found, expected] = [await search(ours), await search(theirs)];
        const message = JSON.stringify(asked);
        const isClose = (a, b) => Math.abs(a - b) <= 2e-5 * Math.max(1, Math.abs(b));
        const distanceOf = new Map(expected.map((row) => [row.id, row._distance]));
        assert.equal(found.length, expected.length, message);
        assert.equal(new Set(ids(found)).size, found.length);
        // Rows whose distances differ only by rounding may swap places.
        for (const [at, { id, _distance }] of found.entries()) {
          assert.ok(isClose(_distance, expected[at]._distance), `${_distance} at ${at}: ${message}`);
          assert.ok(isClose(_distance, distanceOf.get(id)), `row ${id}: ${message}`);
        }
        compared += found.length;
      }
      assert.ok(compared > 100);
    });
  }

  test("leave out rows without a distance, and keep ties in stored order", async () => {
    const stored = [[1, 0], null, [0, 0], [3, 4], [Infinity, 1], [Number.NaN, 1], [-1, 0], [1, 0]];
    for (const item of ITEMS) {
      const fields = [field("id", new arrow.Int32()), field("vector", vectors(2, item))];
      const { root, theirs } = await created(
        stored.map((vector, id) => ({ id, vector })),
        fields,
      );
      const ours = await opened(root);
      for (const type of ["l2", "cosine", "dot"]) {
        for (const vector of [
          [1, 0],
          [0, 0],
          [Number.NaN, 1],
        ]) {
          const search = async (table) => ids(await table.vectorSearch(vector).distanceType(type).toArray());
          assert.deepEqual(await search(ours), await search(theirs), `${item} ${type} ${vector}`);
        }
      }
      await sameRows(ours, theirs, (t) => t.vectorSearch([1, 0]).distanceRange(1, 20));
      await sameRows(ours, theirs, (t) =>
        t.vectorSearch([1, 0]).postfilter().where("_distance > 0").limit(4),
      );
    }
  });

  test("are looked for in the one column that fits", async () => {
    const meta = new arrow.Struct([field("inner", vectors(3))]);
    const fields = [
      field("a", vectors(2)),
      field("b", vectors(2)),
      field("meta", meta),
      field("id", new arrow.Int32()),
    ];
    const rows = range(5).map((id) => ({ a: [id, 0], b: [-id, 0], meta: { inner: [0, id, 0] }, id }));
    const { root, theirs } = await created(rows, fields);
    const ours = await opened(root);
    await sameRows(ours, theirs, (t) => t.vectorSearch([0, 3, 0]));
    await sameRows(ours, theirs, (t) => t.vectorSearch([3, 0]).column("b").select(["_distance", "id"]));
    for (const [query, message] of [
      [ours.search([1, 2]), /several vector columns.*"a" has 2, "b" has 2/],
      [ours.search([1]), /no vector column has the query's 1 dimensions/],
      [ours.search([1, 2, 3]).column("a"), /has 3 dimensions, but column "a" has 2/],
      [ours.search([1]).column("id"), /column "id" has type int32/],
    ])
      await assert.rejects(query.toArray(), { code: "InvalidInput", message });
  });
});

describe("a table's history", () => {
  const meta = new arrow.Struct([field("page", new arrow.Int32()), field("title", new arrow.Utf8())]);
  const FIELDS = [
    field("id", new arrow.Int32()),
    field("a b", new arrow.Utf8()),
    field("meta", meta),
    field("vector", vectors(2)),
  ];
  const rows = (count, first) =>
    range(count, first).map((id) => ({
      id,
      "a b": `t${id}`,
      meta: { page: id % 7, title: null },
      vector: [id, 1],
    }));

  for (const format of ["2.0", "2.2"]) {
    test(`reads as in LanceDB at every version, in format ${format}`, async () => {
      const { root, theirs } = await created(rows(40, 0), FIELDS, format);
      await theirs.add(rows(30, 40));
      await theirs.delete("id % 5 = 1");
      await theirs.addColumns([{ name: "double", valueSql: "id * 2" }]);
      await theirs.addColumns(field("empty", new arrow.Int32()));
      await theirs.add(rows(10, 70));
      await theirs.alterColumns([
        { path: "double", rename: "twice" },
        { path: "meta.title", rename: "name" },
      ]);
      await theirs.alterColumns([{ path: "id", dataType: "int64" }]);
      await theirs.update({ where: "id < 9", values: { "a b": "new" } });
      await theirs.dropColumns(["meta.name", "a b"]);
      if (format !== "2.0")
        await theirs.addColumns([{ name: "meta", valueSql: "named_struct('extra', id + 1)" }]);
      await theirs.delete("id >= 40 AND id < 70");
      const last = await theirs.version();
      const ours = await opened(root);
      for (const version of range(last, 1)) {
        await ours.checkout(version);
        await theirs.checkout(version);
        for (const ask of [
          (t) => t.query(),
          (t) => t.query().offset(35).limit(20),
          (t) => t.query().where("meta.page > 3").select(["meta.page", "id", "meta"]).offset(2).limit(19),
          (t) => t.vectorSearch([42.25, 1]),
        ])
          await sameRows(ours, theirs, ask, `version ${version}: ${ask}`);
        assert.equal(await ours.countRows("id > 30"), await theirs.countRows("id > 30"));
      }
    });
  }

  test("a struct that lies in two files is null only where both say so", async () => {
    const root = tempDir();
    const db = await connect(root);
    await db.createTable(
      "t",
      range(4).map((id) => ({ id: BigInt(id), meta: id % 3 ? { page: id } : null })),
    );
    const theirs = await (await lancedb.connect(root)).openTable("t");
    const valueSql = "nullif(named_struct('odd', id), named_struct('odd', id - id % 2))";
    await theirs.addColumns([{ name: "meta", valueSql }]);
    const ours = await opened(root);
    await sameRows(ours, theirs, (t) => t.query());
    assert.deepEqual(ids(await sameRows(ours, theirs, (t) => t.query().where("meta IS NULL"))), [0]);
  });

  test("rows that may be in a write-ahead log are refused", async () => {
    const { root, theirs } = await created(rows(3, 0), [
      new arrow.Field("id", new arrow.Int32()),
      ...FIELDS.slice(1),
    ]);
    await theirs.setUnenforcedPrimaryKey("id");
    await theirs.setLsmWriteSpec({ specType: "unsharded" });
    await assert.rejects((await opened(root)).query().toArray(), {
      code: "Unsupported",
      message: /LSM write spec/,
    });
  });

  test("select takes names as LanceDB does", async () => {
    const { root, theirs } = await created(rows(3, 0), FIELDS);
    const ours = await opened(root);
    for (const columns of [["a b"], ["`a b`", "a b"], ["*"], ["vector", "id"], ["meta", "meta.title"]])
      await sameRows(ours, theirs, (t) => t.query().select(columns));
    await assert.rejects(ours.query().select(["*", "id"]).toArray(), /"id" is selected twice/);
    await assert.rejects(ours.query().select(["nothing"]).toArray(), /nothing/);
  });

  test("a clone reads its source's files, and its own deletions", async () => {
    const { root, db, theirs } = await created(rows(40, 0), FIELDS);
    await theirs.delete("id < 3");
    const clone = await db.cloneTable("copy", join(root, "t.lance"));
    await sameRows(await (await connect(root)).openTable("copy"), clone, (t) => t.query());
    await clone.add(rows(5, 40));
    await clone.delete("id = 20");
    const found = await sameRows(await (await connect(root)).openTable("copy"), clone, (t) => t.query());
    assert.equal(found.length, 41);
  });

  test("a clone reads from another bucket", async () => {
    const buckets = { "s3://one": memory(), "s3://two": memory() };
    const options = { storage: (root) => buckets[root] };
    await (await connect("s3://one/db", options)).createTable("t", [{ id: 1 }, { id: 2 }]);
    const clone = await (await connect("s3://two/db", options)).cloneTable("copy", "s3://one/db/t.lance");
    await clone.add([{ id: 3 }]);
    assert.deepEqual(ids(await clone.query().toArray()), [1, 2, 3]);
  });

  test("a table made anew is never mixed with the old", async () => {
    for (const session of [new Session(), new Session(0, 0)]) {
      const db = await connect(tempDir(), { session });
      const old = await db.createTable("t", [{ id: 1, vector: [1, 1] }]);
      const search = async (table) => ids(await table.search([0, 0]).toArray());
      assert.deepEqual(await search(old), [1]);
      await db.dropTable("t");
      const anew = await db.createTable("t", [{ id: 2, vector: [1, 1] }]);
      assert.deepEqual(await search(anew), [2]);
      await assert.rejects(old.query().toArray(), /no longer the table that was opened|it is gone/);
      await old.checkoutLatest();
      assert.deepEqual(await search(old), [2]);
    }
  });

  test("a session does not lend one storage's rows to another", async () => {
    const { root } = await created(rows(3, 0), FIELDS);
    const session = new Session();
    await (await opened(root, { session })).search([0, 0]).toArray();
    const inner = fileSystem();
    const get = (key, part) => (key.includes("/data/") ? null : inner.get(key, part));
    const other = await opened(root, { session, storage: { ...inner, get } });
    await assert.rejects(other.search([0, 0]).toArray(), /it is gone/);
  });

  test("a file that is gone or cut short is named", async () => {
    const { root, theirs } = await created(rows(3, 0), FIELDS);
    const [name] = readdirSync(join(root, "t.lance/data"));
    const [cached, uncached] = [await opened(root), await opened(root, { session: new Session(0, 0) })];
    const path = join(root, "t.lance/data", name);
    truncateSync(path, statSync(path).size - 1);
    await assert.rejects(cached.query().toArray(), { code: "Corrupt", message: RegExp(`${name}.*shorter`) });
    rmSync(path);
    await assert.rejects(cached.query().toArray(), {
      code: "InvalidTableState",
      message: RegExp(`${name}: version 1 needs this file.*cleanup`),
    });
    await theirs.add(rows(1, 3), { mode: "overwrite" });
    await theirs.optimize({ cleanupOlderThan: new Date(Date.now() + 1000) });
    await assert.rejects(uncached.query().toArray(), /no longer has version 1.*checkoutLatest/);
  });
});

describe("a large table", () => {
  const [ROWS, SIZE] = [24_000, 128];
  const VECTOR_BYTES = ROWS * SIZE * 4;
  const random = seeded(1);
  const floats = Float32Array.from({ length: ROWS * SIZE }, random.float);
  const vectorOf = (id) => floats.subarray(id * SIZE, (id + 1) * SIZE);
  let root;
  let theirs;

  before(async () => {
    const child = arrow.makeData({ type: new arrow.Float32(), data: floats });
    const table = new arrow.Table({
      id: arrow.makeVector(Int32Array.from(range(ROWS))),
      vector: arrow.makeVector(arrow.makeData({ type: vectors(SIZE), length: ROWS, child })),
    });
    ({ root, theirs } = await created(table));
    // So many deleted rows are kept as a bitmap.
    await theirs.delete("id >= 100 AND id < 6100 OR id % 1000 = 999");
    assert.match(readdirSync(join(root, "t.lance/_deletions"))[0], /\.bin$/);
  });

  test("comes in batches of one version, whatever happens meanwhile", async () => {
    const ours = await opened(root);
    for (const ask of [(t) => t.query(), (t) => t.query().where("id > 50").offset(70).limit(15_000)]) {
      await ours.checkoutLatest();
      const batches = [];
      for await (const batch of ask(ours)) {
        const rows = batch.toArray();
        assert.deepEqual([...rows.at(-1).vector], [...vectorOf(rows.at(-1).id)]);
        batches.push(ids(rows));
        await ours.checkout(1);
      }
      assert.ok(batches.length > 1 && batches.every((batch) => batch.length * SIZE * 4 <= 4 << 20));
      assert.deepEqual(batches.flat(), ids(await ask(theirs).select(["id"]).toArray()));
    }
  });

  test("is fetched by range, and only where it is needed", async () => {
    for (const [ask, expected] of [
      [(t) => t.query().limit(2), [0, 1]],
      [(t) => t.query().offset(15_000).limit(1), [21_015]],
      [(t) => t.query().where("id IN (7, 20000)"), [7, 20_000]],
      [(t) => t.search(vectorOf(20_003)).where("id >= 20000 AND id < 20010").limit(1), [20_003]],
    ]) {
      const { storage, take } = watched();
      const ours = await opened(root, { storage });
      take();
      assert.deepEqual(ids(await ask(ours).toArray()), expected);
      const { requests, bytes } = take();
      assert.ok(requests.length <= 9 && bytes < VECTOR_BYTES / 50, `${requests.length}, ${bytes}: ${ask}`);
      assert.ok(requests.every(({ key, ranged }) => ranged || !key.includes("/data/")));
    }
  });

  test("is searched among scattered rows in a few requests", async () => {
    const { storage, take } = watched();
    const ours = await opened(root, { storage });
    const where = `id IN (${range(240).map((at) => at * 100)})`;
    const search = async (table) => ids(await table.vectorSearch(vectorOf(3)).where(where).toArray());
    assert.deepEqual(await search(ours), await search(theirs));
    assert.ok(take().requests.length < 30);
  });

  test("is searched again without a request if it fits the cache", async () => {
    const { storage, take } = watched();
    const session = new Session();
    const ours = await opened(root, { storage, session });
    const first = await ours.search(vectorOf(9000)).toArray();
    assert.deepEqual(ids(first), ids(await theirs.vectorSearch(vectorOf(9000)).toArray()));
    assert.ok(take().bytes < VECTOR_BYTES * 1.05);
    assert.deepEqual(await ours.search(vectorOf(9000)).toArray(), first);
    const [other] = await ours.search(vectorOf(17_000)).select(["vector"]).toArray();
    assert.deepEqual([...other.vector], [...vectorOf(17_000)]);
    assert.deepEqual(take().requests, []);
    assert.ok(session.sizeBytes() > VECTOR_BYTES * 0.7);
  });

  test("leaves the cache to smaller tables if it does not fit", async () => {
    const { storage, take } = watched();
    const session = new Session(0, VECTOR_BYTES / 2);
    const small = await opened((await created([{ id: 1, vector: [1, 2] }])).root, { storage, session });
    await small.search([0, 0]).toArray();
    const large = await opened(root, { storage, session });
    assert.equal((await large.search(vectorOf(9000)).toArray())[0].id, 9000);
    assert.ok(session.sizeBytes() < VECTOR_BYTES / 50);
    take();
    await small.search([0, 0]).toArray();
    assert.deepEqual(take().requests, []);
  });

  test("pushes out what was least recently searched", async () => {
    const session = new Session(0, VECTOR_BYTES * 1.5);
    const [one, other] = [watched(), watched()];
    const search = async ({ storage }) =>
      (await opened(root, { storage, session })).search(vectorOf(0)).toArray();
    for (const store of [one, other]) await search(store);
    assert.ok(session.sizeBytes() <= VECTOR_BYTES * 1.5);
    other.take();
    await search(other);
    assert.ok(other.take().requests.every(({ key }) => key.includes("_versions")));
  });
});

test("small fragments take one request each, side by side, and none if an offset passes them", async () => {
  const root = tempDir();
  const table = await (await connect(root, { storage: fileSystem("/", { durable: false }) })).createTable(
    "t",
    [{ id: 0 }],
  );
  for (const id of range(69, 1)) await table.add([{ id }]);
  const read = async (ask) => {
    const { storage, take } = watched();
    const ours = await opened(root, { storage });
    take();
    return { found: ids(await ask(ours.query()).toArray()), ...take() };
  };
  const all = await read((query) => query.where("id >= 0"));
  assert.deepEqual(all.found, range(70));
  assert.equal(all.requests.length, 70);
  assert.equal(all.requests.filter(({ beside }) => beside === 0).length, 3);
  const some = await read((query) => query.offset(60).limit(2));
  assert.deepEqual([some.found, some.requests.length], [[60, 61], 2]);
});

test("a remote table's query goes to its server", async (context) => {
  const bodies = [];
  const answer = arrow.tableFromArrays({ id: Int32Array.of(4), _distance: Float32Array.of(0.5) });
  const server = await listen(
    createServer(async (request, response) => {
      const body = await json(request);
      if (!request.url.endsWith("/query/")) return response.end('{"version": 1, "schema": {"fields": []}}');
      response.end(bodies.push(body) === 1 ? arrow.tableToIPC(answer, "file") : "{}");
    }),
  );
  context.after(() => server.stop());
  const table = await opened("db://d", { apiKey: "key", region: "r", hostOverride: server.url });
  const query = table.search([1, 2]).distanceType("dot").where("id > $1", [3]).where("a OR b").select(["id"]);
  assert.deepEqual(await query.toArray(), [{ id: 4, _distance: 0.5 }]);
  const filter = "(id >  3 ) AND (a OR b)";
  assert.deepEqual(bodies, [
    { filter, columns: ["id"], k: 10, vector: [1, 2], distance_type: "dot", prefilter: true },
  ]);
  await assert.rejects(query.toArray(), /not Arrow/);
  await assert.rejects(query.where("a) OR (true").toArray(), /closes nothing/);
});
