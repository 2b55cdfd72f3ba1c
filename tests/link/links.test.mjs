// The playground's own code for links, run without a browser.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { check, forLink, simulate } from "lakepath";
import { ROOT, recorded, seeded, tempDir } from "../support/index.mjs";

const outfile = join(tempDir(), "links.mjs");
const { outputFiles } = buildSync({
  stdin: {
    contents: ["worker/link", "state/link", "state/reducer", "state/examples"]
      .map((file) => `export * from "./${file}.js";`)
      .join("\n"),
    resolveDir: join(ROOT, "www"),
  },
  bundle: true,
  format: "esm",
  external: ["lakepath/slim"],
  write: false,
});
const code = outputFiles[0].text.replaceAll(
  '"lakepath/slim"',
  JSON.stringify(import.meta.resolve("lakepath")),
);
writeFileSync(outfile, code);
const { linkMethods, toFragment, fromFragment, reduce, START, EXAMPLES } = await import(
  pathToFileURL(outfile)
);

const SECRET = "hunter2";
const S3 = { type: "s3", bucket: "lake", "key-prefix": "wh", region: "eu-west-1", "sts-enabled": false };
const PROFILES = [
  S3,
  { ...S3, "sts-enabled": true, flavor: "s3-compat", endpoint: "https://a.r2.cloudflarestorage.com" },
  { ...S3, endpoint: `https://me:${SECRET}@minio.test/?key=${SECRET}`, "sts-session-tags": { a: SECRET } },
  { type: "gcs", bucket: "lake", "storage-layout": { type: "tabular-only", tabular: "{name}" } },
  { type: "adls", filesystem: "lake", "account-name": "acme", "key-prefix": "wh" },
];
const secrets = (keys) => Object.fromEntries(keys.split(" ").map((key) => [key, SECRET]));
const ACCOUNT =
  "type project_id private_key_id private_key client_email client_id auth_uri token_uri auth_provider_x509_cert_url client_x509_cert_url universe_domain";
const CREDENTIALS = [
  { type: "s3", "credential-type": "access-key", ...secrets("access-key-id secret-access-key external-id") },
  {
    type: "s3",
    "credential-type": "cloudflare-r2",
    ...secrets("access-key-id secret-access-key token account-id"),
  },
  { type: "az", "credential-type": "shared-access-key", key: SECRET },
  { type: "az", "credential-type": "client-credentials", ...secrets("client-id tenant-id client-secret") },
  { type: "gcs", "credential-type": "service-account-key", key: secrets(ACCOUNT) },
  { type: "gcs", "credential-type": "service-account-key", key: SECRET },
  { type: "s3", "credential-type": SECRET },
  SECRET,
];

/** Makes one of the mistakes that users make, somewhere in `object`. */
function spoil(object, random) {
  const key = random.pick(Object.keys(object));
  const value = object[key];
  if (key === undefined) return;
  if (value?.constructor === Object && random.chance(0.8)) return spoil(value, random);
  const rename = (to) => {
    delete object[key];
    object[to] = value;
  };
  random.pick([
    () => delete object[key],
    () => rename(key.replaceAll("-", "_")),
    () => rename(key.slice(0, -1)),
    () => rename(key.toUpperCase()),
    () => Object.assign(object, { [key]: random.pick([null, 7, true, "", [], { [SECRET]: SECRET }]) }),
    () => Object.assign(object, { [key]: random.pick(["<variable>", `$\{NAME:-${SECRET}}`]) }),
    () => Object.assign(object, { [random.pick([SECRET, "password", "remark", "secret-key"])]: SECRET }),
  ])();
}

const SYNTAXES = [
  (json) => json.replaceAll('"<variable>"', "$STS"),
  (json) => `// ${SECRET}\n${json.replaceAll('"<variable>"', "$STS")}`,
  (json) => `curl -u me:${SECRET} http://localhost -d '${json.replaceAll("<variable>", "'$STS'")}'`,
  (json) =>
    `body = ${json}`
      .replaceAll('"<variable>"', `os.environ.get("NAME", "${SECRET}")`)
      .replace(/\b(true|false|null)\b/g, (word) => ({ true: "True", false: "False", null: "None" })[word]),
];

function randomText(random) {
  const request = () => {
    const body = structuredClone({
      "warehouse-name": random.text(5),
      "storage-profile": random.pick(PROFILES),
      "storage-credential": random.pick(CREDENTIALS),
      "delete-profile": { type: "soft", "expiration-seconds": 60 },
      "allowed-format-versions": [1, 2],
      "default-format-version": random.pick([2, 2, 2, 3]),
    });
    if (random.chance(0.2)) delete body["storage-credential"];
    for (let left = random.int(3); left > 0; left--) spoil(body, random);
    return body;
  };
  const value = random.pick([
    request,
    request,
    () => request()["storage-profile"],
    () => ({ warehouses: [request(), request()] }),
  ])();
  return random.pick(SYNTAXES)(JSON.stringify(value ?? {}, null, 1));
}

/** Found apart from the page's own comparison, so that it checks that too. */
function verdict(text, lakekeeperVersion) {
  try {
    return check(text, { lakekeeperVersion }).profiles.map(({ result, diagnostics }) => ({
      answer: result.error ?? result["base-location"],
      status: result.status,
      codes: [
        ...new Set(diagnostics.filter(({ severity }) => severity !== "note").map(({ code }) => code)),
      ].sort(),
    }));
  } catch (thrown) {
    assert.equal(thrown.code, "InvalidInput");
    return "unreadable";
  }
}

