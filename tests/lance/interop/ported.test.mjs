// The same code runs on @lancedb/lancedb and on lakepath, and gives the same answer or a refusal with advice.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { tableFromIPC } from "apache-arrow";
import * as lakepath from "lakepath";
import { tempDir } from "../../support/index.mjs";

const ROWS = Array.from({ length: 30 }, (_, id) => ({
  id,
  text: `é${id}`,
  meta: { page: id % 4 },
  vector: [id, 1],
}));

/** What a program would send on. Both libraries' rows must give the same JSON. */
const sent = (value) => JSON.parse(JSON.stringify(value));
const ids = async (query) => (await query.toArray()).map(({ id }) => id);
const fresh = async (library) => (await library.connect(tempDir())).createTable("t", ROWS);
const sorted = async (table) => sent(await table.query().toArray()).sort((a, b) => a.id - b.id);
const upsert = (table) => table.mergeInsert("id").whenMatchedUpdateAll().whenNotMatchedInsertAll();

const PROGRAMS = {
  "a scan has no limit": (table) => table.query().toArray(),
  "a search has ten rows": (table) => table.search([3.25, 1]).toArray(),
  "filters add up": (table) => ids(table.query().where("id > 3").filter("id < 6")),
  "the last select counts": (table) => table.query().select("id").select(["text", "meta.page"]).toArray(),
  "limit and offset": (table) => ids(table.query().limit(9).limit(3).offset(2)),
  "limit 0": (table) => ids(table.query().limit(0)),
  "a Float32Array": (table) => ids(table.vectorSearch(Float32Array.of(7.25, 1)).limit(2)),
  "a Float64Array": (table) => ids(table.vectorSearch(Float64Array.of(7.25, 1)).limit(2)),
  "a promise of a vector": (table) => ids(table.search(Promise.resolve([7.25, 1])).limit(2)),
  "nearestTo takes what came before": (table) =>
    ids(table.query().where("id > 9").limit(3).nearestTo([0, 1])),
  "nearestTo leaves its query alone": (table) => {
    const query = table.query();
    query.nearestTo([0, 1]).limit(1);
    return ids(query);
  },
  "a query is changed in place": (table) => {
    const query = table.query();
    query.limit(2);
    return ids(query);
  },
  "a vector that was read": async (table) => {
    const [{ vector }] = await table.query().offset(1).limit(1).toArray();
    return [vector.length, vector.get(0), [...vector], await ids(table.search(vector.toArray()).limit(1))];
  },
  "tuning an index": (table) =>
    ids(table.search([3.25, 1]).nprobes(5).refineFactor(2).ef(50).bypassVectorIndex().column("vector")),
  "a distance type in capitals": (table) => ids(table.search([1, 1]).distanceType("Dot").limit(3)),
  "a range of distances": (table) => ids(table.search([3.25, 1]).distanceRange(0.5, 4)),
  "a filter after the search": (table) => ids(table.search([0, 1]).where("id > 2").postfilter().limit(5)),
  batches: async (table) => {
    const seen = [];
    for await (const batch of table.query().where("id < 3"))
      seen.push(batch.numRows, batch.toArray(), [...batch]);
    return seen;
  },
  "a count": (table) => table.countRows("meta.page = 1"),
  "a delete": async (table) => [await table.delete("id >= 2"), await sorted(table)],
  "an upsert": async (table) => [
    await upsert(table).execute([
      { ...ROWS[1], text: "new" },
      { ...ROWS[2], id: 99 },
    ]),
    await sorted(table),
  ],
  "a builder is not changed in place": async (table) => {
    const insert = table.mergeInsert(["id"]).whenNotMatchedInsertAll();
    insert.whenNotMatchedBySourceDelete();
    return insert.execute([{ ...ROWS[0], id: 99 }]);
  },
  "replacing a part": async (table) => [
    await upsert(table).whenNotMatchedBySourceDelete({ where: "meta.page = 0" }).execute([ROWS[4]]),
    await sorted(table),
  ],
  "an optimize": async (table) => {
    await table.add(ROWS);
    const { compaction, prune } = await table.optimize();
    return [compaction, prune, await table.countRows()];
  },
};

