// Values that could change on their way into a table are stored as given, or refused.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as lancedbForNode from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { createHandler } from "lakepath/edge";
import { catalog, client, ok } from "../../edge/client.mjs";
import { LANCEDBS, lakepath, lancedbJudge, needs, tempDir, tempFile } from "../../support/index.mjs";

const OVERWRITE = { mode: "overwrite" };
const NO_ROWS = { code: "InvalidInput", message: /no rows, so this overwrite would empty the table/ };
const NOW = Date.UTC(2026, 2, 1);

const json = (rows) => Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n"));
const ipc = (rows, form) => arrow.tableToIPC(arrow.tableFromJSON(rows), form);
const listOf = (item) => new arrow.List(new arrow.Field("item", item, true));
const column = (name, values, type) => new arrow.Table({ [name]: arrow.vectorFromArray(values, type) });

async function database(storageOptions = {}) {
  const root = tempDir();
  return { root, db: await connect(root, { storageOptions }) };
}

/** The rows of the table `t`, as LanceDB for Node reads them. */
async function stored(root) {
  const table = await (await lancedbForNode.connect(root)).openTable("t");
  const asJson = (_, value) => (typeof value === "bigint" ? Number(value) : value);
  return JSON.parse(JSON.stringify(await table.query().toArray(), asJson));
}

describe("an overwrite without rows", () => {
  test("is refused, unless it has a schema", async () => {
    const { root, db } = await database();
    const table = await db.createTable("t", [{ id: 1 }]);
    const texts = ["", " \n", "[]", "\ufeff"].map((text) => Buffer.from(text));
    const noColumns = arrow.tableFromArrays({});
    for (const nothing of [[], new Set(), noColumns, arrow.tableToIPC(noColumns), ...texts]) {
      await assert.rejects(table.add(nothing, OVERWRITE), NO_ROWS);
      await assert.rejects(db.createTable("t", nothing, OVERWRITE), /at least one column/);
    }
    for (const text of texts)
      await assert.rejects(db.createTable("t", text, { ...OVERWRITE, schema: { id: "float64" } }), NO_ROWS);
    assert.deepEqual(await stored(root), [{ id: 1 }]);

    const onlyColumns = arrow.tableFromJSON([{ id: 1 }]).slice(0, 0);
    for (const empty of [
      () => table.add(onlyColumns, OVERWRITE),
      () => table.add(arrow.tableToIPC(onlyColumns), OVERWRITE),
      () => db.createEmptyTable("t", { id: "float64" }, OVERWRITE),
    ]) {
      await table.add([{ id: 2 }]);
      await empty();
      assert.deepEqual(await stored(root), []);
    }
  });

  test("fails on the command line", async () => {
    const root = tempDir();
    const schema = ["--schema", tempFile("schema.json", '{"id": "int64"}')];
    const run = (command, more, input) => lakepath(["lance", command, root, "t", ...more], { input });
    const fromPipe = ["--rows", "-", "--mode", "overwrite"];
    await run("create-table", fromPipe, '{"id": 1}');
    for (const [command, more] of [
      ["add", fromPipe],
      ["create-table", [...fromPipe, ...schema]],
    ]) {
      const { status, stderr } = await run(command, more, "");
      assert.equal(status, 2, stderr);
      assert.match(stderr, /no rows/);
    }
    assert.deepEqual(await stored(root), [{ id: 1 }]);
    await run("create-table", [...schema, "--mode", "overwrite"]);
    assert.deepEqual(await stored(root), []);
  });

  test("is refused by a server, and is not sent to one", async () => {
    const { post } = catalog();
    await ok(post("table/t/create", ipc([{ id: 1 }])));
    for (const route of ["insert", "create"])
      for (const body of ["", arrow.tableToIPC(arrow.tableFromArrays({}))])
        assert.equal((await post(`table/t/${route}?mode=overwrite`, body)).status, 400, route);
    const fetch = async (...request) => {
      assert.match(new Request(...request).url, /describe/);
      return Response.json({ version: 1, schema: { fields: [{ name: "id", type: { type: "float64" } }] } });
    };
    const remote = await connect("db://test", {
      apiKey: "key",
      region: "local",
      hostOverride: "http://127.0.0.1:1",
      fetch,
    });
    await assert.rejects((await remote.openTable("t")).add([], OVERWRITE), NO_ROWS);
    assert.equal(await ok(post("table/t/count_rows", {})), 1);
  });
});

