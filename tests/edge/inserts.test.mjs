// Many inserts at once, and large ones.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { memory } from "lakepath/adapters";
import { catalog, keysOf, ok, refused, watched } from "./client.mjs";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const vector = Array(1536).fill(0.5);

test("a hundred inserts share a few commits, and a bad one fails alone", async () => {
  let calls = 0;
  const slowly = () => {
    calls++;
    return sleep(5);
  };
  const { post } = catalog({ storage: watched(memory(), slowly) });
  await ok(post("table/t/create", [{ id: -1 }]));
  calls = 0;
  const insert = (id) => sleep(id).then(() => post("table/t/insert", [{ id: id === 7 ? "x" : id }]));
  const replies = await Promise.all(range(100).map(insert));
  assert.ok(calls <= 300, `${calls} calls`);
  assert.match(await refused(replies[7], 400, 13), /"id", row 1/);
  for (const [id, { body }] of replies.entries()) {
    if (id === 7) continue;
    assert.equal(body.num_inserted_rows, 1);
    assert.equal(await ok(post("table/t/count_rows", { predicate: `id = ${id}`, version: body.version })), 1);
  }
  assert.equal(await ok(post("table/t/count_rows", {})), 100);
});

test("inserts at once keep to their tables, also one that is only declared or missing", async () => {
  const { post } = catalog();
  await ok(post("table/a/create", [{ id: 0 }]));
  await ok(post("table/b/declare", {}));
  const insert = (name, rows) => post(`table/${name}/insert`, rows);
  await Promise.all([
    refused(insert("b", "[1]"), 400, 13),
    ...range(3).flatMap((id) => [ok(insert("a", [{ id }])), ok(insert("b", [{ name: "x" }]))]),
    refused(insert("c", [{ id: 1 }]), 404, 4),
  ]);
  assert.equal(await ok(post("table/a/count_rows", {})), 4);
  assert.equal(await ok(post("table/b/count_rows", {})), 3);
});

test("absent vectors cost nothing, and what a body takes as columns is bounded", async () => {
  const { post, storage } = catalog({ limits: { decodedBytes: 2 ** 20 } });
  await ok(post("table/t/create", [{ id: -1, vector }]));
  const bare = range(40_000).map((id) => ({ id }));
  await ok(post("table/t/insert", bare));
  const before = await keysOf(storage);
  const many = [{ id: -2, vector }, ...range(80_000).map((id) => ({ id }))];
  const merge = "t/merge_insert?on=id&when_not_matched_insert_all=true";
  for (const path of ["u/create", "t/insert", "t/insert?mode=overwrite", merge])
    assert.match(await refused(post(`table/${path}`, many), 400, 13), /more than 1 MiB once decoded/);
  assert.deepEqual(await keysOf(storage), before);
});

/** An insert of `size` bytes that counts how many of them have been read. `end` is awaited before the last. */
function upload(handler, size, end) {
  const whole = new TextEncoder().encode('[{"id":1}]'.padEnd(size));
  const sent = { bytes: 0 };
  async function pull(controller) {
    if (sent.bytes + 20_000 >= size) await end?.();
    controller.enqueue(whole.slice(sent.bytes, sent.bytes + 20_000));
    sent.bytes += 20_000;
    if (sent.bytes >= size) controller.close();
  }
  const body = new ReadableStream({ pull }, { highWaterMark: 0 });
  const init = { method: "POST", body, duplex: "half", headers: { "content-length": String(size) } };
  return Object.assign(sent, { reply: handler(new Request("http://catalog.test/v1/table/t/insert", init)) });
}

test("large bodies wait for room, small ones do not, and a broken one frees its room", async () => {
  const { post, handler } = catalog({ limits: { bytesInFlight: 250_000 } });
  await ok(post("table/t/create", [{ id: 0 }]));
  let go;
  const gate = new Promise((resolve) => (go = resolve));
  const uploads = [
    upload(handler, 100_000, () => gate.then(() => Promise.reject(new Error("gone")))),
    ...[100_000, 100_000, 400_000, 100_000].map((size) => upload(handler, size, () => gate)),
  ];
  await ok(post("table/t/insert", [{ id: 2 }]));
  assert.deepEqual(
    uploads.map(({ bytes }) => bytes),
    [80_000, 80_000, 20_000, 20_000, 20_000],
  );
  go();
  const replies = await Promise.all(uploads.map(({ reply }) => reply));
  assert.deepEqual(
    replies.map(({ status }) => status),
    [400, 200, 200, 200, 200],
  );
  assert.equal(await ok(post("table/t/count_rows", {})), 6);
});

test("a body that stalls loses its room, and a line that is too long is told to try again", async () => {
  const { post, handler } = catalog({ limits: { bytesInFlight: 1 } });
  await ok(post("table/t/create", [{ id: 0 }]));
  const stalled = upload(handler, 40_000, () => new Promise(() => {}));
  const replies = await Promise.all(range(130).map(() => upload(handler, 40_000).reply));
  assert.equal((await stalled.reply).status, 400);
  const busy = replies.filter(({ status }) => status !== 200);
  assert.deepEqual(
    busy.map((reply) => [reply.status, reply.headers.get("retry-after")]),
    [
      [503, "1"],
      [503, "1"],
    ],
  );
  assert.equal(await ok(post("table/t/count_rows", {})), 129);
});
