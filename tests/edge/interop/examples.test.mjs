import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { component, lakepath, needs, ROOT, startServer, startWorker, tempDir } from "../../support/index.mjs";
import { client, keyOf, ok, refused, UUID } from "../client.mjs";

const example = (...path) => join(ROOT, "examples", ...path);

/** Declares twenty tables at once and checks both APIs. Gives one table's location. */
async function useServer(base) {
  await refused(client(fetch, { base }).get("table"), 401, 16);
  const { request, post, get } = client(fetch, { base, token: "write-token" });
  await ok(post("namespace/prod/create"));
  const names = Array.from({ length: 20 }, (_, index) => `t${index + 10}`);
  const declared = await Promise.all(names.map((name) => ok(post(`table/prod$${name}/declare`))));
  assert.deepEqual(await ok(get("namespace/prod/table/list")), { tables: names });
  assert.equal((await ok(request("POST", "/route", { uri: "s3://lake/db" }))).route, "listing");
  return declared[0].location;
}

test("the Cloudflare Worker serves a catalog from R2", async (t) => {
  const settings = JSON.parse(readFileSync(example("cloudflare-worker", "wrangler.json"), "utf8"));
  const worker = await startWorker({
    entry: example("cloudflare-worker", settings.main),
    compatibilityDate: settings.compatibility_date,
    r2Buckets: settings.r2_buckets.map(({ binding }) => binding),
    bindings: { ...settings.vars, WRITE_TOKEN: "write-token", READ_TOKEN: "read-token" },
  });
  t.after(worker.stop);
  const location = await useServer(worker.url);
  assert.match(location, new RegExp(`^s3://lake/db/prod-${UUID}/t10-${UUID}$`));
  const bucket = await worker.miniflare.getR2Bucket("BUCKET");
  assert.ok(await bucket.head(`${keyOf(location)}/.lance-reserved`));
  await refused(
    client(fetch, { base: worker.url, token: "read-token" }).post("table/prod$t10/drop"),
    403,
    15,
  );
});

test("the Deno server serves a catalog from a folder", await needs("deno"), async (t) => {
  const root = tempDir();
  const permissions = ["--allow-net=127.0.0.1", "--allow-env", "--allow-read", "--allow-write"];
  const server = await startServer(
    await component("deno"),
    ["run", "--no-lock", ...permissions, example("deno-server", "main.ts")],
    { env: { ROOT: root, WRITE_TOKEN: "write-token", PORT: "0", NO_COLOR: "1" } },
  );
  t.after(server.stop);
  await useServer(server.url);
  assert.equal((await lakepath(["lance", "ls", root, "--json"])).json().tables.length, 20);
});
