// Runs the Worker of docs/lance/care.md in real workerd, as its cron would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, startWorker } from "../../support/index.mjs";

const TENANTS = Number(process.env.TENANTS ?? 20);
const [, example] = readFileSync(join(ROOT, "docs/lance/care.md"), "utf8").match(
  /```js file=nightly\.js\n(.*?)```/s,
);

// The bucket is filled and read from inside, which is far quicker than through Miniflare's proxy.
const source = `${example.replace("export default", "const nightly =")}
  let calls = 0;
  const counting = (bucket) => new Proxy(bucket, { get: (_, method) => (...given) => (calls++, bucket[method](...given)) });
  const tenants = Array.from({ length: ${TENANTS} }, (_, index) => "tenant" + index);
  export default {
    scheduled(controller, env) {
      calls = 0;
      return nightly.scheduled(controller, { ...env, BUCKET: counting(env.BUCKET) });
    },
    async fetch({ url }, env) {
      if (url.endsWith("calls")) return Response.json(calls);
      const db = await connect("s3://lake/db", { storage: r2(env.BUCKET), manifestEnabled: true });
      const found = [];
      for (const tenant of tenants) {
        if (url.endsWith("fill")) {
          await db.createNamespace([tenant]);
          await (await db.createTable("notes", [{ id: 1 }], [tenant])).add([{ id: 2 }]);
        } else {
          const table = await db.openTable("notes", [tenant]);
          found.push([(await table.listVersions()).length, (await table.query().toArray()).map(({ id }) => id)]);
        }
      }
      return Response.json(found);
    },
  };`;

test("the nightly Worker does every tenant over several runs, each within 1,000 calls", async (t) => {
  const { url, miniflare, stop } = await startWorker({ source, bindings: { KEEP: "0s" } });
  t.after(stop);
  const ask = async (path) => (await fetch(`${url}/${path}`)).json();
  await ask("fill");
  const bucket = await miniflare.getR2Bucket("BUCKET");
  await bucket.put("db/broken.lance/_versions/1.manifest", "damaged");
  await bucket.put("db/broken.lance/_versions/2.manifest", "damaged");

  const worker = await miniflare.getWorker();
  const runs = [];
  while (runs.length < TENANTS && !(runs.at(-1)?.calls === 1)) {
    const { outcome } = await worker.scheduled({ scheduledTime: new Date("2030-01-01T02:00Z") });
    runs.push({ outcome, calls: await ask("calls") });
  }
  t.diagnostic(runs.map(({ calls }) => calls).join(" "));
  assert.ok(runs.length > 2 && runs.every(({ calls }) => calls < 1000));
  assert.equal(runs.at(-1).calls, 1, "the day's round has ended");
  assert.deepEqual(
    runs.map(({ outcome }) => outcome),
    ["exception", ...runs.slice(1).map(() => "ok")],
  );
  assert.deepEqual(await ask("read"), Array(TENANTS).fill([1, [1, 2]]));
});
