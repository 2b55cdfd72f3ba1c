// A file that is rewritten after its copy, just before its delete, on each kind of store.
import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { after, before, describe, test } from "node:test";
import { sweep } from "lakepath";
import { azure, gcs, memory, s3 } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { icebergTable, needs, startAzurite, startGcs, startMinio, tempDir } from "../../support/index.mjs";

const STRAYS = ["a", "b & c", "d"];
const REWRITTEN = STRAYS[1];
let warehouses = 0;

/** Sweeps three strays. `meddle(key)` runs before the delete, and by default rewrites one with as many bytes. */
async function sweepStrays(storage, meddle = (key) => storage.put(key, Buffer.from("new"))) {
  const base = `wh${warehouses++}`;
  const keyOf = (name) => `${base}/t/data/${name}.parquet`;
  const { files, start } = icebergTable(`s3://lake/${base}/t`, []);
  for (const [path, content] of files)
    await storage.put(path.slice("s3://lake/".length), Buffer.from(content));
  for (const name of STRAYS) await storage.put(keyOf(name), Buffer.from("old"));
  const options = {
    catalog: `name,metadata_location\nt,${start}`,
    warehouseBase: `s3://lake/${base}`,
    yes: true,
  };
  const racing = {
    ...storage,
    async delete(...args) {
      await meddle(keyOf(REWRITTEN));
      return storage.delete(...args);
    },
  };
  const report = await sweep({ ...options, storage: racing, olderThan: 0, maxShare: 100 });
  assert.equal(report.stopped, null);
  const read = async (name) => (await storage.get(keyOf(name))) ?? "";
  const contents = async () => (await Promise.all(STRAYS.map(read))).map((bytes) => `${Buffer.from(bytes)}`);
  const swept = await contents();
  await sweep({ ...options, storage, undo: report.run });
  const left = report.left.map(({ reason }) => reason);
  return { moved: report.moved.length, left, swept, undone: await contents() };
}

const KEPT = { moved: 2, left: ["changed"], swept: ["", "new", ""], undone: ["old", "new", "old"] };
const ALL_MOVED = { moved: 3, left: [], swept: ["", "", ""], undone: ["old", "old", "old"] };

/** Starts a server for the tests of a `describe`. */
function serving(start) {
  const server = {};
  before(async () => Object.assign(process.env, Object.assign(server, await start()).env));
  after(() => server.stop());
  return server;
}

test("in memory it stays, also if the adapter cannot copy", async () => {
  assert.deepEqual(await sweepStrays(memory()), KEPT);
  assert.deepEqual(await sweepStrays({ ...memory(), copy: undefined }), KEPT);
});

test("an adapter with five methods and no conditions is swept, whatever its delete gives", async () => {
  const { copy: _, ...plain } = memory();
  const storage = { ...plain, delete: (keys) => plain.delete(keys) ?? keys };
  assert.deepEqual(await sweepStrays(storage, () => {}), ALL_MOVED);
});

describe("on disk", () => {
  test("it stays, whether it is replaced or written in place", async () => {
    const folder = tempDir();
    assert.deepEqual(await sweepStrays(fileSystem(folder)), KEPT);
    const inPlace = (key) => fs.writeFileSync(`${folder}/${key}`, "new");
    assert.deepEqual(await sweepStrays(fileSystem(folder), inPlace), KEPT);
  });

  const CASES = {
    "just before it is renamed": ["new", undefined],
    "just after it is renamed": [undefined, "newer"],
    "both before and after": ["new", "newer"],
  };
  for (const [when, [early, late]] of Object.entries(CASES))
    test(`a write ${when} stays, and nothing else does`, (t) => {
      const folder = tempDir({ a: "old" });
      const storage = fileSystem(folder);
      const rename = fs.renameSync;
      const write = (text) => {
        fs.writeFileSync(`${folder}/next`, text);
        rename(`${folder}/next`, `${folder}/a`);
      };
      const mock = t.mock.method(fs, "renameSync", (from, to) => {
        if (early) write(early);
        rename(from, to);
        if (late) write(late);
      });
      syncBuiltinESMExports();
      t.after(() => {
        mock.mock.restore();
        syncBuiltinESMExports();
      });
      const { changed } = storage.delete(["a"], { ifTags: new Map([["a", storage.head("a").tag]]) });
      assert.deepEqual([changed, fs.readdirSync(folder)], [early ? ["a"] : [], ["a"]]);
      assert.equal(fs.readFileSync(`${folder}/a`, "utf8"), late ?? early);
    });
});