test("an Arrow stream that is cut short at any byte overwrites nothing", async () => {
  const { post, storage } = catalog();
  const db = await connect("s3://lake/db", { storage });
  const table = await db.createTable("t", [{ id: 0 }]);
  const whole = arrow.tableToIPC(arrow.tableFromJSON([{ id: 1 }]).concat(arrow.tableFromJSON([{ id: 2 }])));
  for (let length = 1; length < whole.length; length++) {
    const cut = whole.slice(0, length);
    await assert.rejects(table.add(cut, OVERWRITE));
    await assert.rejects(db.createTable("t", cut, OVERWRITE));
    for (const route of ["insert", "create"])
      assert.equal((await post(`table/t/${route}?mode=overwrite`, cut)).status, 400);
  }
  await assert.rejects(table.add(whole.slice(0, -8), OVERWRITE), /no end mark/);
  assert.deepEqual(await table.add(whole.slice(0, -8)), { version: 2 });
  await table.add(whole, OVERWRITE);
  assert.equal(await table.countRows(), 2);
});

test("a server takes no name for rows that the table's format cannot hold", async () => {
  const { get, post } = catalog();
  const rows = new arrow.Table({
    metadata: arrow.makeVector(arrow.makeData({ type: new arrow.Struct([]), length: 1 })),
    part: arrow.vectorFromArray([null], new arrow.Struct([new arrow.Field("page", new arrow.Int32(), true)])),
  });
  assert.equal((await post("table/t/create", arrow.tableToIPC(rows))).status, 400);
  assert.deepEqual((await ok(get("table"))).tables, []);
});

test("an integer that a float type would round is refused from every kind of input", async () => {
  const { root, db } = await database();
  const lostDigits = { code: "Schema", message: /"vector_ids", row 2: the integer would lose digits/ };
  const rows = (ids) => [{ vector_ids: [1] }, { vector_ids: ids }];
  const inputs = (id) => [
    rows([id]),
    json(rows([id])),
    rows([BigInt(id)]),
    rows(Int32Array.of(id)),
    rows(Float64Array.of(id)),
    ipc(rows([id])),
    column("vector_ids", [[1n], [BigInt(id)]], listOf(new arrow.Int64())),
  ];
  for (const input of inputs(20260301)) {
    await assert.rejects(db.createTable("t", input), lostDigits);
    await assert.rejects(db.createTable("t", input, { schema: { vector_ids: "float32[1]" } }), lostDigits);
    await db.createTable("t", input, { ...OVERWRITE, schema: { vector_ids: "list<int64>" } });
    assert.deepEqual(await stored(root), rows([20260301]));
    await db.dropTable("t");
  }
  for (const input of inputs(2049)) {
    await assert.rejects(db.createTable("t", input, { schema: { vector_ids: "float16[1]" } }), lostDigits);
    const table = await db.createTable("t", input, OVERWRITE);
    assert.equal((await table.schema()).fields[0].type.type, "fixed_size_list");
    assert.deepEqual(await stored(root), rows([2049]));
  }
  for (const input of [[{ n: 16777217 }], [{ n: 16777217n }], json([{ n: 16777217 }])])
    await assert.rejects(db.createTable("u", input, { schema: { n: "float32" } }), /lose digits/);
  await db.createTable("t", [{ vector: [0.1, 16777217.5, 1e30] }], OVERWRITE);
  assert.deepEqual(await stored(root), [{ vector: [0.1, 16777217.5, 1e30].map(Math.fround) }]);
});

