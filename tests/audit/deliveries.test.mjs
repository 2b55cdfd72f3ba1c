import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, auditCsv } from "lakepath";
import { lakepath, tempDir, tempFile } from "../support/index.mjs";

const catalog = "name,location\ns.t,s3://lake/wh/t\ns.u,s3://pond/wh/u\n";
const [OLD, NEW] = [1, 2].map((day) => `0000000${day}-0000-4000-8000-000000000000.csv`);
const manifest = (name, sourceBucket = "lake") =>
  JSON.stringify({ sourceBucket, fileSchema: "Bucket, Key, Size", files: [{ key: `data/${name}` }] });
const FILES = {
  "01/manifest.json": manifest(OLD),
  "02/manifest.json": manifest(NEW),
  [`data/${OLD}`]: '"lake","wh/t/a","1"\n',
  [`data/${NEW}`]: '"lake","wh/t/a","20"\n',
};
const listed = (files, ...names) => names.map((name) => ({ name, content: files[name] }));

test("two deliveries are refused, and files without a manifest get a warning", async () => {
  const of = (...names) => audit({ catalog, listing: listed(FILES, ...names) });
  await assert.rejects(of(...Object.keys(FILES)), /01\/manifest.json is a manifest of the same inventory/);
  await assert.rejects(of("02/manifest.json", `data/${OLD}`, `data/${NEW}`), /does not name data\/00000001/);
  assert.match((await of(`data/${OLD}`, `data/${NEW}`)).warnings.join(), /without its manifest/);
  assert.deepEqual((await of("02/manifest.json", `data/${NEW}`)).warnings, []);
});

test("the inventories of two buckets are added up", async () => {
  const files = {
    ...FILES,
    "01/manifest.json": manifest(OLD, "pond"),
    [`data/${OLD}`]: '"pond","wh/u/a","1"\n',
  };
  const { totals, warnings } = await audit({ catalog, listing: listed(files, ...Object.keys(files)) });
  assert.deepEqual(totals, { objects: 2, bytes: 21 });
  assert.match(warnings.join(), /Several inventories/);
});

test("the command counts one delivery, or says why it cannot", async () => {
  const [folder, tables] = [tempDir(FILES), tempFile("t.csv", catalog)];
  const run = (...paths) =>
    lakepath([
      "audit",
      "--json",
      "--catalog",
      tables,
      ...paths.flatMap((path) => ["--listing", `${folder}/${path}`]),
    ]);
  assert.deepEqual(JSON.parse((await run("02/manifest.json", "data")).stdout).totals, {
    objects: 1,
    bytes: 20,
  });
  for (const [paths, cause] of [
    [["01", "02"], /same inventory/],
    [["02/manifest.json", `data/${OLD}`, `data/${NEW}`], /does not name/],
    [["."], /holds several inventories/],
  ]) {
    const { status, stdout, stderr } = await run(...paths);
    assert.equal(status, 2);
    assert.match(stdout + stderr, cause);
  }
});

test("the CSV's warnings name each overlap and unreadable line", async () => {
  const listing = `2020-01-02 03:04:05 1 wh/t/a\n${"???\n".repeat(1002)}`;
  const report = await audit({ catalog: `${catalog}s.in,s3://lake/wh/t/in\n`, listing });
  const csv = auditCsv(report, { warnings: true });
  assert.match(csv, /^warning,.*s\.t and s\.in overlap.*line 2: .*could not be read: 2\./ms);
});
