// Huge and endless replies from a REST catalog, a Lakekeeper and a bucket, all on loopback.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { pipeline } from "node:stream/promises";
import { connect, connectNamespace, snapshot } from "lakepath";
import { listen } from "../support/processes.mjs";
import { assertRefused, boundaries, capped, MIB, refusals, times } from "./capped.mjs";

/** Runs `use(url)` beside a server whose `reply(path, count, response)` gives text, JSON or chunks. */
async function against(reply, use) {
  let count = 0;
  const { url, stop } = await listen(
    createServer((request, response) => {
      const body = reply(request.url, count++, response);
      if (body.next) pipeline(body, response).catch(() => {});
      else response.end(typeof body === "string" ? body : JSON.stringify(body));
    }),
  );
  try {
    return await use(url);
  } finally {
    await stop();
  }
}

const rest = async (uri) => (await connectNamespace("rest", { uri })).tableNames(["a"]);

async function bucket(endpoint, timeout = "100s") {
  const keys = { access_key_id: "key", secret_access_key: "secret", region: "local" };
  const storageOptions = { endpoint, allow_http: "true", timeout, ...keys };
  return (await connect("s3://lake/db", { storageOptions })).tableNames();
}

/** An Iceberg catalog that leaves the list of its namespaces to `reply`. */
const iceberg = (reply) => (path, count, response) => {
  if (path.includes("/v1/config")) return {};
  if (/namespaces\?(?!.*parent=)/.test(path)) return reply(path, count, response);
  return { namespaces: [], identifiers: [] };
};

const bucketPage = (count, folders) =>
  `<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>${count}</NextContinuationToken>
  ${folders.map((name) => `<CommonPrefixes><Prefix>db/${name}/</Prefix></CommonPrefixes>`).join("")}
  </ListBucketResult>`;

/** A thousand long names that sort after those of earlier pages. */
const longNames = (count) => times(1000, (n) => String(1e9 + count * 1000 + n).padEnd(1000, "x"));

function* endlessBody() {
  for (const chunk = Buffer.alloc(MIB, " "); ; ) yield chunk;
}

/** All clients read a reply alike, and a GiB through a socket takes seconds. So this one is made up in `fetch`. */
function endlessInFetch() {
  const send = fetch;
  globalThis.fetch = async (...request) => {
    const response = await send(...request);
    return (await response.clone().text()) === "endless"
      ? new Response(ReadableStream.from(endlessBody()))
      : response;
  };
  return () => "endless";
}

/** Only the first reply is endless, which spares a client that asks again another GiB. */
function refusesEndlessReply(name, use, prepare, route = (reply) => reply) {
  const body = async () => {
    const first = prepare();
    let sent = 0;
    const reply = (_path, _count, response) => {
      if (sent++ === 0) return first();
      response.statusCode = 403;
      return "this reply was asked for again";
    };
    const outcome = against(route(reply), use);
    await outcome.catch(() => {});
    assert.equal(sent, 1, "the reply was asked for again");
    await assertRefused(() => outcome, /127\.0\.0\.1.* is over the limit of 1 GiB/);
  };
  capped(`an endless reply of ${name} is refused, and not asked for again`, body, { host: 1536 });
}

refusesEndlessReply("a REST catalog", rest, () => endlessBody);
refusesEndlessReply("a bucket", bucket, endlessInFetch);
refusesEndlessReply("an Iceberg catalog", snapshot, endlessInFetch, iceberg);

capped("endless empty pages of an Iceberg catalog leave the snapshot incomplete", async () => {
  const reply = (_path, count) => ({ namespaces: [], "next-page-token": `${count}` });
  const { unread } = await against(iceberg(reply), snapshot);
  assert.match(unread[0].message, /pages never end/);
  assert(unread[0]["hides-tabulars"]);
});

const claimingFourGiB = (_path, _count, response) => {
  response.writeHead(200, { "content-length": 2 ** 32, connection: "close" });
  return "{}";
};

/** 24 MB of text, and many times that as a tree. */
const smallObjects = (key) => () => `{"${key}": [${'{"a":0},'.repeat(3e6)}0]}`;

const ROOMY = { module: 512, host: 384 };

async function* stalledBody() {
  yield "<";
  await new Promise(() => {});
}

const remoteNamespace = (path) =>
  against(
    () => ({}),
    async (hostOverride) =>
      (await connect("db://lake", { apiKey: "key", region: "local", hostOverride })).createNamespace(path),
  );

boundaries([
  [
    "levels of a remote namespace",
    10,
    (depth) => remoteNamespace(Array(depth).fill("a")),
    /at most 10 levels/,
  ],
  ["characters of a remote namespace", 64, (size) => remoteNamespace(["x".repeat(size)]), /limit of 64/],
]);

refusals([
  [
    "a reply that stalls",
    () => against(stalledBody, (url) => bucket(url, "50ms")),
    /^Storage: .*127\.0\.0\.1.*timed out after 50 ms/,
  ],
  ["a reply that claims 4 GiB and ends", () => against(claimingFourGiB, bucket), /^Storage: .*127\.0\.0\.1/],
  [
    "a REST reply nested a million deep",
    () => against(() => "[".repeat(MIB), rest),
    /^Storage: .*not JSON: recursion limit/,
  ],
  [
    "an Iceberg reply nested a million deep",
    () =>
      against(
        iceberg(() => "[".repeat(MIB)),
        snapshot,
      ),
    /^Storage: .*namespaces.*not a JSON object/,
  ],
  [
    "REST pages that go round in a circle",
    () => against((_, count) => ({ tables: ["t"], page_token: `${count % 7}` }), rest),
    /^Storage: .*never ends/,
  ],
  [
    "a bucket that repeats its page",
    () => against(() => bucketPage(1, ["t.lance"]), bucket),
    /^Storage: .*does not advance/,
  ],
  [
    "an Iceberg namespace of 65 levels",
    () =>
      against(
        iceberg(() => ({ namespaces: [Array(65).fill("a")] })),
        snapshot,
      ),
    /^Storage: .*64 levels/,
  ],
  [
    "endless full pages of a REST catalog",
    () => against((_, count) => ({ tables: longNames(count), page_token: `${count}` }), rest),
    /^Storage: .*(never ends|limit)/,
    ROOMY,
  ],
  [
    "endless full pages of a bucket",
    () => against((_, count) => bucketPage(count, longNames(count)), bucket),
    /^Storage: .*(never ends|limit)/,
    ROOMY,
  ],
  [
    "a REST reply of millions of small objects",
    () => against(smallObjects("tables"), rest),
    /^Storage: .*limit/,
    ROOMY,
  ],
  [
    "an Iceberg reply of millions of small objects",
    () => against(iceberg(smallObjects("namespaces")), snapshot),
    /^Storage: .*(limit|malformed namespace)/,
    ROOMY,
  ],
]);
