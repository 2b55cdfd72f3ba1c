// What the adapter suite cannot reach: each store's own ways of failing a copy.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { azure, gcs, memory, s3 } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { checkAdapter, withLog } from "lakepath/testing";
import { needs, startAzurite, startMinio, tempDir } from "../support/index.mjs";

const GIB = 2 ** 30;

/** A `fetch` that plays back `[status, body, headers]` replies. */
function scripted(replies) {
  const sent = [];
  const fetch = async (url, { method, headers }) => {
    const [status, body, given] = replies[sent.push({ method, url, headers }) - 1];
    return new Response(body || null, { status, headers: given });
  };
  return { sent, fetch };
}

describe("the suite", () => {
  test("passes an adapter without the method, and a wrapper adds none", async () => {
    const { copy: _, ...plain } = memory();
    assert.deepEqual(await checkAdapter(plain), []);
    assert.equal(withLog(plain).copy, undefined);
  });

  test("catches a delete that keeps a changed source without saying so", async () => {
    const inner = memory();
    assert.equal(
      (await checkAdapter({ ...inner, delete: (...args) => void inner.delete(...args) })).length,
      1,
    );
  });

  const BROKEN = {
    overwrites:
      (inner) =>
      (from, to, { source }) =>
        inner.copy(from, to, { source }),
    "takes a changed source": (inner) => (from, to, options) =>
      inner.copy(from, to, { ...options, source: inner.head(from) }),
    "only says so":
      () =>
      (_from, _to, { source }) =>
        source,
  };
  for (const [fault, copy] of Object.entries(BROKEN)) {
    test(`catches a copy that ${fault}`, async () => {
      const inner = memory();
      assert.notDeepEqual(await checkAdapter({ ...inner, copy: copy(inner) }), []);
    });
  }
});

describe("S3", () => {
  const found = (size) => [200, "", { "content-length": size, etag: '"t"' }];
  const result = (name) => [200, `<${name}><ETag>&quot;t&quot;</ETag></${name}>`];
  const error = (code, status = 200) => [status, `<Error><Code>${code}</Code></Error>`];
  const BEGUN = [200, "<Result><UploadId>u</UploadId></Result>"];
  function copying(replies, size = 1, ifAbsent = false) {
    const { sent, fetch } = scripted([found(size), ...replies]);
    const adapter = s3({ bucket: "lake", skip_signature: "true", fetch });
    return { sent, outcome: adapter.copy("a", "b", { source: { size }, ifAbsent }) };
  }

  test("a 200 that holds an error, or is cut short, is no copy", async () => {
    await assert.rejects(copying([error("AccessDenied")]).outcome, /AccessDenied/);
    await assert.rejects(copying([[200, "<CopyObjectResult><ETag>t</ETag>"]]).outcome, { code: "Storage" });
    const { outcome } = copying([error("InternalError"), error("SlowDown", 503), result("CopyObjectResult")]);
    assert.deepEqual(await outcome, { size: 1, tag: "t", sourceTag: "t" });
  });

  test("AWS is never sent a delete without the condition that it refused", async () => {
    const { sent, fetch } = scripted([error("InvalidArgument", 400)]);
    const adapter = s3({ bucket: "lake", skip_signature: "true", fetch });
    await assert.rejects(adapter.delete(["a"], { ifTags: new Map([["a", "t"]]) }), /InvalidArgument/);
    assert.deepEqual(
      sent.map(({ headers }) => headers["if-match"]),
      ['"t"'],
    );
  });

  test("a failed condition is told from the source", async () => {
    const refused = error("PreconditionFailed", 412);
    assert.equal(await copying([refused, found(1)], 1, true).outcome, "exists");
    assert.equal(await copying([refused, found(2)], 1, true).outcome, "changed");
  });

  test("an object over 5 GiB goes in parts that cover it once", async () => {
    const size = 5 * GIB + 1;
    const parts = Array(6).fill(result("CopyPartResult"));
    const { sent, outcome } = copying(
      [BEGUN, ...parts, result("CompleteMultipartUploadResult"), found(size)],
      size,
    );
    assert.equal((await outcome).size, size);
    assert.deepEqual(
      sent.flatMap(({ headers }) => headers["x-amz-copy-source-range"] ?? []),
      parts.map((_, part) => `bytes=${part * GIB}-${Math.min((part + 1) * GIB, size) - 1}`),
    );
  });

  test("the parts of a copy that fails are discarded", async () => {
    const { sent, outcome } = copying([BEGUN, error("AccessDenied"), [204]], 2 * GIB);
    await assert.rejects(outcome, /AccessDenied/);
    assert.deepEqual([sent.at(-1).method, new URL(sent.at(-1).url).search], ["DELETE", "?uploadId=u"]);
  });
});

