import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import { memory } from "lakepath/adapters";
import { catalog, ok, refused, watched } from "./client.mjs";

const isCommit = (method, key) => method === "put" && key.startsWith("db/__manifest/_versions/");

/** A catalog with the namespace `a`, on storage that takes a moment and counts commits from then on. */
async function slowCatalog(options) {
  const seen = { commits: 0 };
  const storage = watched(memory(), async (method, key) => {
    if (isCommit(method, key)) seen.commits++;
    await sleep(5);
  });
  const server = catalog({ storage, ...options });
  await ok(server.post("namespace/a/create"));
  seen.commits = 0;
  return { ...server, seen };
}

const declareMany = (post, count) =>
  Promise.all(Array.from({ length: count }, (_, index) => ok(post(`table/a$t${index}/declare`))));

test("concurrent writes share a commit, and each gets its own answer", async () => {
  const { post, get, seen } = await slowCatalog();
  for (const [index, { location }] of (await declareMany(post, 30)).entries()) {
    assert.ok(location.endsWith(`_a$t${index}`));
  }
  assert.ok(seen.commits <= 2, `${seen.commits} commits`);
  assert.equal((await ok(get("namespace/a/table/list"))).tables.length, 30);
});

test("a commit takes no more than writesPerCommit", async () => {
  const { post, seen } = await slowCatalog({ limits: { writesPerCommit: 4 } });
  await declareMany(post, 20);
  assert.ok(seen.commits >= 5, `${seen.commits} commits`);
});

test("a refused write fails alone", async () => {
  const { post } = await slowCatalog();
  const ids = ["a$first", "a$same", "absent$t", "a$same", "a$last"];
  const replies = await Promise.all(ids.map((id) => post(`table/${id}/declare`)));
  assert.deepEqual(
    replies.map(({ status }) => status),
    [200, 200, 404, 409, 200],
  );
});

test("after a failed commit the next one works", async () => {
  let isDown = true;
  const storage = watched(memory(), () => (isDown ? Promise.reject(new Error("down")) : tick()));
  const { post } = catalog({ storage, onError() {} });
  await Promise.all(["a", "b", "c"].map((name) => refused(post(`namespace/${name}/create`), 503, 17)));
  isDown = false;
  await ok(post("namespace/a/create"));
});

test("instances that share nothing but the bucket see each other's writes, and one wins each race", async () => {
  const storage = watched(memory(), () => tick());
  const instances = [catalog({ storage }), catalog({ storage }), catalog({ storage })];
  await ok(instances[0].post("namespace/a/create"));
  for (let round = 0; round < 10; round++) {
    const replies = await Promise.all(instances.map(({ post }) => post(`table/a$t${round}/declare`)));
    const winners = replies.filter(({ status }) => status === 200);
    assert.equal(winners.length, 1);
    for (const { post } of instances) {
      assert.equal((await ok(post(`table/a$t${round}/describe`))).location, winners[0].body.location);
    }
  }
});
