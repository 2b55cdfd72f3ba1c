import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect, route } from "lakepath";
import { fixture, fixtureNames, LANCEDBS, needs, readTree, seeded, tempDir } from "../../support/index.mjs";
import { startPeer } from "./peer.mjs";

const ids = async (table) => (await table.query().toArray()).map((row) => row.id).sort();

describe("beside Python LanceDB", await needs(LANCEDBS[0]), () => {
  let peer;
  before(async () => {
    peer = await startPeer();
  });
  after(() => peer.stop());

  for (const name of fixtureNames()) {
    test(`the tables of ${name} open as pylance sees them, with no write`, async () => {
      const { root, expected } = fixture(name);
      const stored = readTree(root);
      const db = await connect(root, { manifestEnabled: true });
      const written = new Set(Object.keys(stored).map((file) => file.split("/_versions/")[0]));
      const open = (id) => db.openTable(id.at(-1), id.slice(0, -1));
      for (const { id } of expected.tables.filter(({ location }) => !written.has(location)).slice(0, 50)) {
        await assert.rejects(open(id), { code: "TableNotFound" });
      }
      for (const { id } of expected.tables.filter(({ location }) => written.has(location))) {
        const table = await open(id);
        const { version, rows, columns, versions } = await peer.ask({
          do: "describe",
          location: table.location,
        });
        assert.equal(await table.version(), version);
        assert.equal(await table.countRows(), rows);
        assert.deepEqual(
          (await table.schema()).fields.map((field) => field.name),
          columns,
        );
        assert.deepEqual(
          (await table.listVersions()).map((entry) => entry.version),
          versions,
        );
      }
      assert.deepEqual(readTree(root), stored);
    });
  }

  test("new-table settings are honoured, and a table's own beat the connection's", async () => {
    const root = tempDir();
    const storageOptions = {
      new_table_data_storage_version: "2.0",
      new_table_enable_v2_manifest_paths: "false",
      new_table_enable_stable_row_ids: "true",
    };
    const db = await connect(root, { storageOptions });
    const own = { dataStorageVersion: "2.1", storageOptions: { newTableEnableStableRowIds: "false" } };
    for (const [name, options, format, stableRowIds] of [
      ["a", {}, "2.0", true],
      ["b", own, "2.1", false],
    ]) {
      const table = await db.createTable(name, [{ id: 1 }], options);
      await table.add([{ id: 2 }]);
      const seen = await peer.ask({ do: "describe", location: table.location });
      assert.deepEqual([seen.format, seen.stableRowIds, seen.rows], [format, stableRowIds, 2]);
      assert.deepEqual(readdirSync(join(root, `${name}.lance/_versions`)), ["1.manifest", "2.manifest"]);
    }
  });

  test("generated connection strings route as in LanceDB", async () => {
    const random = seeded(3);
    // Deep enough that no run of ".." leaves the scratch folder.
    const folder = `${tempDir()}/1/2/3/4/5/6`;
    const starts = [
      folder,
      `file://${folder}`,
      `FILE:${folder}`,
      `file://localhost${folder}`,
      "./1/2/3/4/5/6",
    ];
    starts.push("memory://", "memory://h", "memory+x://h", "nope://h", "db://", "db://a", "dbx");
    const pieces = [
      "/",
      "/a",
      "/..",
      "/.",
      "/%2e",
      " b",
      "é",
      "%41",
      "?x=1",
      "?engine=e",
      "#f",
      "\\c",
      "{",
      ":8",
    ];
    for (let round = 0; round < 300; round++) {
      const start = random.pick(starts);
      const tail = Array.from({ length: random.int(4) }, () => random.pick(pieces)).join("");
      const uri = start.endsWith("//") && !start.startsWith("db") ? `${start}h${tail}` : start + tail;
      const options = {
        api_key: "k",
        region: random.pick(["local", "eu"]),
        host_override: "http://127.0.0.1:9",
      };
      if (random.chance(0.4)) options.manifest_enabled = true;
      if (random.chance(0.4)) options.storage_options = { [random.pick(["timeout", "account_name"])]: "30s" };
      const { properties, error } = route(uri, options);
      const expected = await peer.ask({ do: "route", uri, options });
      // LanceDB cannot create a folder whose path ends in "/.", which is past routing.
      if (expected.raised?.includes("Unable to created")) continue;
      assert.deepEqual(error ? { error } : { properties }, expected, JSON.stringify([uri, options]));
    }
  });
});

