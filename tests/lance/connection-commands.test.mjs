import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { route } from "lakepath";
import { lakepath, recorded, tempDir } from "../support/index.mjs";

test("route gives LanceDB's recorded answers", () => {
  for (const { name, uri, options, expect } of recorded("lance/routing.jsonl")) {
    const { route: taken, properties, error } = route(uri, options);
    assert.deepEqual(error ? { error } : { route: taken, properties }, expect, name);
  }
});

test("the route command masks secrets unless asked", async () => {
  const args = ["route", "s3://b/db", "--options", '{"storage-options":{"aws_secret_access_key":"SECRET"}}'];
  const [text, json, shown] = await Promise.all(
    [[], ["--json"], ["--json", "--show-secrets"]].map((more) => lakepath([...args, ...more])),
  );
  assert.match(
    text.stdout,
    /^listing route\n.*storage\.aws_secret_access_key +\*\*\*.*Is the manifest enabled\? No/s,
  );
  assert.doesNotMatch(json.stdout, /SECRET/);
  assert.equal(shown.json().properties["storage.aws_secret_access_key"], "SECRET");
});

test("the route command tells LanceDB's refusal from unusable options", async () => {
  const refused = await lakepath(["route", "-", "--json"], { input: "C:\\db\n" });
  assert.deepEqual([refused.status, refused.json().error], [1, "InvalidInput"]);
  assert.equal((await lakepath(["route", "C:\\db", "--platform", "windows"])).status, 0);
  const unusable = await lakepath(["route", "/db", "--options", '{"api-key":SECRET}']);
  assert.equal(unusable.status, 2);
  assert.doesNotMatch(unusable.stderr, /SECRET/);
});

test("create-table and add take JSON Lines and Arrow, in a folder whose name begins with db", async () => {
  const cwd = tempDir({
    "rows.jsonl": '{"id":1.5}\n{"id":2}\n',
    "rows.arrow": tableToIPC(tableFromArrays({ id: [3] })),
  });
  const run = (command, rows, input) =>
    lakepath(["lance", command, "db", "items", "--rows", rows, "--json"], { cwd, input });
  const location = `file://${cwd}/db/items.lance`;
  assert.deepEqual((await run("create-table", "rows.jsonl")).json(), { location, version: 1, rows: 2 });
  assert.deepEqual((await run("add", "rows.arrow")).json(), { location, version: 2, rows: 3 });
  assert.equal((await run("create-table", "rows.jsonl")).status, 1);
  const mismatch = await run("add", "-", '{"id":"x"}');
  assert.deepEqual([mismatch.status, mismatch.json().error], [2, "Schema"]);
});

test("create-table with unusable rows leaves nothing behind", async () => {
  const root = join(tempDir(), "new");
  const { status } = await lakepath(["lance", "create-table", root, "t", "--rows", "-"], { input: "{oops" });
  assert.deepEqual([status, existsSync(root)], [2, false]);
});

test("rows and batches may be gzipped", async () => {
  const root = tempDir();
  const run = (command, args, text) =>
    lakepath(["lance", command, root, ...args, "--json"], { input: gzipSync(text) });
  assert.equal((await run("create-table", ["t", "--rows", "-"], '{"id":1}')).json().rows, 1);
  assert.equal((await run("batch", ["-"], '{"action":"createNamespace","request":{"id":["a"]}}')).status, 0);
});

test("describe writes a timestamp's type as a schema takes it", async () => {
  const root = tempDir();
  await lakepath(["lance", "create-table", root, "t", "--schema", "-"], {
    input: '{"at":"timestamp[us, UTC]"}',
  });
  assert.match((await lakepath(["lance", "describe", root, "t"])).stdout, /at +timestamp\[us, UTC\]/);
});
