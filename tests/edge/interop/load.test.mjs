import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "lakepath";
import { needs, seeded, startLakepath, startMinio } from "../../support/index.mjs";
import { client, ok } from "../client.mjs";

const [INSTANCES, CLIENTS, WRITES] = [3, 32, 2000];
const ROOT = "s3://lake/load";

describe("three instances over MinIO", await needs("minio"), () => {
  test("keep each acknowledged write exactly once while one is killed", { timeout: 600_000 }, async (t) => {
    const minio = await startMinio();
    const start = () => startLakepath(["serve", ROOT, "--port", "0"], { env: minio.env });
    const instances = await Promise.all(Array.from({ length: INSTANCES }, start));
    t.after(() => Promise.all([...instances, minio].map(({ stop }) => stop())));
    const post = (instance, path) => client(fetch, { base: instances[instance].url }).post(path);
    await ok(post(0, "namespace/load/create"));

    const acknowledged = new Map();
    const unanswered = new Set();
    const random = seeded(3);
    let next = 0;
    let restart;
    const killAndRestart = async () => {
      await instances[0].stop();
      instances[0] = await start();
    };

    /** Like a real client, it tries elsewhere when it gets no answer. */
    async function declare(name) {
      for (let attempt = 0; attempt < 100; attempt++) {
        const reply = await post(random.int(INSTANCES), `table/load$${name}/declare`).catch(() => undefined);
        if (reply?.status === 200) return acknowledged.set(name, reply.body.location);
        if (reply?.body.code === 5) return assert.ok(unanswered.has(name), `${name} existed before its time`);
        // 17 says that storage did not answer, so the write may have been applied.
        if (reply && reply.body.code !== 17) assert.equal(reply.body.code, 14, JSON.stringify(reply.body));
        else unanswered.add(name);
        await sleep(20);
      }
      assert.fail(`${name} was never written`);
    }

    const work = async () => {
      while (next < WRITES) {
        if (next === WRITES / 4) restart = killAndRestart();
        await declare(`t${next++}`);
      }
    };
    await Promise.all(Array.from({ length: CLIENTS }, work));
    await restart;
    assert.ok(unanswered.size > 0, "the kill interrupted nothing");

    const db = await connect(ROOT, { manifestEnabled: true, storageOptions: minio.storageOptions });
    const { tables } = await db.namespaceClient().listAll();
    const stored = new Map(tables.map(({ id, location }) => [id[1], `${ROOT}/${location}`]));
    assert.deepEqual([tables.length, stored.size], [WRITES, WRITES]);
    for (const [name, location] of acknowledged) assert.equal(stored.get(name), location);

    Object.assign(process.env, minio.env, { AWS_EC2_METADATA_DISABLED: "true" });
    const lancedb = await import("@lancedb/lancedb");
    const direct = await lancedb.connect(ROOT, {
      manifestEnabled: true,
      storageOptions: minio.storageOptions,
    });
    assert.deepEqual(await direct.tableNames(["load"]), [...stored.keys()].sort());
    await ok(post(0, `table/load$t${WRITES - 1}/exists`));
    t.diagnostic(`${acknowledged.size} acknowledged, ${unanswered.size} interrupted`);
  });
});