for (const [name, program] of Object.entries(PROGRAMS)) {
  test(`as in LanceDB: ${name}`, async () => {
    assert.deepEqual(sent(await program(await fresh(lakepath))), sent(await program(await fresh(lancedb))));
  });
}

for (const distanceType of ["l2", "cosine", "dot"]) {
  test(`a search that names no distance takes the index's: ${distanceType}`, async () => {
    const root = tempDir();
    const rows = ROWS.map(({ id }) => ({
      id,
      vector: [id + 1, ((id * 7) % 13) + 1],
      other: Float32Array.of(id, 1, 2),
    }));
    await (await lakepath.connect(root)).createTable("t", rows);
    const theirs = await (await lancedb.connect(root)).openTable("t");
    await theirs.createIndex("vector", { config: lancedb.Index.ivfFlat({ distanceType, numPartitions: 1 }) });
    const nearest = (table) => {
      const search = () => table.search([10.25, 5.125]).limit(3);
      const unindexed = table.search([3.25, 1, 2]).limit(3);
      return Promise.all(
        [search(), search().bypassVectorIndex(), search().distanceType("l2"), unindexed].map(ids),
      );
    };
    assert.deepEqual(
      await nearest(await (await lakepath.connect(root)).openTable("t")),
      await nearest(theirs),
    );
  });
}

test("a server is told how to use its index", async () => {
  const answer = await (await fresh(lakepath)).query().limit(1).toIPC();
  let asked;
  const fetch = async (url, { body }) => {
    if (!url.includes("/query")) return Response.json({ version: 1, schema: { fields: [] } });
    asked = JSON.parse(new TextDecoder().decode(body));
    return new Response(answer);
  };
  const db = await lakepath.connect("db://x", {
    apiKey: "k",
    region: "r",
    hostOverride: "http://127.0.0.1:9",
    fetch,
  });
  await (await db.openTable("t")).search([1, 1]).nprobes(7).refineFactor(2).bypassVectorIndex().toArray();
  assert.deepEqual([asked.nprobes, asked.refine_factor, asked.bypass_vector_index], [7, 2, true]);
});

test("toIPC is a stream that apache-arrow reads, also without rows", async () => {
  const table = await fresh(lakepath);
  await table.add(ROWS);
  assert.deepEqual(sent(tableFromIPC(await table.query().toIPC()).toArray()), [...ROWS, ...ROWS]);
  const none = tableFromIPC(await table.query().where("id < 0").select(["text"]).toIPC());
  assert.deepEqual([none.numRows, none.schema.names], [0, ["text"]]);
});

test("a synchronous connection has the same methods", () => {
  const table = lakepath.connectNamespaceSync("dir", { root: "memory://db" }).createTable("t", ROWS);
  assert.equal(table.delete("id >= ?", [3]).numDeletedRows, 27);
  assert.equal(upsert(table).execute([{ ...ROWS[0], id: 7 }]).numInsertedRows, 1);
  assert.equal(table.optimize().compaction.fragmentsAdded, 1);
  assert.equal(table.countRows("id > $least", { least: 1 }), 2);
  assert.equal(table.search([2, 1]).limit(1).toArray()[0].id, 2);
  assert.deepEqual(
    [...table.query()].flatMap((batch) => [...batch].map(({ id }) => id)).sort(),
    [0, 1, 2, 7],
  );
  assert.equal(tableFromIPC(table.query().toIPC()).numRows, 4);
  assert.throws(() => table.search(Promise.resolve([2, 1])), /no promise/);
  assert.throws(() => table.createIndex("vector"), { code: "NotSupported" });
});