test("a row needs the vector that LanceDB's embedding function would give it", async () => {
  const { EmbeddingFunction, getRegistry, LanceSchema } = lancedbForNode.embedding;
  class Length extends EmbeddingFunction {
    ndims = () => 1;
    toJSON = () => ({});
    embeddingDataType = () => new arrow.Float32();
    computeSourceEmbeddings = async (texts) => texts.map((text) => [text.length]);
  }
  getRegistry().register("length")(Length);
  const length = new Length();
  const schema = LanceSchema({ text: length.sourceField(new arrow.Utf8()), vector: length.vectorField() });
  const { root, db } = await database();
  await (await lancedbForNode.connect(root)).createTable("t", [{ text: "a" }], { schema });
  const table = await db.openTable("t");
  const missing = { code: "Schema", message: /"vector", row 1: the vector is missing/ };
  const bare = [{ text: "bb" }];
  for (const input of [bare, [{ text: "bb", vector: undefined }], json(bare), ipc(bare)]) {
    await assert.rejects(table.add(input), missing);
    await assert.rejects(table.add(input, OVERWRITE), missing);
    await assert.rejects(db.createTable("u", input, { schema }), missing);
  }
  const given = [
    { text: "bb", vector: [2] },
    { text: "", vector: null },
  ];
  await table.add(given);
  assert.deepEqual(await stored(root), [{ text: "a", vector: [1] }, ...given]);

  const ofRust = { kind: { Embedding: { source_column: "text", dest_column: null, embedding_name: "f" } } };
  const fields = [
    { name: "text", type: "utf8" },
    { name: "text_embedding", type: "float32[1]" },
  ];
  const metadata = { "lancedb::column_definitions": JSON.stringify([{ kind: "Physical" }, ofRust]) };
  await assert.rejects(db.createTable("u", bare, { schema: { fields, metadata } }), /vector is missing/);
});

test("a server refuses what the library refuses, and stores streams that follow one another", async () => {
  const { post } = catalog();
  const refusal = async (route, body) => {
    const reply = await post(`table/t/${route}`, body);
    assert.equal(reply.status, 400, JSON.stringify(reply.body));
    return reply.body.error;
  };
  assert.match(await refusal("create", ipc([{ vector_ids: [20260301] }])), /lose digits/);
  assert.match(await refusal("create", ipc([{ meta: { "a\0": 1 } }])), /NUL/);
  const first = arrow.tableFromJSON([{ id: 1, vector: [1] }]);
  first.schema.metadata.set("embedding_functions", '[{"vector_column": "vector"}]');
  await ok(post("table/t/create", Buffer.concat([arrow.tableToIPC(first), ipc([{ id: 2, vector: [2] }])])));
  assert.match(await refusal("insert", ipc([{ id: 3 }])), /vector is missing/);
  assert.equal(await ok(post("table/t/count_rows", {})), 2);
});

test("Arrow files that follow one another are all stored, each with its own dictionary", async () => {
  const { root, db } = await database();
  const parts = [[{ name: "ARROW1ARROW1" }], [{ name: "b" }, { name: "c" }], [{ name: "d" }]];
  const input = Buffer.concat(parts.map((rows, index) => ipc(rows, index < 2 ? "file" : "stream")));
  await db.createTable("t", input);
  const added = await lakepath(["lance", "add", root, "t", "--rows", tempFile("rows.arrow", input)]);
  assert.equal(added.status, 0, added.stderr);
  assert.deepEqual(await stored(root), [parts, parts].flat(2));
});

test("the tables of LanceDB's makeArrowTable keep their nested values", async () => {
  const { root, db } = await database();
  const rows = [1, 2].map((page) => ({ meta: { page, part: { name: `p${page}` } }, vector: [page] }));
  const table = await db.createTable("t", lancedbForNode.makeArrowTable(rows));
  // As LanceDB 0.37 builds it.
  const withVectors = lancedbForNode.makeArrowTable(rows);
  const [meta] = withVectors.data[0].children;
  meta.children = meta.children.map((_, index) => withVectors.getChild("meta").getChildAt(index));
  await table.add(withVectors);
  await assert.rejects(table.add(withVectors.slice(1)), { code: "InvalidInput", message: /sliced/ });
  assert.deepEqual(await stored(root), [...rows, ...rows]);
  await db.createTable("t", lancedbForNode.makeArrowTable([{ meta: { page: 1 } }]), OVERWRITE);
  assert.deepEqual(await stored(root), [{ meta: { page: 1 } }]);
});

