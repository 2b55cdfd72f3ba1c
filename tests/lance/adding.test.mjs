// Large, streamed and simultaneous adds.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import * as arrow from "apache-arrow";
import { connect, LakepathError } from "lakepath";
import { memory } from "lakepath/adapters";
import { keysOf, watched } from "../edge/client.mjs";
import { lakepath, seeded, tempDir, tempFile } from "../support/index.mjs";

const SCHEMA = { id: "int32", text: "string", vector: "float32[1536]" };
const VECTOR = new Float32Array(1536).fill(1);
const range = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
const wide = (count, first) => range(count, first).map((id) => ({ id, vector: VECTOR }));
const bytes = (text) => new TextEncoder().encode(text);
const ids = async (table) => (await table.query().select(["id"]).toArray()).map(({ id }) => id);

async function made({ before = () => {}, ...options } = {}) {
  const storage = memory();
  const db = await connect("s3://lake/db", { storage: watched(storage, before) });
  const table = await db.createEmptyTable("t", SCHEMA, options);
  const dataFiles = async () => (await storage.list("db/t.lance/data/")).objects;
  return { storage, db, table, dataFiles };
}

async function* from(...items) {
  for (const item of items) typeof item === "function" ? await item() : yield item;
}

/** In pieces of random sizes, through one buffer that is used again. */
async function* pieces(whole, random, most) {
  const buffer = new Uint8Array(most);
  for (let at = 0; at < whole.length; ) {
    const piece = whole.subarray(at, at + 1 + Math.floor(random.float() * (most - 1)));
    buffer.set(piece);
    at += piece.length;
    yield buffer.subarray(0, piece.length);
  }
}

for (const dataStorageVersion of ["2.0", "2.1", "2.2"]) {
  test(`in format ${dataStorageVersion}, absent values take no room`, async () => {
    const { table, dataFiles } = await made({ dataStorageVersion });
    const bare = range(10_000).map((id) => ({ id }));
    await table.add(bare);
    await table.add([...wide(1, -1), ...bare, ...wide(1, -2)]);
    await table
      .mergeInsert("id")
      .whenNotMatchedInsertAll()
      .execute(range(10_000, 10_000).map((id) => ({ id })));
    const sizes = (await dataFiles()).map(({ size }) => size);
    assert.equal(sizes.length, 3);
    assert.ok(Math.max(...sizes) < 140_000, String(sizes));
    const { compaction } = await table.optimize();
    assert.ok(
      compaction.fragmentsRemoved === 3 && compaction.fragmentsAdded <= 2,
      JSON.stringify(compaction),
    );
    assert.equal(await table.countRows("vector is null"), 30_000);
    assert.deepEqual((await table.search(VECTOR).toArray()).map(({ id }) => id).sort(), [-1, -2]);
  });
}

test("many rows make several files and one version, and a bad one among them makes neither", async () => {
  const { db, table, storage, dataFiles } = await made();
  const before = await keysOf(storage);
  const bad = [...wide(3000), { id: 0, vector: [1] }];
  await assert.rejects(table.add(bad), /"vector", row 3001/);
  await assert.rejects(db.createTable("u", bad), /"vector", row 3001/);
  assert.deepEqual(await keysOf(storage), before);
  assert.deepEqual(await table.add(wide(3000)), { version: 2 });
  assert.equal((await dataFiles()).length, 3);
  assert.deepEqual(await ids(table), range(3000));
  assert.equal((await keysOf(storage, "db/t.lance/_versions/")).length, 2);

  const created = await db.createTable("u", [...wide(3000), { id: 3000, late: "x" }]);
  assert.deepEqual(await ids(created), range(3001));
  assert.equal(await created.countRows("late = 'x'"), 1);
  const columns = arrow.tableFromArrays({ id: Int32Array.from(range(2_000_000)) });
  const numbers = await db.createTable("v", columns);
  await numbers.add(columns);
  assert.equal(await numbers.countRows(), 4_000_000);
  assert.equal(await numbers.countRows("id in (0, 999999, 1000000, 1999999)"), 8);
});