test("a query that is running is not changed by what its builder is told later", async () => {
  const query = (await fresh(lakepath)).search(Promise.resolve([0, 1])).limit(2);
  const running = ids(query);
  query.where("id > 5");
  assert.deepEqual(
    [await running, await ids(query)],
    [
      [0, 1],
      [6, 7],
    ],
  );
});

test("what would give another answer than was asked for is refused, and changes nothing", async () => {
  const table = await fresh(lakepath);
  const missing = (options) => upsert(table).whenNotMatchedBySourceDelete(options).execute([ROWS[0]]);
  const cases = [
    [() => table.search("pens"), /full-text search/],
    [() => table.search([1, 1], "fts"), /full-text search/],
    [() => table.search([[1, 1]]), /one search for each/],
    [() => table.search([1, null]), /array of numbers/],
    [() => table.search(), /array of numbers/],
    [() => table.search(Promise.reject(new Error("no model"))).toArray(), /no model/],
    [() => table.search([1, 1]).distanceType("hamming").toArray(), /one of l2, cosine, dot/],
    [() => table.query().select({ twice: "id * 2" }), /list of columns/],
    [() => table.query().limit(undefined), /whole number/],
    [() => table.query().where(undefined), /SQL text/],
    [() => table.query().toArray({ timeoutMs: 5 }), /timeoutMs/],
    [() => [...table.query()], /for await/],
    [() => table.delete(), /SQL text/],
    [() => table.delete(" "), /empty/],
    [() => table.delete("id = ?", [undefined]), /\$1 is undefined/],
    [() => table.delete("id = $id", { id: { bigint: "1" } }), /\$id cannot be compared/],
    [() => table.delete("id = ?", 1), /a list/],
    [() => table.mergeInsert("id").whenMatchedUpdateAll({ where: "target.id > 1" }), /condition/],
    [() => missing({ where: undefined }), /give no options/],
    [() => missing({ where: "" }), /empty/],
    [() => missing({ filter: "id = 1" }), /no option "filter"/],
    [() => missing("id = 1"), /must be an object/],
    [() => table.optimize({ cleanupOlderThan: 0 }), /must be a Date/],
    [() => table.optimize(new Date()), /cleanupOlderThan/],
  ];
  for (const [attempt, message] of cases)
    await assert.rejects(async () => attempt(), message, String(attempt));
  assert.equal(await table.version(), 1);
});

/** Those that LanceDB's types mark private or protected. */
const HIDDEN = new Set(
  "constructor doCall doVectorCall getInner nativeExecute getEmbeddingFunctions getStorageOptions _createTableImpl".split(
    " ",
  ),
);

function methodsOf(object) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === Object.prototype) return [];
  return [...Object.getOwnPropertyNames(prototype), ...methodsOf(prototype)].filter(
    (name) => !HIDDEN.has(name),
  );
}

test("every method of LanceDB's is there, and those that are not built say what to do", async () => {
  const objectsOf = async (library) => {
    const db = await library.connect(tempDir());
    const table = await db.createTable("t", ROWS);
    return { db, table, query: table.query(), search: table.search([1, 1]), merge: table.mergeInsert("id") };
  };
  const [theirs, ours] = [await objectsOf(lancedb), await objectsOf(lakepath)];
  let refusals = 0;
  for (const [kind, real] of Object.entries(theirs)) {
    // A query's `execute` is protected.
    for (const name of methodsOf(real).filter((each) => each !== "execute" || kind === "merge")) {
      const method = ours[kind][name];
      assert.equal(typeof method, name === "name" ? "string" : "function", `${kind}.${name}`);
      if (method.name !== "refuse") continue;
      refusals++;
      const advice = { code: "NotSupported", message: new RegExp(`^lakepath has no ${name}\\(\\): .{15}`) };
      if (real[name].constructor.name === "AsyncFunction") await assert.rejects(ours[kind][name](), advice);
      else await assert.rejects(async () => ours[kind][name](), advice);
    }
  }
  assert.ok(refusals > 60);
});