describe("on MinIO", await needs("minio"), () => {
  let minio;
  before(async () => {
    minio = await startMinio();
  });
  after(() => minio.stop());

  test("a copy takes two requests", async () => {
    const { storageOptions, requests } = await minio.counted();
    const adapter = s3({ bucket: "lake", ...storageOptions });
    await adapter.put("small", new Uint8Array(3));
    requests.length = 0;
    assert.equal((await adapter.copy("small", "copy", { source: { size: 3 } })).size, 3);
    assert.deepEqual(
      requests.map(({ method }) => method),
      ["HEAD", "PUT"],
    );
  });

  test("of racing ifAbsent copies in parts exactly one wins", async () => {
    const adapter = s3({ bucket: "lake", ...minio.storageOptions });
    const size = 8 * 2 ** 20 + 1;
    const sources = [0, 1, 2];
    for (const byte of sources) await adapter.put(`large ${byte}`, Buffer.alloc(size, byte));
    const outcomes = await Promise.all(
      sources.map((byte) => adapter.copy(`large ${byte}`, "target", { source: { size }, ifAbsent: true })),
    );
    const winners = sources.filter((byte) => outcomes[byte] !== "exists");
    assert.equal(winners.length, 1);
    assert.ok(Buffer.alloc(size, winners[0]).equals(await adapter.get("target")));
  });
});

describe("Azure", () => {
  const state = (status) => [
    200,
    "",
    { "x-ms-copy-status": status, "x-ms-copy-id": "c", "content-length": 1 },
  ];
  function copying(replies) {
    const { sent, fetch } = scripted([[202, "", { "x-ms-copy-id": "c" }], ...replies]);
    const adapter = azure({ container: "lake", account_name: "account", token: "t", fetch });
    return { sent, outcome: adapter.copy("a", "b", { source: { size: 1, tag: "t" } }) };
  }

  test("a pending copy is waited for", async () => {
    const { sent, outcome } = copying([state("pending"), state("success")]);
    assert.deepEqual([(await outcome).size, sent.length], [1, 3]);
  });

  test("what a failed copy leaves is deleted", async () => {
    const { sent, outcome } = copying([state("failed"), [409], state("failed"), [202]]);
    await assert.rejects(outcome, /ended as "failed"/);
    assert.deepEqual([sent.at(-1).method, new URL(sent.at(-1).url).pathname], ["DELETE", "/lake/b"]);
  });

  test("a SAS reaches the source too", async (t) => {
    const { endpoint, sas, stop } = await startAzurite();
    t.after(stop);
    const adapter = azure({ container: "lake", account_name: "account", endpoint, sas_token: sas });
    await adapter.put("a", new Uint8Array(2));
    assert.equal((await adapter.copy("a", "b", { source: await adapter.head("a") })).size, 2);
  });
});

test("GCS follows a rewrite's tokens, holding the source to its generation", async () => {
  const steps = [{ rewriteToken: "next" }, { done: true, resource: { size: "1" } }];
  const { sent, fetch } = scripted(steps.map((step) => [200, JSON.stringify(step)]));
  const adapter = gcs({ bucket: "lake", bearer_token: "t", fetch });
  assert.equal((await adapter.copy("a/a", "b/b", { source: { size: 1, tag: "7" } })).size, 1);
  assert.match(
    sent[1].url,
    /a%2Fa\/rewriteTo\/b\/lake\/o\/b%2Fb\?ifSourceGenerationMatch=7&rewriteToken=next$/,
  );
});

test("on disk a copy keeps the mode, and follows no symbolic link below the folder that both share", () => {
  const folder = tempDir();
  const adapter = fileSystem(folder);
  adapter.put("real/data/a", new Uint8Array(1));
  chmodSync(join(folder, "real/data/a"), 0o440);
  symlinkSync("real", join(folder, "base"));
  symlinkSync("data", join(folder, "real/folder"));
  symlinkSync("data/a", join(folder, "real/file"));
  const copy = (from, to) => adapter.copy(`base/${from}`, `base/${to}`, { source: { size: 1 } });
  for (const [from, to] of [
    ["file", "b"],
    ["folder/a", "b"],
    ["data/a", "folder/b"],
  ])
    assert.throws(() => copy(from, to), /symbolic link/);
  assert.deepEqual(readdirSync(join(folder, "real/data")), ["a"]);
  assert.equal(copy("data/a", "b").size, 1);
  assert.equal(statSync(join(folder, "real/b")).mode & 0o777, 0o440);
});
