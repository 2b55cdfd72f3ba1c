import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { tableFromIPC } from "apache-arrow";
import { connectNamespace } from "lakepath";
import { LANCEDBS, needs, startMinio, tempDir } from "../../support/index.mjs";
import { startPeer } from "./peer.mjs";

const MANAGED = { table_version_tracking_enabled: "true" };
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

describe("with pylance's namespaces", await needs(LANCEDBS[0], "minio"), () => {
  let peer;
  let minio;
  before(async () => {
    minio = await startMinio();
    peer = await startPeer(minio.env);
  });
  after(() => Promise.all([peer.stop(), minio.stop()]));

  const serve = (properties) => peer.ask({ do: "serve", properties: { root: tempDir(), ...properties } });
  const inBucket = (name) => ({
    root: `s3://${minio.bucket}/${name}`,
    ...Object.fromEntries(
      Object.entries(minio.storageOptions).map(([key, value]) => [`storage.${key}`, value]),
    ),
  });

  for (const [kind, properties] of [
    ["plain", {}],
    ["managed", MANAGED],
  ]) {
    test(`a table's whole life goes through the REST adapter, with ${kind} versions`, async () => {
      const uri = await serve(properties);
      const db = await connectNamespace("rest", { uri });
      await db.createNamespace(["é"], { properties: { owner: "me" } });
      assert.deepEqual(await db.describeNamespace(["é"]), { properties: { owner: "me" } });
      const table = await db.createTable("items", [{ id: 1 }], ["é"]);
      assert.deepEqual(await table.add([{ id: 2 }]), { version: 2 });

      const theirs = { implementation: "rest", properties: { uri }, id: ["é", "items"] };
      await peer.ask({ do: "add_each", ...theirs, rows: [{ id: 3 }] });
      assert.deepEqual(await peer.ask({ do: "read", ...theirs }), [{ id: 1 }, { id: 2 }, { id: 3 }]);
      await table.checkoutLatest();
      assert.deepEqual(
        (await table.listVersions()).map(({ version }) => version),
        [1, 2, 3],
      );
      await table.checkout(2);
      assert.equal(await table.countRows(), 2);
      await assert.rejects(table.checkout(9), { code: "TableVersionNotFound" });

      await assert.rejects(db.createTable("items", [{ id: 1 }], ["é"]), { code: "TableAlreadyExists" });
      assert.equal(
        await (await db.createTable("items", [{ id: 1 }], ["é"], { mode: "overwrite" })).version(),
        4,
      );
      await assert.rejects(db.dropNamespace(["é"]), { code: "NamespaceNotEmpty" });
      await db.renameTable("items", "goods", { namespacePath: ["é"] });
      await assert.rejects(db.openTable("items", ["é"]), { code: "TableNotFound" });
      await db.dropTable("goods", ["é"]);
      await db.dropNamespace(["é"]);
      assert.deepEqual(await db.listNamespaces(), { namespaces: [] });
    });
  }

  test("pages hold every table once, with a delimiter of the user's choice", async () => {
    const db = await connectNamespace("rest", { uri: await serve({}), delimiter: "::" });
    await db.createNamespace(["us$d"]);
    const names = range(7).map((index) => `t${index}`);
    for (const name of names) await db.namespaceClient().declareTable({ id: ["us$d", name] });
    const first = await db.listTables(["us$d"], { limit: 4 });
    const second = await db.listTables(["us$d"], { limit: 4, pageToken: first.pageToken });
    assert.deepEqual([first.tables, second], [names.slice(0, 4), { tables: names.slice(4) }]);
    assert.deepEqual(await db.tableNames(["us$d"]), names);
    assert.deepEqual(await db.tableNames(), []);
  });

  test("vended storage options are all that a client needs to reach the bucket", async () => {
    const uri = await serve({ ...inBucket("vended"), vend_input_storage_options: "true" });
    const db = await connectNamespace("rest", { uri });
    await db.createTable("items", [{ id: 1 }]);
    await (await db.openTable("items")).add([{ id: 2 }]);
    const rows = await peer.ask({
      do: "read",
      implementation: "dir",
      properties: inBucket("vended"),
      id: ["items"],
    });
    assert.deepEqual(rows, [{ id: 1 }, { id: 2 }]);
  });

  test("the QueryTable pushdown brings back the server's Arrow bytes", async () => {
    const uri = await serve({});
    const db = await connectNamespace("rest", { uri }, { pushdownOperations: ["QueryTable"] });
    const table = await db.createTable(
      "items",
      range(5).map((id) => ({ id, vector: [id, 0] })),
    );
    const ids = async (query) => [...tableFromIPC(await table.queryTable(query)).getChild("id")];
    assert.deepEqual(await ids({ filter: "id > 2", columns: ["id"] }), [3, 4]);
    assert.deepEqual(await ids({ vector: new Float32Array([2.9, 0]), k: 2 }), [3, 2]);
    const plain = await (await connectNamespace("rest", { uri })).openTable("items");
    await assert.rejects(plain.queryTable(), { code: "NotSupported" });
  });

  for (const [where, target] of [
    ["on disk", async () => ["dir", { root: tempDir(), ...MANAGED }]],
    ["on S3", async () => ["dir", { ...inBucket("race"), ...MANAGED }]],
    ["over REST", async () => ["rest", { uri: await serve(MANAGED) }]],
  ]) {
    test(`managed writers racing LanceDB ${where} get consecutive versions and lose no rows`, async () => {
      const [implementation, properties] = await target();
      const theirs = { implementation, properties, id: ["items"] };
      await peer.ask({ do: "create", ...theirs, rows: [{ id: 0 }] });
      const open = async () => (await connectNamespace(implementation, properties)).openTable("items");
      const tables = [await open(), await open()];
      const addEach = async (table, ids) => {
        const versions = [];
        for (const id of ids) versions.push((await table.add([{ id }])).version);
        return versions;
      };
      const versions = await Promise.all([
        peer.ask({ do: "add_each", ...theirs, rows: range(10, 1).map((id) => ({ id })) }),
        addEach(tables[0], range(10, 11)),
        addEach(tables[1], range(10, 21)),
      ]);
      assert.deepEqual(sorted(versions.flat()), range(30, 2));
      assert.deepEqual(sorted((await peer.ask({ do: "read", ...theirs })).map((row) => row.id)), range(31));
      if (tables[0].location.startsWith("file:")) {
        assert.equal(readdirSync(fileURLToPath(`${tables[0].location}/data`)).length, 31);
      }
    });
  }
});
