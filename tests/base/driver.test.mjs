// How the package stands between the core and whatever a user hands it as storage.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { describe, test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { connect, connectNamespaceSync } from "lakepath";
import { memory } from "lakepath/adapters";
import { succeed, tempDir } from "../support/index.mjs";

const ROWS = [{ id: 1 }];

/** The same storage with each method's result passed through `wrap`. */
function wrapped(adapter, wrap) {
  return Object.fromEntries(
    Object.entries(adapter).map(([name, call]) => [name, (...args) => wrap(() => call(...args))]),
  );
}

async function createAndList(uri, options) {
  const db = await connect(uri, { manifestEnabled: true, ...options });
  await db.createNamespace(["prod"]);
  await db.createTable("items", ROWS, ["prod"]);
  return db.tableNames(["prod"]);
}

describe("choosing storage", () => {
  test("an adapter that is passed wins over the scheme, and gets keys from the top of the bucket", async () => {
    for (const uri of ["s3://bucket/db", "gs://bucket/db", "/db"]) {
      const storage = memory();
      assert.deepEqual(await createAndList(uri, { storage }), ["items"]);
      assert.deepEqual(storage.list("", { delimiter: "/" }).prefixes, ["db/"]);
    }
  });

  test("a function picks the adapter by root", async () => {
    const asked = [];
    const storage = (root, options) => asked.push([root, options.token]) && memory();
    assert.deepEqual(await createAndList("az://box/db", { storage, storageOptions: { token: "t" } }), [
      "items",
    ]);
    assert.deepEqual(asked, [["az://box", "t"]]);
  });

  test("a scheme without an adapter says how to pass one", async () => {
    await assert.rejects(createAndList("oss://bucket/db"), {
      kind: "input",
      message: /oss:\/\/.*"storage" option/,
    });
  });

  test("an object that is no adapter, or a bare R2 binding, is refused", async () => {
    await assert.rejects(createAndList("/db", { storage: { get() {} } }), /lacks head, list, put, delete/);
    await assert.rejects(
      createAndList("/db", { storage: { ...memory(), createMultipartUpload() {} } }),
      /r2\(\)/,
    );
  });

  test("each connection to memory:// starts empty", async () => {
    for (const _ of [1, 2]) assert.deepEqual(await createAndList("memory://db"), ["items"]);
  });

  test("a dropped table leaves no folder on disk, and the database's own folder stays", async () => {
    const folder = tempDir();
    const db = await connect(folder);
    await db.createTable("items", ROWS);
    await db.dropTable("items");
    assert.deepEqual(readdirSync(folder), []);
  });
});

describe("users' adapters", () => {
  test("any thenable counts as a promise", async () => {
    // biome-ignore lint/suspicious/noThenProperty: a thenable is what is being tested
    const thenable = (call) => ({ then: (resolve) => void resolve(call()) });
    assert.deepEqual(await createAndList("/db", { storage: wrapped(memory(), thenable) }), ["items"]);
  });

  test("an ArrayBuffer from get, or nothing from put, is an error rather than an empty file or a commit", async () => {
    const inner = memory();
    await createAndList("/db", { storage: inner });
    const get = (...args) => inner.get(...args)?.buffer;
    await assert.rejects(createAndList("/db", { storage: { ...inner, get } }), /must give a Uint8Array/);
    await assert.rejects(createAndList("/db", { storage: { ...memory(), put() {} } }), /must give "written"/);
  });

  test("a large batch runs in parallel, but never more than 32 requests at once", async () => {
    const files = Array.from({ length: 200 }, (_, index) => [
      `db/t${index}.lance/.lance-reserved`,
      "reserved",
    ]);
    let [running, most] = [0, 0];
    const storage = wrapped(memory(Object.fromEntries(files)), async (call) => {
      most = Math.max(most, ++running);
      await tick();
      running--;
      return call();
    });
    const { tables } = await (await connect("/db", { storage })).namespaceClient().listTables({ id: [] });
    assert.deepEqual([tables.length, most], [200, 32]);
  });

  test("a synchronous connection refuses asynchronous storage", () => {
    const storage = wrapped(memory(), async (call) => call());
    assert.throws(
      () => connectNamespaceSync("dir", { root: "/db" }, { storage }).tableNames(),
      /needs synchronous storage/,
    );
  });
});

test("after running out of memory, earlier connections and new calls keep working", async () => {
  const script = `
    import { connect } from "lakepath";
    const earlier = await connect("memory://");
    await earlier.createTable("kept", [{ id: 1 }]);
    const seen = [];
    for (let round = 0; round < 3; round++) {
      const db = await connect("memory://");
      seen.push(await db.createTable("huge", [{ text: "x".repeat(20e6) }]).catch((error) => error.code));
    }
    const later = await connect("memory://");
    await later.createTable("fresh", [{ id: 1 }]);
    console.log(JSON.stringify([seen, await earlier.tableNames(), await later.tableNames()]));`;
  const capped = ["--wasm-max-mem-pages=512", "--input-type=module"];
  const result = await succeed(process.execPath, capped, { input: script });
  assert.deepEqual(result.json(), [["Internal", "Internal", "Internal"], ["kept"], ["fresh"]]);
});