test("a stream gives rows, arrays and batches", async () => {
  const { db, table } = await made();
  const batch = arrow.tableFromArrays({ id: Int32Array.of(3, 4) });
  await table.add(from({ id: 0 }, [{ id: 1 }, { id: 2 }], batch, [], { id: 5 }, batch.batches[0]));
  assert.deepEqual(await ids(table), [0, 1, 2, 3, 4, 5, 3, 4]);
  const copy = await db.createEmptyTable("copy", SCHEMA);
  await copy.add(table.query());
  await copy.add(ReadableStream.from(wide(1, 9)));
  assert.deepEqual(await ids(copy), [0, 1, 2, 3, 4, 5, 3, 4, 9]);
  assert.deepEqual(await copy.add(from()), { version: 3 });
  await assert.rejects(copy.add(from(), { mode: "overwrite" }), /would empty the table/);
  await assert.rejects(copy.add(from({ id: 1 }, bytes("{}"))), /both bytes and rows/);
  await copy.add(from({ id: 7 }), { mode: "overwrite" });
  assert.deepEqual(await ids(copy), [7]);
});

const TEXTS = ['a"}\n{', "\\", "],[", "é😀", "same", "same"];
const ROWS = range(60).map((id) => ({ id, text: TEXTS[id % TEXTS.length] }));

function ipc(kind) {
  const [first, ...rest] = range(6).map((part) => arrow.tableFromJSON(ROWS.slice(part * 10, part * 10 + 10)));
  if (kind === "stream") return arrow.tableToIPC(first.concat(...rest), kind);
  return Buffer.concat([first, ...rest].map((part) => arrow.tableToIPC(part, kind)));
}

const FORMS = {
  lines: bytes(`\ufeff${ROWS.map((row) => JSON.stringify(row)).join("\r\n")}`),
  "indented objects": bytes(ROWS.map((row) => `${JSON.stringify(row, null, 1)}\n\n`).join("")),
  "an array": bytes(JSON.stringify(ROWS, null, 1)),
  "UTF-16": Buffer.from(`\ufeff${JSON.stringify(ROWS)}`, "utf16le"),
  "an Arrow stream": ipc("stream"),
  "Arrow files": ipc("file"),
};

for (const [name, whole] of Object.entries(FORMS)) {
  test(`the bytes of ${name} give the same rows wherever they are cut, and none if cut short`, async () => {
    const random = seeded(1);
    const { table } = await made();
    for (const most of [5, 20, 100, 3000, 100_000]) {
      await table.add(pieces(whole, random, most), { mode: "overwrite" });
      const rows = await table.query().select(["id", "text"]).toArray();
      assert.deepEqual(rows, ROWS);
    }
    for (const lost of [4, 8, 11])
      await assert.rejects(table.add(pieces(whole.subarray(0, -lost), random, 500)), {
        code: "InvalidInput",
      });
    assert.equal(await table.version(), 6);
  });
}

test("a stream's errors name the row or line of the whole", async () => {
  const { table } = await made();
  const lines = (last) => pieces(bytes(`${'{"id":1}\n'.repeat(50)}${last}\n`), seeded(2), 20);
  await assert.rejects(table.add(lines('{"id":"x"}')), /"id", row 51/);
  await assert.rejects(table.add(lines('{"id":}')), /line 51, column 7/);
});

test("a stream that fails leaves nothing behind, and one that is refused is closed", async () => {
  const { table, storage, dataFiles } = await made();
  const before = await keysOf(storage);
  const failure = new RangeError("the source broke");
  const fail = async () => {
    assert.ok((await dataFiles()).length > 0, "files are stored while the stream is read");
    throw failure;
  };
  await assert.rejects(table.add(from(wide(2000), fail)), (thrown) => thrown === failure);
  const closed = new Promise((cancel) => {
    const endless = new ReadableStream({ pull: (out) => out.enqueue(bytes('{"nope":1}\n')), cancel });
    table.add(endless).catch(() => {});
  });
  await closed;
  assert.deepEqual(await keysOf(storage), before);
});