describe("beside LanceDB for Node", () => {
  test("a shallow clone reads in LanceDB, at the latest version, a number or a tag", async () => {
    const root = tempDir();
    const theirs = await lancedb.connect(root);
    const source = await theirs.createTable("source", [{ id: 1 }, { id: 2 }]);
    await source.delete("id = 1");
    await (await source.tags()).create("kept", 2);
    await source.add([{ id: 3 }]);

    const db = await connect(root);
    for (const [name, options, expected] of [
      ["latest", {}, [2, 3]],
      ["numbered", { sourceVersion: 1 }, [1, 2]],
      ["tagged", { sourceTag: "kept" }, [2]],
    ]) {
      const clone = await db.cloneTable(name, join(root, "source.lance"), options);
      assert.equal(await clone.countRows(), expected.length);
      await clone.add([{ id: 4 }]);
      assert.deepEqual(await ids(await theirs.openTable(name)), [...expected, 4]);
    }
    await db.cloneTable("second", join(root, "latest.lance"));
    assert.deepEqual(await ids(await theirs.openTable("second")), [2, 3, 4]);
    assert.deepEqual(await ids(await theirs.openTable("source")), [2, 3]);
  });

  test("a writer callback lets LanceDB write at the declared location", async () => {
    const root = tempDir();
    const db = await connect(root, { manifestEnabled: true });
    const table = await db.createTable("nested", async ({ location, mode }) => {
      assert.equal(location, `file://${root}/nested.lance`);
      await (await lancedb.connect(root)).createTable("nested", [{ point: { x: 1 } }], { mode });
    });
    assert.equal(await table.countRows(), 1);
    assert.equal((await table.schema()).fields[0].type.type, "struct");
  });

  test("the same calls give the same answers on both local routes", async () => {
    for (const manifestEnabled of [false, true]) {
      const transcript = async (library) => {
        const db = await library.connect(tempDir(), { manifestEnabled });
        const rows = [{ id: 1 }];
        const counted = async (opening) => [
          await (await opening).version(),
          await (await opening).countRows(),
        ];
        const calls = [
          () => db.createNamespace(["ns"]).then(() => "made"),
          ...["a", "a-b", "b"].map((name) => () => counted(db.createTable(name, rows))),
          () => counted(db.createTable("a", rows)),
          () => counted(db.createTable("a", [...rows, ...rows], { existOk: true })),
          () => counted(db.createTable("a", [{ other: "x" }], { existOk: true })),
          () => counted(db.createTable("a", [...rows, ...rows], { mode: "overwrite" })),
          () => counted(db.createTable({ name: "t", data: rows }, ["ns"])),
          () => counted(db.createTable("t", [{ other: "x" }], ["ns"], { existOk: true })),
          () => counted(db.openTable("a", [], { version: 1 })),
          () => counted(db.openTable("a", [], { version: 9 })),
          () => counted(db.openTable("missing")),
          () => db.tableNames(),
          () => db.tableNames({ startAfter: "a", limit: 1 }),
          () => db.listTables().then((page) => page.tables),
          () => db.listNamespaces().then((page) => page.namespaces),
          () => db.dropNamespace(["ns"]),
          () => db.dropTable("missing"),
          () => db.dropTable("b"),
          () => db.dropAllTables(["ns"]),
          () => Promise.all([db.tableNames(), db.tableNames(["ns"])]),
        ];
        const answers = [];
        for (const call of calls) answers.push(await call().catch(() => "refused"));
        return answers;
      };
      assert.deepEqual(await transcript({ connect }), await transcript(lancedb));
    }
  });
});
