// What the tenants guide promises beyond the output of its samples.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT, startWorker, succeed } from "../support/index.mjs";
import { codeBlocks } from "./markdown.mjs";
import { scratchRoot } from "./samples.mjs";

const cwd = scratchRoot();
const page = readFileSync(join(ROOT, "docs/guides/lance-catalog-for-tenants.md"), "utf8");
const samples = codeBlocks(page).filter(({ language }) => language === "ts");
const files = samples.map(({ options, line }) => options.file ?? `sample-${line}.ts`);
for (const [at, { code }] of samples.entries()) writeFileSync(join(cwd, files[at]), code);

const keyRequests = [];

/** Stands in for Cloudflare's API, and gets all that the Worker fetches. */
async function outboundService(request) {
  keyRequests.push(await request.json());
  return Response.json({ result: { accessKeyId: "id", secretAccessKey: "key", sessionToken: "session" } });
}

const { url, miniflare, stop } = await startWorker({
  entry: join(cwd, "worker.ts"),
  kvNamespaces: ["TENANTS"],
  bindings: { ACCOUNT_ID: "account", R2_KEY_ID: "parent", R2_API_TOKEN: "api-token" },
  outboundService,
});
after(stop);

/** Gives a function that posts as a new tenant. */
async function tenant(name) {
  await (await miniflare.getKVNamespace("TENANTS")).put(`${name}-token`, name);
  const headers = { authorization: `Bearer ${name}-token` };
  return async (path, body = {}) => {
    const reply = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    const text = await reply.text();
    assert.ok(reply.status < 500, text);
    return { status: reply.status, body: JSON.parse(text) };
  };
}

const upload = (doc, ...texts) => ({ doc, chunks: texts.map((text, at) => ({ text, vector: [at, 1] })) });
const found = async (post) => (await post("/search", { vector: [0, 1] })).body.map(({ text }) => text).sort();

async function isStored(text) {
  const bucket = await miniflare.getR2Bucket("BUCKET");
  for (const { key } of (await bucket.list()).objects) {
    if (Buffer.from(await (await bucket.get(key)).arrayBuffer()).includes(text)) return true;
  }
  return false;
}

test("the samples compile as strict TypeScript", () => {
  assert.ok(files.includes("worker.ts"));
  const options = [
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--lib",
    "es2023,webworker",
    "--types",
    "",
  ];
  return succeed(join(ROOT, "node_modules/.bin/tsc"), [...options, ...files], { cwd });
});

test("a tenant reaches only its own rows, and gets keys that read only its table", async () => {
  const acme = await tenant("acme");
  const globex = await tenant("globex");
  await acme("/ingest", upload("faq", "ours"));
  await globex("/ingest", upload("faq", "theirs"));
  assert.deepEqual(await found(acme), ["ours"]);
  assert.equal((await fetch(`${url}/search`, { method: "POST" })).status, 401);
  assert.equal((await acme("/v1/table/globex$chunks/describe")).status, 403);
  assert.equal((await acme("/v1/table/acme$chunks/drop")).status, 403);

  const { location, storage_options } = (await acme("/v1/table/acme$chunks/describe")).body;
  assert.equal(storage_options.aws_session_token, "session");
  assert.deepEqual(
    keyRequests.map(({ permission, prefixes }) => [permission, prefixes]),
    [["object-read-only", [`${decodeURIComponent(new URL(location).pathname.slice(1))}/`]]],
  );
});

test("first uploads that arrive together, and twice, leave each chunk once", async () => {
  const post = await tenant("eager");
  const uploads = ["a", "a", "b", "b"].map((doc) => post("/ingest", upload(doc, `${doc}1`, `${doc}2`)));
  for (const reply of await Promise.all(uploads)) assert.equal(reply.status, 200, JSON.stringify(reply.body));
  assert.deepEqual(await found(post), ["a1", "a2", "b1", "b2"]);
});

test("a bad upload is refused and changes nothing, and an empty one removes the document", async () => {
  const post = await tenant("clumsy");
  assert.equal((await post("/search", { vector: [0, 1] })).status, 400);
  await post("/ingest", upload("faq", "kept"));
  const bad = [{ doc: "faq", chunks: [{ text: "long", vector: [1, 2, 3] }] }, upload(undefined, "nameless")];
  for (const body of bad) assert.equal((await post("/ingest", body)).status, 400);
  assert.deepEqual(await found(post), ["kept"]);
  await post("/ingest", upload("faq"));
  assert.deepEqual(await found(post), []);
});

test("erasing leaves none of a document's text in the bucket", async () => {
  const post = await tenant("careful");
  await post("/ingest", upload("o'hara", "first draft"));
  await post("/ingest", upload("faq", "public"));
  await post("/ingest", upload("o'hara", "second draft"));
  assert.ok(await isStored("first draft"));

  assert.deepEqual((await post("/erase", { doc: "o'hara" })).body, { numDeletedRows: 1, retained: [] });
  assert.equal(await isStored("draft"), false);
  assert.equal(await isStored("o'hara"), false);
  assert.deepEqual(await found(post), ["public"]);
});
