import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startWorker } from "../../support/index.mjs";
import { client, ok, refused } from "../client.mjs";

const entry = fileURLToPath(new URL("cancelled-worker.mjs", import.meta.url));

/**
 * Holds a first commit while "leader" and "follower" form the next. The leader leaves either before its
 * commit has begun or in the middle of it. Gives the follower's reply and the namespaces afterwards.
 */
async function leaderLeaves(t, { midCommit, query = "" }) {
  const worker = await startWorker({ entry });
  t.after(worker.stop);
  const { request, post, get } = client(fetch, { base: worker.url });
  const state = (change = {}) => ok(request("POST", "/state", change));
  const until = async (name, count) => {
    while ((await state())[name] < count) await sleep(10);
  };

  const first = post("namespace/first/create");
  await until("commitsBegun", 1);
  const leader = post(`namespace/leader/create?leaves${query}`);
  await until("admitted", 2);
  const follower = post("namespace/follower/create");
  await until("admitted", 3);
  if (midCommit) {
    await state({ commitsAllowed: 1 });
    await until("commitsBegun", 2);
  }
  await state({ leave: true });
  await leader;
  await sleep(200);
  await state({ commitsAllowed: 100 });
  await Promise.all([ok(first), follower, ok(follower.then(() => post("namespace/later/create")))]);
  return { follower, namespaces: (await ok(get("namespace/$/list"))).namespaces };
}

describe("in workerd, when the leader of a shared commit is cancelled", {
  concurrency: true,
  timeout: 120_000,
}, () => {
  test("before it begins, the others commit without it", async (t) => {
    const { follower, namespaces } = await leaderLeaves(t, { midCommit: false });
    await ok(follower);
    assert.deepEqual(namespaces, ["first", "follower", "later"]);
  });

  test("in the middle, the others are told that the outcome is unknown, and later writes work", async (t) => {
    const { follower, namespaces } = await leaderLeaves(t, { midCommit: true });
    assert.match(await refused(follower, 503, 17), /may or may not/);
    assert.deepEqual(namespaces, ["first", "later"]);
  });

  test("in the middle but with its context handed over, the commit is finished", async (t) => {
    const { follower, namespaces } = await leaderLeaves(t, { midCommit: true, query: "&context" });
    await ok(follower);
    assert.deepEqual(namespaces, ["first", "follower", "later", "leader"]);
  });
});

/** A table `t`, of which the next commit is held. */
async function withTable(t) {
  const worker = await startWorker({ entry });
  t.after(worker.stop);
  const { request, post } = client(fetch, { base: worker.url });
  const state = (change = {}) => ok(request("POST", "/state", change));
  await state({ commitsAllowed: 100 });
  await ok(post("table/t/create", [{ id: 0 }]));
  await state({ admitted: 0, commitsBegun: 0, commitsAllowed: 0 });
  const until = async (name, count) => {
    while ((await state())[name] < count) await sleep(10);
  };
  const leave = async (leaving) => {
    await state({ leave: true });
    await leaving;
    await sleep(200);
    await state({ commitsAllowed: 100 });
  };
  const count = (predicate) => ok(post("table/t/count_rows", { predicate }));
  return { post, until, leave, count };
}

describe("in workerd, when an insert is cancelled", { concurrency: true, timeout: 120_000 }, () => {
  test("those that waited with it are committed once, without it", async (t) => {
    const { post, until, leave, count } = await withTable(t);
    const first = post("table/t/insert", [{ id: 1 }]);
    await until("commitsBegun", 1);
    const leader = post("table/t/insert?leaves", [{ id: 2 }]);
    await until("admitted", 2);
    const follower = post("table/t/insert", [{ id: 3 }]);
    await until("admitted", 3);
    await leave(leader);
    await Promise.all([ok(first), ok(follower)]);
    assert.deepEqual([await count("id in (1, 3)"), await count("true")], [2, 3]);
  });

  test("the room that its body took goes to the next", async (t) => {
    const { post, until, leave, count } = await withTable(t);
    const large = (id) => `[{"id":${id}}]`.padEnd(9 * 2 ** 20);
    const holder = post("table/t/insert?leaves", large(1));
    await until("commitsBegun", 1);
    const next = post("table/t/insert", large(2));
    await leave(holder);
    await ok(next);
    assert.deepEqual([await count("id = 2"), await count("true")], [1, 2]);
  });
});
