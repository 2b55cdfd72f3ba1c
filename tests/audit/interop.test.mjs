import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { s3 } from "lakepath/adapters";
import { LANCEDBS, lakepath, needs, python, ROOT, startMinio, tempDir, tempFile } from "../support/index.mjs";

describe("audit on MinIO", await needs("minio"), () => {
  test("lists a prefix live, and reads an inventory where it was delivered", async (t) => {
    const minio = await startMinio();
    t.after(minio.stop);
    const bucket = s3({ bucket: minio.bucket, ...minio.storageOptions });
    const put = (key, content) => bucket.put(key, Buffer.from(content));
    const { env, requests } = await minio.counted();
    const run = async (catalog, listing) =>
      (
        await lakepath(["audit", "--catalog", catalog, "--listing", listing, "--threads", "2", "--json"], {
          env,
        })
      ).json();

    for (const key of ["wh/a%20b/data/k=1/x y+z", "wh/a%20b/metadata/0", "wh/a%20b_2/data/0", "wh2/0"])
      await put(key, "123");
    const live = await run(tempFile("tables.csv", "a b,s3a://lake/wh/a%20b"), "s3://lake/wh");
    assert.deepEqual([live.tabulars[0].bytes, live.totals.bytes], [6, 9]);
    assert.deepEqual(
      live.unclaimed.map(({ prefix }) => prefix),
      ["s3://lake/wh/a%20b_2/"],
    );
    assert.ok(Date.parse(live.unclaimed[0].newest) > 0);

    const example = (name) => readFileSync(join(ROOT, "examples", "audit", name));
    await put("snapshot.json", example("snapshot.json"));
    await put("lake/daily/2026-03-05T00-00Z/manifest.json", example("inventory/manifest.json"));
    for (const name of ["part-0.csv", "part-1.csv"])
      await put(`lake/daily/data/${name}`, gzipSync(example(`inventory/data/${name}`)));
    const inventory = await run(
      "s3://lake/snapshot.json",
      "s3://lake/lake/daily/2026-03-05T00-00Z/manifest.json",
    );
    assert.deepEqual([inventory.totals.objects, inventory.summary.unclaimed.objects], [31, 5]);
    assert.ok(requests.every(({ method }) => method === "GET" || method === "HEAD"));
  });
});

describe("audit of a database that LanceDB wrote", await needs(LANCEDBS[0]), () => {
  test("a clone's source is not unclaimed, though no table is there any more", async () => {
    const root = tempDir();
    const script = `
import sys, lance, pyarrow as pa
for name in ("0000000a_a$source", "0000000b_a$other"):
    lance.write_dataset(pa.table({"id": [1]}), f"{sys.argv[1]}/{name}")
lance.dataset(f"{sys.argv[1]}/0000000a_a$source").shallow_clone(f"{sys.argv[1]}/clone.lance", 1)
`;
    await python(LANCEDBS[0], ["-c", script, root]);
    const report = (await lakepath(["audit", "--catalog", root, "--listing", root, "--json"])).json();
    assert.deepEqual(
      report.unclaimed.map(({ prefix }) => prefix),
      [`${root}/0000000b_a$other/`],
    );
    assert.deepEqual(
      report.unknown.map(({ prefix, reason }) => [prefix, reason]),
      [[`${root}/0000000a_a$source/`, "clone-source"]],
    );
  });
});