test("a schema that LanceDB could not scan is refused", async () => {
  const db = await connect("memory://");
  for (const rows of [[{ meta: { "a\0b": 1 } }], [{ parts: [{ "a\0b": 1 }] }]])
    for (const input of [rows, json(rows), ipc(rows)])
      await assert.rejects(db.createTable("t", input), { code: "Schema", message: /a\\0b.*NUL/ });
  await assert.rejects(db.createTable("t", [{ "\ud800": 1 }]), /key that is not valid Unicode/);
  const KEY = "lance-schema:unenforced-primary-key";
  for (const metadata of [{ [KEY]: "True" }, { [`${KEY}:position`]: "1" }]) {
    const key = { name: "id", type: "int64", nullable: false, metadata };
    for (const field of [
      { ...key, nullable: true },
      { ...key, type: "list<int64>" },
      { name: "meta", type: { type: "struct", fields: [key] } },
      { name: "ids", type: { type: "list", fields: [key] }, nullable: false },
    ])
      await assert.rejects(db.createEmptyTable("t", [field]), { code: "Schema", message: /primary key/ });
  }
  assert.deepEqual(await db.tableNames(), []);
});

for (const release of LANCEDBS) {
  describe(`values read by ${release}`, await needs(release), () => {
    const lancedb = lancedbJudge(release);

    test("a number is a time in its column's unit and in no other, from every kind of input", async () => {
      const counts = { day: NOW / 86_400_000, s: NOW / 1000, ms: NOW, us: NOW * 1000 };
      const types = { date32: "day", date64: "ms", "timestamp[ns]": "ns" };
      for (const unit of ["s", "ms", "us"]) types[`timestamp[${unit}]`] = unit;
      for (const [type, own] of Object.entries(types)) {
        const { root, db } = await database();
        const table = await db.createEmptyTable("t", { at: type });
        for (const unit of new Set(["s", "ms", "us", own].filter((unit) => unit in counts))) {
          const at = counts[unit];
          for (const input of [[{ at }], json([{ at }]), [{ at: BigInt(at) }], ipc([{ at }])]) {
            if (unit === own) await table.add(input);
            else await assert.rejects(table.add(input), { code: "Schema", message: /no clear unit/ });
          }
        }
        await table.add([{ at: new Date(NOW) }]);
        const expected = own === "ns" ? [BigInt(NOW) * 1_000_000n] : Array(5).fill(counts[own]);
        assert.equal((await lancedb("contents", root)).at[1], `[${expected.join(", ")}]`, type);
      }
    });

    test("a primary key that is not nullable, and nested keys of any other spelling, are read", async () => {
      const { root, db } = await database();
      const metadata = { "lance-schema:unenforced-primary-key": "true" };
      const odd = ["a.b", "c`", "", "_rowid"].map((name) => ({ name, type: "bool" }));
      const schema = [
        { name: "id", type: "int64", nullable: false, metadata },
        { name: "meta", type: { type: "struct", fields: odd } },
      ];
      await db.createTable("t", [{ id: 1, meta: { "a.b": true, "c`": false, "": true } }], { schema });
      const { id, meta } = await lancedb("contents", root);
      assert.deepEqual([id[1], meta[1]], ["[1]", "[{'a.b': True, 'c`': False, '': True, '_rowid': None}]"]);
    });

    test("a server stores an object without keys so that the columns after it are read", async () => {
      const root = tempDir();
      const { post } = client(createHandler({ root, auth: "open" }));
      const rows = new arrow.Table({
        metadata: arrow.makeVector(arrow.makeData({ type: new arrow.Struct([]), length: 1 })),
        id: arrow.makeVector(Int32Array.of(1)),
        page: arrow.makeVector(Int32Array.of(2)),
      });
      await ok(post("table/t/create", arrow.tableToIPC(rows)));
      const { metadata, id, page } = await lancedb("contents", root);
      assert.deepEqual([metadata[1], id[1], page[1]], ["[{}]", "[1]", "[2]"]);
    });

    for (const format of [undefined, "2.0", "2.1"]) {
      test(`nulls and empty lists in every row are stored in format ${format ?? "2.2"}`, async () => {
        const { root, db } = await database(format && { new_table_data_storage_version: format });
        const row = { note: null, tags: [], gaps: [null], meta: { by: null, links: [], page: 2 }, id: 1 };
        const sparse = format === "2.0" ? { meta: {}, id: 2 } : { id: 2 };
        const table = await db.createTable("t", json([row, sparse]));
        await table.add([row]);
        // Past format 2.0, Lance 4 cannot read the lists of this kind that it writes itself.
        const canWrite = release === LANCEDBS[0] || format === "2.0";
        await (canWrite ? lancedb("add", root, [row]) : table.add([row]));
        await assert.rejects(table.add([{ ...row, tags: ["a"] }]), /"tags\[\]", row 1: .*type is null/);
        const meta = "{'by': None, 'links': [], 'page': 2}";
        const none = sparse.meta ? "{'by': None, 'links': None, 'page': None}" : "None";
        const expected = {
          note: ["null", "[None, None, None, None]"],
          tags: ["list<item: null>", "[[], None, [], []]"],
          gaps: ["list<item: null>", "[[None], None, [None], [None]]"],
          meta: [
            "struct<by: null, links: list<item: null>, page: int64>",
            `[${meta}, ${none}, ${meta}, ${meta}]`,
          ],
          id: ["int64", "[1, 2, 1, 1]"],
        };
        assert.deepEqual(await lancedb("contents", root), expected);
        if (canWrite) await lancedb("optimise", root);
        assert.deepEqual(await lancedb("contents", root), expected);
      });
    }

    // Past format 2.0, Lance 4 misreads such tables, its own too.
    for (const format of release === LANCEDBS[0] ? [undefined, "2.1", "2.2"] : [undefined]) {
      test(`an object without keys is stored in ${format ? `format ${format}` : "the default format"}`, async () => {
        const { root, db } = await database(format && { new_table_data_storage_version: format });
        const row = { metadata: {}, id: 1, part: { extra: {}, page: 2 } };
        const table = await db.createTable("t", json([row, row]));
        await table.add([row]);
        await lancedb("add", root, [row]);
        await assert.rejects(
          table.add([row, { ...row, metadata: null }]),
          /"metadata", row 2: .*without fields/,
        );
        await assert.rejects(db.createTable("u", [{ parts: [{}] }]), /"parts".*struct that has no field/);
        const found = await lancedb("contents", root);
        assert.deepEqual(found.metadata, ["struct<>", "[{}, {}, {}, {}]"]);
        assert.equal(found.part[1], `[${Array(4).fill("{'extra': {}, 'page': 2}").join(", ")}]`);
        await lancedb("optimise", root);
        assert.deepEqual(await lancedb("contents", root), found);
      });
    }
  });
}