const share = (changes) => linkMethods.share({ ...START, ...changes });

describe("a link", () => {
  test("has the same verdict and no secret, whatever was pasted", async () => {
    const answers = new Set();
    for (let seed = 0; seed < 400; seed++) {
      const random = seeded(seed);
      const profile = randomText(random);
      const release = random.pick([undefined, "0.13"]);
      const { link } = share({ profile, release });
      const opened = await fromFragment(await toFragment(link));
      const what = `seed ${seed}: ${profile}\n${opened.profile}`;
      assert.doesNotMatch(JSON.stringify(opened), /hunter2/i, what);
      const expected = verdict(profile, release);
      assert.deepEqual(verdict(opened.profile, opened.release), expected, what);
      assert.equal(linkMethods.linked(opened).profile, opened.profile, what);
      assert.deepEqual(
        verdict(linkMethods.forReload({ ...START, profile }, release).profile, release),
        expected,
        what,
      );
      answers.add(expected[0].answer);
    }
    assert.ok(answers.size > 6, [...answers].join());
  });

  test("keeps the answer to each recorded request", () => {
    const lines = readFileSync(join(ROOT, "tests/data/lakekeeper/requests.jsonl"), "utf8").trim().split("\n");
    for (const line of lines) {
      const profile = line.slice(line.indexOf('"body": ') + 8, line.indexOf(', "expect": '));
      const { link, differences } = share({ profile });
      assert.deepEqual([verdict(link.profile), differences], [verdict(profile), []], profile);
      assert.doesNotMatch(link.profile, /dummy/);
    }
  });

  test("runs each recorded scenario as its sender did, or says that it does not", () => {
    const answers = (scenario) => simulate(scenario)[0].steps.map(({ error, location }) => error ?? location);
    const scenarios = ["documented", "extras"].flatMap((name) => recorded(`lakekeeper/${name}.jsonl`));
    let same = 0;
    for (const scenario of scenarios.filter(({ steps }) => steps)) {
      const { link, differences } = share({ scenario, followsLayout: false });
      if (differences.length > 0) continue;
      assert.deepEqual(answers(link.scenario), answers(scenario), scenario.name);
      same++;
    }
    assert.ok(same > scenarios.length * 0.9, `${same} of ${scenarios.length}`);
  });

  test("of each example needs no warning", () => {
    for (const { title, state } of EXAMPLES)
      assert.deepEqual(
        linkMethods.share(reduce(START, { type: "openExample", example: state })).differences,
        [],
        title,
      );
  });

  test("names each kind of difference", () => {
    const snapshot = readFileSync(join(ROOT, "examples/audit/snapshot.json"), "utf8");
    const steps = [{ op: "create-namespace", namespace: "a", properties: { location: "s3://lake/wh/a?b" } }];
    for (const [changes, expected] of [
      [{ profile: '{"type": "s3"' }, /cannot be read/],
      [{ profile: snapshot }, /not its tables/],
      [{ profile: JSON.stringify({ ...S3, endpoint: "https://a:1#c@d" }) }, /The profile: .* here, but/],
      [{ names: "a.b\na.c/d" }, /lacks 1 line .* a\.c\/d/],
      [{ followsLayout: false, scenario: { "storage-profile": S3, steps } }, /Step 1: .* here, but/],
      [{ uri: "s3://lake/db?mirroredStore=/tmp/a", options: "{}" }, /here, but/],
      [{ options: "{" }, /The connection: cannot be read here/],
    ])
      assert.match(share(changes).differences.join("\n"), expected);
  });

  test("holds no step that was made of a line which it leaves out", () => {
    const steps = [
      { op: "create-namespace", namespace: [`${SECRET}/x`] },
      { op: "create-namespace", namespace: ["a"] },
      { op: "create-table", namespace: ["a"], name: "b" },
    ];
    const page = reduce(
      { ...START, names: `${SECRET}/x\na.b` },
      { type: "changeScenario", scenario: { "storage-profile": S3, steps } },
    );
    const { link, differences } = linkMethods.share({ ...page, names: "", position: 2 });
    assert.doesNotMatch(JSON.stringify(link), /hunter2/);
    assert.deepEqual([link.scenario.steps, link.position], [steps.slice(1), 1]);
    assert.match(differences[0], /3 steps here, but 2 steps/);
  });

  test("holds an address without its secrets", () => {
    for (const [uri, kept = uri] of [
      ["s3://lake/db"],
      ["abfss://box@acme.dfs.core.windows.net/db"],
      ["/data/me@home/db"],
      ["C:\\data\\me@home"],
      ["http://localhost:9000/db"],
      [`s3+ddb://lake/db?token=${SECRET}&ddbTableName=locks`, "s3+ddb://lake/db?ddbTableName=locks"],
      [`s3://id:a/${SECRET}@lake/db`, "s3://lake/db"],
      [`s3://id:${SECRET}?a@lake/db`, "s3://"],
      [`AccountName=a;Pass=${SECRET}`, ""],
      [`me:${SECRET}`, ""],
    ])
      assert.equal(forLink("uri", uri).text, kept);
  });

  test("of each released version opens whole", async () => {
    for (const { fragment, state } of JSON.parse(
      readFileSync(join(ROOT, "tests/data/formats/links.json"), "utf8"),
    ))
      assert.deepEqual(await fromFragment(fragment), state);
  });
});