test("other writes go on during a stream", async () => {
  const { table } = await made();
  await table.add(
    from(
      wide(1500),
      () => table.add([{ id: -1 }]),
      () => table.optimize(),
      wide(1, 1500),
    ),
  );
  assert.deepEqual(await ids(table), range(1502, -1));
});

test("a stream is read from the call on, however slow storage is", async () => {
  let ready;
  const { table } = await made({ before: () => ready });
  // Node throws away the output of a process that ends while nobody reads it.
  const child = spawn(process.execPath, ["-p", "JSON.stringify({ id: 1 })"]);
  ready = once(child, "close");
  await table.add(child.stdout);
  assert.deepEqual(await ids(table), [1]);

  const missing = createReadStream(join(tempDir(), "missing"));
  ready = new Promise((closed) => missing.on("close", closed));
  await assert.rejects(table.add(missing), { code: "ENOENT" });
});

test("a web stream may refill a large buffer as soon as it has been read", async () => {
  const { table } = await made({ before: () => new Promise(setImmediate) });
  const buffer = new Uint8Array(2 ** 20 + 100).fill(" ".charCodeAt(0));
  let id = 0;
  async function pull(out) {
    await new Promise(setImmediate);
    if (id === 3) return out.close();
    buffer.set(bytes(`\n{"id":${id++}}\n`), 2 ** 20);
    out.enqueue(buffer);
  }
  await table.add(new ReadableStream({ pull }));
  assert.deepEqual(await ids(table), range(3));
});

test("a second try with a source that has been read is refused, and not taken for no rows", async () => {
  let isDown = false;
  const { table } = await made({
    before(method) {
      if (isDown && method === "put") throw new LakepathError({ code: "PermissionDenied", message: "no" });
    },
  });
  for (const rows of [from({ id: 1 }), Readable.from(wide(1)), wide(1).values()]) {
    isDown = true;
    await assert.rejects(table.add(rows), { code: "PermissionDenied" });
    isDown = false;
    await assert.rejects(table.add(rows), /already read/);
  }
  const again = { [Symbol.asyncIterator]: () => from({ id: 2 }) };
  await table.add(again);
  await table.add(again);
  assert.deepEqual(await ids(table), [2, 2]);
});

test("a stream comes after the writes that were called before it", async () => {
  const pauses = [];
  const { table } = await made({ before: () => pauses.pop()?.() });
  pauses.push(() => setTimeout(200));
  await Promise.all([
    table.add([{ id: 1 }]),
    table.add([{ id: 2 }]),
    table.add([{ id: 3 }], { mode: "overwrite" }),
    table.delete("true"),
    table.add(from({ id: 4 })),
  ]);
  assert.deepEqual(await ids(table), [4]);
});

test("a write that waits keeps the options and the bytes that it was called with", async () => {
  const { table } = await made();
  const options = { mode: "append" };
  const line = bytes('{"id":2}');
  const writes = [table.add([{ id: 1 }]), table.add(line, options), table.add(from({ id: 3 }), options)];
  options.mode = "overwrite";
  line.set(bytes('{"id":9}'));
  await Promise.all(writes);
  assert.deepEqual(await ids(table), [1, 2, 3]);
});

const sweep = async (db) =>
  (await db.openTable("t")).optimize({
    cleanupOlderThan: new Date(Date.now() + 1000),
    deleteUnverified: true,
  });