test("nulls and empty lists reach a remote table as Arrow, which a server stores", async () => {
  const { post } = catalog();
  const rows = [{ note: null, meta: { tags: [], by: null }, id: 1 }];
  let sent;
  const fetch = async (...given) => {
    const request = new Request(...given);
    if (request.url.includes("/create")) sent = new Uint8Array(await request.arrayBuffer());
    return Response.json({ version: 1, schema: { fields: [] } });
  };
  const options = { apiKey: "key", region: "local", hostOverride: "http://127.0.0.1:1", fetch };
  await (await connect("db://test", options)).createTable("t", rows);
  assert.deepEqual(JSON.parse(JSON.stringify(arrow.tableFromIPC(sent).toArray())), rows);
  await ok(post("table/t/create", sent));
  assert.equal(await ok(post("table/t/count_rows", {})), 1);
});

test("the command refuses ids that are named like a vector, and stores empty objects", async () => {
  const root = tempDir();
  const create = (rows) =>
    lakepath(["lance", "create-table", root, "t", "--rows", "-"], { input: json(rows) });
  const refused = await create([{ doc: "d1", vector_ids: [20260301, 20260303] }]);
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /vector_ids/);
  const rows = ["tide table", "harbour map"].map((text) => ({ text, vector: [0.5, 0.25], metadata: {} }));
  assert.equal((await create(rows)).status, 0);
  assert.deepEqual(await stored(root), rows);
});