describe("on Azurite", () => {
  const azurite = serving(startAzurite);
  const open = (fetch) => azure({ container: "lake", ...azurite.storageOptions, fetch });

  test("it stays", async () => assert.deepEqual(await sweepStrays(open()), KEPT));

  test("one that another run has deleted is still put back", async () => {
    assert.deepEqual(await sweepStrays(open(), (key) => open().delete([key])), ALL_MOVED);
  });

  test("a move takes three requests", async () => {
    const methods = [];
    const storage = open((url, init) => methods.push(init.method) && fetch(url, init));
    await storage.put("a", new Uint8Array(1));
    methods.length = 0;
    const { sourceTag } = await storage.copy("a", "b", { source: { size: 1 } });
    assert.deepEqual(await storage.delete(["a"], { ifTags: new Map([["a", sourceTag]]) }), { changed: [] });
    assert.deepEqual(methods, ["HEAD", "PUT", "DELETE"]);
  });
});

describe("on the GCS emulator", await needs("gcs-emulator"), () => {
  const emulator = serving(startGcs);
  test("it stays", async () => {
    assert.deepEqual(await sweepStrays(gcs({ bucket: "lake", ...emulator.storageOptions })), KEPT);
  });
});

describe("on MinIO", await needs("minio"), () => {
  const minio = serving(startMinio);
  const open = (more) => s3({ bucket: "lake", ...minio.storageOptions, ...more });
  const error = (code, key = "") => `<Error><Key>${key}</Key><Code>${code}</Code></Error>`;
  const bodyOf = ({ body }) => `${Buffer.from(body ?? "")}`;
  const isConditional = (init) => "if-match" in init.headers || bodyOf(init).includes("<ETag>");

  /** Checks conditions as AWS documents them, and has MinIO delete the rest. */
  async function likeAws(url, init) {
    if (!isConditional(init)) return fetch(url, init);
    const isOther = async (key, tag) => `"${(await open().head(key)).tag}"` !== tag;
    if (init.method === "DELETE") {
      const key = decodeURIComponent(new URL(url).pathname.slice("/lake/".length));
      const isRefused = await isOther(key, init.headers["if-match"]);
      return isRefused ? new Response(error("PreconditionFailed"), { status: 412 }) : fetch(url, init);
    }
    let errors = "";
    for (const [, escaped, tag] of bodyOf(init).matchAll(/<Key>(.*?)<\/Key><ETag>(.*?)<\/ETag>/g)) {
      const key = escaped.replace("&#38;", "&");
      if (await isOther(key, tag)) errors += error("PreconditionFailed", escaped);
      else await open().delete([key]);
    }
    return new Response(`<DeleteResult>${errors}</DeleteResult>`);
  }

  for (const [how, disable_bulk_delete] of [
    ["in bulk", "false"],
    ["one by one", "true"],
  ]) {
    test(`${how}, MinIO ignores the condition, as the manual warns`, async () => {
      assert.deepEqual(await sweepStrays(open({ disable_bulk_delete })), ALL_MOVED);
    });

    test(`${how}, it stays where conditions are checked`, async () => {
      assert.deepEqual(await sweepStrays(open({ disable_bulk_delete, fetch: likeAws })), KEPT);
    });

    for (const [status, code] of [
      [501, "NotImplemented"],
      [400, "InvalidArgument"],
    ])
      test(`${how}, a service that answers ${code} is swept, and not asked again`, async () => {
        let refusals = 0;
        const refusing = async (url, init) =>
          isConditional(init) && ++refusals ? new Response(error(code), { status }) : fetch(url, init);
        const storage = open({ disable_bulk_delete, fetch: refusing });
        assert.deepEqual(await sweepStrays(storage, () => {}), ALL_MOVED);
        assert.ok(refusals > 0);
        refusals = 0;
        assert.deepEqual([await sweepStrays(storage, () => {}), refusals], [ALL_MOVED, 0]);
      });
  }
});
