import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { get as httpGet } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { fixture, lakepath, readTree, startLakepath, tempDir, tempFile } from "../support/index.mjs";
import { client, ok, refused, UUID } from "./client.mjs";

async function serve(t, args, options) {
  const server = await startLakepath(["serve", ...args, "--port", "0"], options);
  t.after(server.stop);
  return { ...server, ...client(fetch, { base: server.url }) };
}

test("it serves a database that LanceDB wrote, and reading changes nothing", async (t) => {
  const { root, expected } = fixture("manifest");
  const before = readTree(root);
  const { get } = await serve(t, [root]);
  assert.deepEqual((await ok(get("table"))).tables, expected.tables.map(({ id }) => id.join("$")).sort());
  assert.deepEqual(readTree(root), before);
});

test("it takes a relative folder, a YAML layout and managed versioning", async (t) => {
  const cwd = tempDir({
    "layout.yaml": 'type: full-hierarchy\nnamespace: "{name}"\ntabular: "{name}-{uuid}"\n',
  });
  const { post } = await serve(t, ["my lake", "--layout", "layout.yaml", "--managed-versioning"], { cwd });
  await ok(post("namespace/prod/create"));
  const { location, managed_versioning } = await ok(post("table/prod$items/declare"));
  assert.match(location, new RegExp(`/my%20lake/prod/items-${UUID}$`));
  assert.ok(fileURLToPath(location).startsWith(cwd));
  assert.ok(existsSync(join(fileURLToPath(location), ".lance-reserved")));
  assert.equal(managed_versioning, true);
});

test("it passes properties on to the catalog", async (t) => {
  const { post } = await serve(t, [tempDir(), "--client-property", "dir_listing_enabled=false"]);
  assert.match((await ok(post("table/top/declare"))).location, /\/[0-9a-f]{8}_top$/);
});

test("while open, it refuses other host names and other sites' pages", async (t) => {
  const { url, request } = await serve(t, [tempDir(), "--origin", "https://app.test"]);
  const statusAs = async (host) => {
    const [response] = await once(httpGet(`${url}/v1/table`, { headers: { host } }), "response");
    return response.resume().statusCode;
  };
  assert.deepEqual([await statusAs("localhost:8080"), await statusAs("other.test")], [200, 403]);
  const create = (origin) => request("POST", "/v1/namespace/a/create", undefined, { origin });
  await refused(create("https://other.test"), 403, 15);
  await ok(create("https://app.test"));
});

test("a token closes it, and is never printed", async (t) => {
  const env = { LAKEPATH_TOKEN: "write-token", LAKEPATH_READ_TOKEN: "read-token" };
  const { url, printed } = await serve(t, [tempDir()], { env });
  const as = (token) => client(fetch, { base: url, token });
  await refused(as().get("table"), 401, 16);
  await refused(as("read-token").post("namespace/a/create"), 403, 15);
  await ok(as("write-token").post("namespace/a/create"));
  await ok(as("read-token").post("namespace/a/exists"));
  assert.doesNotMatch(printed.stdout + printed.stderr, /-token/);
});

test("a long body gets its refusal, and the server goes on", async (t) => {
  const { post } = await serve(t, [tempDir()]);
  const body = " ".repeat(20 << 20);
  await refused(post("namespace/a/create", body), 413, 13);
  await refused(post("table/t/update", body), 406, 0);
  await ok(post("namespace/a/create"));
});

test("what it cannot use stops it at once, with the cause", async (t) => {
  const { url } = await serve(t, [tempDir()]);
  const damaged = tempDir({ "__manifest/_versions/1.manifest": "not a manifest" });
  for (const [args, status, message, env] of [
    [[tempFile("notes.txt", ""), "--port", "0"], 2, /ROOT must be/],
    [["oss://lake/db", "--port", "0"], 2, /ROOT must be/],
    [["gs://lake/db", "--port", "0"], 3, /no GCS credentials/],
    [[tempDir(), "--port", "http"], 2, /--port/],
    [[tempDir(), "--port", new URL(url).port], 3, /in use/],
    [[tempDir(), "--port", "0", "--layout", tempFile("layout.json", '{"type":"nested"}')], 2, /nested/],
    [[tempDir(), "--port", "0"], 2, /LAKEPATH_TOKEN/, { LAKEPATH_TOKEN: "" }],
    [[damaged, "--port", "0"], 3, /1\.manifest/],
  ]) {
    const result = await lakepath(["serve", ...args], { env, timeout: 60_000 });
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, message);
  }
});