test("a cleanup or a drop during a stream fails it", async () => {
  const { db, table, storage, dataFiles } = await made();
  await assert.rejects(table.add(from(wide(1600), () => sweep(db), wide(1))), {
    code: "ConcurrentModification",
  });
  assert.deepEqual([await dataFiles(), await table.countRows()], [[], 0]);

  const anew = async () => {
    await db.dropTable("t");
    await db.createEmptyTable("t", SCHEMA).catch(() => {});
  };
  await assert.rejects(table.add(from(wide(1600), anew, wide(1600))), /dropped/);
  assert.deepEqual(await keysOf(storage, "db/t.lance/data/"), []);
});

test("a cleanup at any step of a stream's commit never takes a file that the version names", async () => {
  const outcomes = new Set();
  // The cleanup runs up to one of its steps, between two of the writer's, and goes on when the writer is done.
  for (const stop of [/^put .*cleanup/, /^delete .*data\//]) {
    for (let step = 1, reached = true; reached; step++) {
      let calls = Number.NEGATIVE_INFINITY;
      let cleaning;
      let resume;
      const resumed = new Promise((resolve) => (resume = resolve));
      const { storage, table } = await made({
        before: () =>
          ++calls === step &&
          new Promise((stopped) => {
            const pause = (method, key) => stop.test(`${method} ${key}`) && Promise.all([stopped(), resumed]);
            cleaning = connect("s3://lake/db", { storage: watched(storage, pause) })
              .then(sweep)
              .finally(stopped);
          }),
      });
      const added = await table.add(from({ id: 1 }, () => (calls = 0))).then(
        () => true,
        (error) => assert.equal(error.code, "ConcurrentModification"),
      );
      reached = calls >= step;
      calls = Number.NEGATIVE_INFINITY;
      resume();
      await cleaning;
      await table.checkoutLatest();
      assert.deepEqual(await ids(table), added ? [1] : []);
      outcomes.add(added);
    }
  }
  assert.equal(outcomes.size, 2);
});

test("waiting adds share a commit, in their order, and a bad one fails alone", async () => {
  let calls = 0;
  const { db, table, storage } = await made({ before: () => calls++ });
  const handles = [table, await db.openTable("t")];
  const reader = await connect("s3://lake/db", { storage });
  const add = async (id) => {
    const { version } = await handles[id % 2].add(id === 50 ? [{ id }, { id: "x" }] : [{ id }]);
    const seen = await reader.openTable("t");
    assert.equal(await seen.countRows(`id = ${id}`), 1);
    return version;
  };
  calls = 0;
  const settled = await Promise.allSettled(range(100).map(add));
  assert.ok(calls <= 30, `${calls} calls`);
  assert.match(settled.splice(50, 1)[0].reason.message, /"id", row 2/);
  assert.deepEqual(
    settled.map(({ value }) => value),
    [2, ...Array(98).fill(3)],
  );
  assert.deepEqual(await ids(table), range(100).toSpliced(50, 1));

  await Promise.all([
    table.add([{ id: 100 }]),
    table.add([{ id: 101 }]),
    table.delete("true"),
    table.add([{ id: 102 }]),
    table.add([{ id: 103 }], { mode: "overwrite" }),
    table.add([{ id: 104 }]),
  ]);
  assert.deepEqual(await ids(table), [103, 104]);
});

test("lance add streams a large file", async () => {
  const root = tempDir();
  const table = await (await connect(root)).createEmptyTable("t", SCHEMA);
  const lines = range(1100)
    .map((id) => `{"id":${id},"text":"${"x".repeat(16_000)}"}\n`)
    .join("");
  const add = (content) => lakepath(["lance", "add", root, "t", "--rows", tempFile("rows.gz", content)]);
  const packed = gzipSync(lines, { level: 1 });
  assert.match((await add(packed.subarray(0, -9))).stderr, /truncated/);
  assert.equal((await add(packed)).stderr, "");
  await table.checkoutLatest();
  assert.deepEqual([await table.version(), await ids(table)], [2, range(1100)]);
});
