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
