// The bytes that lakepath writes and reads, judged by real LanceDB.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { connect, connectNamespace, typeName } from "lakepath";
import {
  fixture,
  fixtureNames,
  LANCEDBS,
  lancedbJudge,
  needs,
  python,
  ROOT,
  tempDir,
  tempFile,
} from "../../support/index.mjs";

const SCRIPTS = join(ROOT, "tests/lance/format");
const FORMATS = ["2.0", "2.1", "2.2"];

const range = (from, to) => Array.from({ length: to - from }, (_, offset) => from + offset);
const point = (id) => [id + 0.5, (id % 7) + 0.25, -1.5, 2.5];
const points = (from, to) => range(from, to).map((id) => ({ id, vector: point(id) }));
const POINTS = { id: "int64", vector: "float32[4]" };
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

async function database(storageOptions = {}) {
  const root = tempDir();
  return { root, db: await connect(root, { storageOptions }) };
}

for (const release of LANCEDBS) {
  describe(`files shared with ${release}`, await needs(release), () => {
    const arrow = tempDir();
    const stream = join(arrow, "stream.arrow");
    const lancedb = lancedbJudge(release);

    before(async () => {
      await python(release, [join(SCRIPTS, "make_arrow.py"), arrow, "1100"]);
    });

    for (const format of FORMATS) {
      test(`every type reads back equal from format ${format}`, async () => {
        const { root, db } = await database({ new_table_data_storage_version: format });
        await db.createTable("t", readFileSync(stream));
        assert.deepEqual(await lancedb("differences", root, stream, 1), []);
      });

      test(`every type is appended to LanceDB's format ${format} table, which then compacts`, async () => {
        const { root, db } = await database();
        await lancedb("create_from", root, stream, { data_storage_version: format });
        await (await db.openTable("t")).add(readFileSync(join(arrow, "lz4-file.arrow")));
        assert.deepEqual(await lancedb("differences", root, stream, 2), []);
        await lancedb("optimise", root);
        assert.deepEqual(await lancedb("differences", root, stream, 2), []);
      });

      test(`rows that leave out columns of other types are added to a format ${format} table`, async () => {
        const { root, db } = await database();
        const struct = format === "2.0" ? [] : ["meta"];
        await lancedb("create_with", root, format, ["tags", "id", "parts", "note", ...struct]);
        const table = await db.openTable("t");
        await assert.rejects(table.add([{ id: 1 }, { id: 2, tags: ["b"] }]), {
          code: "Schema",
          message: /column "tags", row 2: lakepath cannot write/,
        });
        await table.add([{ id: 1, note: "y", parts: null }]);
        const added = await lancedb("contents", root);
        assert.deepEqual(
          [added.id[1], added.note[1], added.tags[1]],
          ["[0, 1]", "['x', 'y']", "[[[True, False]], None]"],
        );
        await lancedb("optimise", root);
        assert.deepEqual(await lancedb("contents", root), added);
        await table.add([{ id: 5 }], { mode: "overwrite" });
        const replaced = await lancedb("contents", root);
        assert.deepEqual(Object.keys(replaced), Object.keys(added));
        assert.deepEqual([replaced.id[1], replaced.parts[1]], ["[5]", "[None]"]);
      });

      test(`LanceDB searches, extends, indexes and optimises a format ${format} table`, async () => {
        const { root, db } = await database({ new_table_data_storage_version: format });
        await db.createTable("t", points(0, 300), { schema: POINTS });
        assert.equal(await lancedb("nearest", root, point(41)), 41);
        await lancedb("add", root, points(300, 310));
        await lancedb("index", root);
        await lancedb("optimise", root);
        assert.equal(await lancedb("nearest", root, point(305)), 305);
        const summary = await lancedb("summary", root);
        assert.deepEqual([summary.format, summary.ids, summary.indices.length], [format, range(0, 310), 2]);
        assert.equal(await (await db.openTable("t")).countRows(), 310);
      });
    }

    test("a column without which LanceDB could not compact the table may not be left out", async () => {
      for (const [format, column] of [
        ["2.0", "meta"],
        ["2.1", "strict"],
      ]) {
        const { root, db } = await database();
        await lancedb("create_with", root, format, ["id", column]);
        const message = new RegExp(`column "${column}(\\.id)?" has type`);
        await assert.rejects((await db.openTable("t")).add([{ id: 1 }]), { code: "Schema", message });
      }
    });

    test("dictionaries, times and durations are described with their parameters", async () => {
      const { root, db } = await database();
      await lancedb("create_with", root, "2.1", ["kind", "time", "spans"]);
      const { fields } = await (await db.openTable("t")).schema();
      assert.deepEqual(
        fields.map(({ type }) => typeName(type)),
        ["dictionary<values: utf8, indices: int32>", "time32[ms]", "list<duration[us]>"],
      );
    });

    test("each form of Arrow input gives the same table", async () => {
      for (const form of readdirSync(arrow).filter(
        (name) => !["stream.arrow", "lz4-file.arrow"].includes(name),
      )) {
        const { root, db } = await database();
        await db.createTable("t", readFileSync(join(arrow, form)));
        assert.deepEqual(await lancedb("differences", root, stream, 1), [], form);
      }
    });

    test("the Arrow stream sent to a remote database holds the same rows", async () => {
      const bodies = [];
      const fetch = async (...request) => {
        bodies.push(new Uint8Array(await new Request(...request).arrayBuffer()));
        return Response.json({ version: 1, schema: { fields: [] } });
      };
      const db = await connect("db://test", {
        apiKey: "key",
        region: "local",
        hostOverride: "http://127.0.0.1:1",
        fetch,
      });
      await db.createTable("t", readFileSync(join(arrow, "zstd.arrow")));
      assert.deepEqual(await lancedb("stream_differences", tempFile("sent.arrow", bodies[0]), stream), []);
    });

    test("JavaScript values keep their meaning", async () => {
      const { root, db } = await database();
      await db.createTable("t", [
        {
          big: -(2n ** 63n),
          n: Number.NaN,
          at: new Date(-1),
          raw: Buffer.from([0, 255]),
          vector: Float32Array.of(1.5),
          ok: true,
        },
        {
          big: 2n ** 53n + 1n,
          n: -Infinity,
          at: null,
          raw: new Uint8Array(),
          vector: [2],
          text: "\0😀",
          ok: undefined,
        },
      ]);
      assert.deepEqual(await lancedb("contents", root), {
        big: ["int64", "[-9223372036854775808, 9007199254740993]"],
        n: ["double", "[nan, -inf]"],
        at: ["timestamp[ms]", "[-1, None]"],
        raw: ["binary", "[b'\\x00\\xff', b'']"],
        vector: ["fixed_size_list<item: float>[1]", "[[1.5], [2.0]]"],
        ok: ["bool", "[True, None]"],
        text: ["string", "[None, '\\x00😀']"],
      });
    });

    test("an apache-arrow Table of every type reads back equal", async () => {
      const { tableFromIPC } = await import("apache-arrow");
      const table = tableFromIPC(readFileSync(join(arrow, "dictionary.arrow")));
      const { root, db } = await database();
      const created = await db.createTable("t", table.slice(0, 13));
      await created.add(table.slice(13));
      assert.deepEqual(await lancedb("differences", root, stream, 1), []);
    });

    test("an append keeps LanceDB's indices, deletions, added columns and metadata", async () => {
      const { root, db } = await database();
      await lancedb("create", root, points(0, 300), {});
      await lancedb("index", root);
      await lancedb("delete", root, "id < 10");
      await lancedb("reshape", root);
      const earlier = await lancedb("summary", root);
      await (await db.openTable("t")).add([{ id: 300, vector: point(300), twice: 600 }]);
      const expected = { ...earlier, version: earlier.version + 1, ids: range(10, 301), operation: "Append" };
      assert.deepEqual(await lancedb("summary", root), expected);
      assert.deepEqual([earlier.indices.length, earlier.metadata], [2, { owner: "search", team: "data" }]);
      assert.deepEqual(
        [await lancedb("nearest", root, point(3)), await lancedb("nearest", root, point(300))],
        [10, 300],
      );
      assert.match((await lancedb("contents", root)).twice[1], /598, 600\]$/);
    });

    test("an overwrite drops indices and deletions, and keeps metadata", async () => {
      const { root, db } = await database();
      await lancedb("create", root, points(0, 300), {});
      await lancedb("index", root);
      await lancedb("reshape", root);
      await db.createTable("t", [{ note: "new", id: 1n }], { mode: "overwrite" });
      const { ids, indices, metadata, operation } = await lancedb("summary", root);
      assert.deepEqual([ids, indices, metadata.owner, operation], [[1], [], "search", "Overwrite"]);
    });

    test("stable row ids continue whoever writes", async () => {
      const options = {
        new_table_enable_stable_row_ids: "true",
        new_table_enable_v2_manifest_paths: "false",
      };
      const { root, db } = await database(options);
      await db.createTable("t", points(0, 2), { schema: POINTS });
      await lancedb("add", root, points(2, 3));
      await (await db.openTable("t")).add(points(3, 5));
      await lancedb("add", root, points(5, 6));
      await lancedb("optimise", root);
      const versions = [1, 1, 2, 3, 3, 4];
      assert.deepEqual(
        await lancedb("lineage", root),
        versions.map((version, id) => [id, id, version]),
      );
    });

    test("a LanceDB writer that lost a race commits after lakepath's append", async () => {
      const { root, db } = await database();
      const table = await db.createEmptyTable("t", POINTS);
      await table.add(points(0, 1));
      await lancedb("append_late", root, 1, points(1, 2));
      assert.deepEqual((await lancedb("summary", root)).ids, [0, 1]);
    });

    test("a shallow clone has its source's rows, deletions and indices, and then its own", async () => {
      const { root, db } = await database();
      await lancedb("create", root, points(0, 300), {});
      await lancedb("index", root);
      await lancedb("delete", root, "id < 10");
      const clone = await db.cloneTable("copy", join(root, "t.lance"));
      assert.equal(await lancedb("nearest", root, point(3), "copy"), 10);
      await clone.add(points(300, 301));
      await lancedb("add", root, points(301, 302), "copy");
      const [source, copy] = [await lancedb("summary", root), await lancedb("summary", root, "copy")];
      assert.deepEqual(
        [source.ids, copy.ids, copy.indices],
        [range(10, 300), range(10, 302), source.indices],
      );
    });

    test("catalogs in every encoding list as pylance reads them", async () => {
      const folder = tempDir();
      await python(release, [join(SCRIPTS, "make_catalogs.py"), folder]);
      const unreached = new Set(readJson(SCRIPTS, "encodings.json"));
      for (const name of readdirSync(folder).filter((name) => !/^2\.0-(lz4|zstd)$/.test(name))) {
        const root = join(folder, name);
        const rows = await lancedb("catalog_rows", root);
        const client = (
          await connectNamespace("dir", { root, dir_listing_enabled: "false" })
        ).namespaceClient();
        const [tables, namespaces] = ["table", "namespace"].map((type) =>
          rows.filter((row) => row.object_type === type),
        );
        const ids = (rows) => rows.map((row) => row.object_id).sort();
        assert.deepEqual((await client.listTables({ id: [] })).tables, ids(tables), name);
        assert.deepEqual((await client.listNamespaces({ id: [] })).namespaces, ids(namespaces), name);
        for (const { object_id, metadata } of namespaces.slice(-20)) {
          assert.deepEqual(
            (await client.describeNamespace({ id: [object_id] })).properties,
            JSON.parse(metadata),
            name,
          );
        }
        for (const feature of readJson(root, "expected.json").features) unreached.delete(feature);
      }
      assert.deepEqual([...unreached], []);
    });

    test("a catalog large enough for dictionary pages is read and extended by LanceDB", async () => {
      for (const owner of [() => undefined, (id) => (id % 3 ? { owner: `team-${id % 4}` } : undefined)]) {
        const { root, db } = await database();
        const names = range(0, 110).map((id) => `n${1000 + id}`);
        for (const [id, name] of names.entries()) await db.createNamespace([name], { properties: owner(id) });
        const rows = await lancedb("catalog_rows", root);
        assert.deepEqual(
          rows.map((row) => [row.object_id, row.object_type, row.location, JSON.parse(row.metadata)]),
          names.map((name, id) => [name, "namespace", null, owner(id) ?? null]),
        );
        assert.deepEqual((await lancedb("extend_catalog", root, "theirs")).sort(), [...names, "theirs"]);
        assert.deepEqual((await db.listNamespaces([])).namespaces, [...names, "theirs"]);
      }
    });

    test("tables of every recorded release open with LanceDB's version, row count and columns", async () => {
      let opened = 0;
      for (const { root, expected } of fixtureNames().map(fixture)) {
        const db = await connect(root, { manifestEnabled: true });
        const folders = readdirSync(root);
        for (const { id, location } of expected.tables.filter(({ location }) => folders.includes(location))) {
          if (!readdirSync(join(root, location)).includes("_versions")) continue;
          const table = await db.openTable(id.at(-1), id.slice(0, -1));
          const columns = (await table.schema()).fields.map((field) => field.name);
          const found = { version: await table.version(), rows: await table.countRows(), columns };
          assert.deepEqual(found, await lancedb("outline", join(root, location)), location);
          opened++;
        }
      }
      assert.ok(opened >= fixtureNames().length);
    });
  });
}

test("LanceDB for Node reads, searches, extends and indexes a table", async () => {
  const lancedb = await import("@lancedb/lancedb");
  const { root, db } = await database();
  await db.createTable("t", points(0, 300));
  const table = await (await lancedb.connect(root)).openTable("t");
  await table.add(points(300, 301));
  await table.createIndex("vector", { config: lancedb.Index.ivfFlat({ numPartitions: 2 }) });
  await (await db.openTable("t")).add(points(301, 302));
  await table.checkoutLatest();
  await table.optimize();
  for (const id of [7, 300, 301]) {
    const [row] = await table.vectorSearch(point(id)).limit(1).toArray();
    assert.deepEqual({ id: row.id, vector: [...row.vector] }, points(id, id + 1)[0]);
  }
});
