import assert from "node:assert/strict";
import { test } from "node:test";
import { applyFix, check, named, readScenario, Warehouse } from "lakepath";
import { stringify } from "yaml";
import { codes, hierarchy, profile } from "./profiles.mjs";

const SECRET = "wJalrXUtnFEMIK7MDENG";
const credential = {
  type: "s3",
  "credential-type": "access-key",
  "aws-access-key-id": "id",
  "aws-secret-access-key": SECRET,
};

test("templates without a UUID are accepted, with warnings and both ways out", () => {
  const report = check(hierarchy("{name}"));
  assert.equal(report.result.error, undefined);
  assert.deepEqual(codes(report, "warning"), [
    "tabular-without-uuid",
    "namespace-without-uuid",
    "table-namespace-clash",
  ]);
  assert.deepEqual(
    report.diagnostics[1].fixes.map(({ replacement }) => replacement),
    ['"{name}-{uuid}"', '"{uuid}"'],
  );
});

test("a warehouse without a prefix blocks the next, and the refusal points at both", () => {
  const whole = named("a.json", profile(null, { "key-prefix": undefined }));
  const [first, second] = check([whole, named("b.json", profile(null, { "key-prefix": "user-1" }))]).profiles;
  assert.deepEqual(codes(first), ["no-key-prefix"]);
  assert.equal(second.result.error, "CreateWarehouseStorageProfileOverlap");
  assert.deepEqual([second.diagnostics[0].file, second.diagnostics[0].related[0].file], ["b.json", "a.json"]);
});

test("overlap goes by whole folders, and one the server misses is a warning", () => {
  const beside = (changes, holder = {}) =>
    check({
      warehouses: [
        { "project-id": "p", "storage-profile": profile(null) },
        { "project-id": "p", ...holder, "storage-profile": profile(null, changes) },
      ],
    });
  assert.deepEqual(codes(beside({ "key-prefix": "wh2" })), []);
  assert.deepEqual(codes(beside({ "key-prefix": "/wh/inner/" })), ["CreateWarehouseStorageProfileOverlap"]);
  assert.deepEqual(codes(beside({ region: "EU" })), ["hidden-overlap"]);
  assert.deepEqual(codes(beside({}, { "project-id": "q" })), ["hidden-overlap"]);
  assert.deepEqual(codes(check([profile(null), profile(null)], { separately: true })), []);
});

test("one frozen field refuses the whole update, and the report has the profile that would pass", () => {
  const previous = profile(null, { "key-prefix": undefined });
  const [report] = check(profile(null, { "key-prefix": "shared", endpoint: "https://new.example.com" }), {
    previous,
  }).profiles;
  assert.equal(report.result.error, "UpdateError");
  assert.deepEqual(
    report.update.changes.map(({ field, allowed }) => [field, allowed]),
    [
      ["key-prefix", false],
      ["endpoint", true],
    ],
  );
  const retried = check(report.update["acceptable-profile"], { previous });
  assert.deepEqual(retried.result, { "base-location": "s3://lake" });
  assert.equal(retried.profiles[0]["storage-profile"].endpoint, "https://new.example.com");
});

test("an update from a flat layout to bare names warns of collisions", () => {
  assert.ok(
    codes(check(hierarchy("{name}"), { previous: profile(null) })).includes("layout-change-collision"),
  );
});

test("the credential's type takes part in the checks", () => {
  const withCredential = (type, changes) =>
    check({ "storage-profile": profile(null, changes), "storage-credential": { "credential-type": type } })
      .result.error;
  assert.equal(withCredential("cloudflare-r2"), "Invalidendpoint");
  assert.equal(
    withCredential("cloudflare-r2", { endpoint: "https://r2.example.com", "sts-enabled": true }),
    undefined,
  );
  assert.equal(withCredential("aliyun-oss", { endpoint: "https://oss.example.com" }), "Invalidsts-role-arn");
});

const body = {
  "warehouse-name": "demo",
  "project-id": null,
  "storage-profile": profile(hierarchy("{uuid}", "{name}")),
  "storage-credential": credential,
};
const json = JSON.stringify(body);
const terraformFields = {
  bucket: "lake",
  key_prefix: "wh",
  region: "eu-central-1",
  endpoint: null,
  storage_layout: hierarchy("{uuid}", "{name}"),
  credential: { access_key: { secret_access_key: SECRET } },
};
const terraform = (storage_profile) => {
  const resource = {
    type: "lakekeeper_warehouse",
    name: "this",
    values: { name: "demo", storage_profile },
    sensitive_values: { storage_profile: {} },
  };
  return JSON.stringify({
    format_version: "1.0",
    values: { root_module: { child_modules: [{ resources: [{ type: "other", values: {} }, resource] }] } },
  });
};
const FORMS = {
  "a request body": json,
  "a bare profile": JSON.stringify(body["storage-profile"]),
  "a management reply": JSON.stringify({ warehouses: [{ id: "1", name: "demo", ...body }] }),
  "Terraform's state": terraform({ s3: terraformFields, gcs: null }),
  "older Terraform state": terraform([{ type: "s3", ...terraformFields }]),
  "a curl command": `curl -X POST "$URL/management/v1/warehouse" -H "Authorization: Bearer ${SECRET}" \\\n  -d '${json}'`,
  "a Python dict": `body = ${json.replaceAll('"', "'").replace("false", "False").replace("null", "None")}`,
  YAML: stringify(body),
  "JSON with comments": `// ours\n${json.slice(0, -1)},}`,
  "UTF-16 with CRLF": Buffer.from(
    `\ufeff${JSON.stringify(body, null, 2).replaceAll("\n", "\r\n")}`,
    "utf16le",
  ),
};

for (const [form, input] of Object.entries(FORMS)) {
  test(`${form} gives the clean result, and no credential`, () => {
    const report = check(input);
    assert.equal(report.profiles.length, 1);
    assert.deepEqual(report.result, { "base-location": "s3://lake/wh" });
    assert.deepEqual(codes(report, "warning"), ["tabular-without-uuid"]);
    assert.match(report.diagnostics[0].span.excerpt[1], /^["']\{name\}["']$/);
    const warehouse = new Warehouse(input);
    assert.ok(
      !JSON.stringify([report, readScenario(input), warehouse.opening, warehouse.toScenario()]).includes(
        SECRET,
      ),
    );
  });
}

test("a scenario made from a request keeps the credential's type, and so its verdict", () => {
  const request = (type) => ({
    "storage-profile": profile(undefined, { endpoint: "https://r2.example.com", "sts-enabled": true }),
    "storage-credential": { "credential-type": type, token: SECRET },
  });
  const r2 = request("cloudflare-r2");
  for (const scenario of [readScenario(r2), new Warehouse(r2).toScenario()]) {
    assert.deepEqual(scenario["storage-credential"], { "credential-type": "cloudflare-r2" });
    assert.equal(check(scenario).result.error, undefined);
  }
  assert.ok(!JSON.stringify(readScenario(request(SECRET))).includes(SECRET));
});

test("a password in the endpoint reaches no report", () => {
  const update = profile(hierarchy("{name}"), {
    endpoint: `https://user:${SECRET}@minio.example.com`,
    "secret-access-key": SECRET,
  });
  assert.ok(!JSON.stringify([check(update), check(update, { previous: profile(null) })]).includes(SECRET));
});

test("a password in the prefix, and a tag that names a secret, reach no report", () => {
  const tags = { "api-token": SECRET, team: "sales" };
  const given = profile(null, { "key-prefix": `s3://bob:${SECRET}@lake/wh`, "sts-session-tags": tags });
  const report = check(given);
  assert.ok(!JSON.stringify(report).includes(SECRET));
  assert.equal(report.profiles[0]["storage-profile"]["sts-session-tags"].team, "sales");
});

test("fixes keep the file's syntax", () => {
  const broken = { "storage-profile": profile(hierarchy("{name}"), { "key-prefix": undefined }) };
  const json = JSON.stringify(broken);
  const forms = [
    json,
    JSON.stringify(broken, null, 2),
    stringify(broken),
    `curl -d "${json.replaceAll('"', '\\"')}" http://127.0.0.1`,
  ];
  for (let text of forms) {
    for (let round = 0; round < 3; round++) text = applyFix(text, check(text).diagnostics[0].fixes[0]);
    assert.deepEqual(codes(check(text), "warning"), [], text);
    assert.deepEqual(check(text).result, { "base-location": "s3://lake/warehouse" });
  }
});

test("a variable is an unknown value", () => {
  const [bucket, sts] = ["BUCKET:-lake", "STS"].map((name) => `\${${name}}`);
  const report = check(
    JSON.stringify(profile(null, { bucket, endpoint: sts, "sts-enabled": "STS" })).replace('"STS"', sts),
  );
  assert.match(report.result["base-location"], /^s3:\/\/\$\{BUCKET\}\/wh$/);
  assert.deepEqual(
    codes(report).filter((code) => code !== "forgiven-input"),
    ["unknown-variable"],
  );
});

test("a fragment of each storage type gets a placeholder base, but a profile that lacks one key is refused", () => {
  for (const type of ["s3", "stackit", "gcs", "adls", "onelake"]) {
    assert.deepEqual(
      codes(check({ type, "storage-layout": { type: "default" } })),
      ["partial-profile"],
      type,
    );
  }
  assert.equal(check(profile(null, { region: undefined })).result.status, 422);
});

test("a key given twice is refused, as by the server", () => {
  assert.equal(check(JSON.stringify(profile(null)).replace("{", '{"bucket":"other",')).result.status, 422);
});

test("input without a profile is an error that says so", () => {
  for (const input of ["{}", "[]", '{"hello": 1}'])
    assert.throws(() => check(input), { code: "InvalidInput", message: /no storage profile/ });
  assert.throws(() => check(undefined), { code: "InvalidInput" });
});

test("a placeholder in a shell's or a template engine's syntax gets a warning and a fix", () => {
  for (const tabular of ["{{name}}-{{uuid}}", "{name}-$".concat("{uuid}")]) {
    const { diagnostics } = check({ type: "tabular-only", tabular });
    const { fixes } = diagnostics.find(({ code }) => code === "unknown-placeholder");
    assert.equal(fixes[0].replacement, '"{name}-{uuid}"');
  }
});

test("a request's body is warned of a layout beside its profile, and of snake_case", () => {
  const warnings = (body) => codes(check({ "warehouse-name": "w", ...body }), "warning");
  assert.deepEqual(warnings({ "storage-profile": profile(null) }), []);
  assert.deepEqual(warnings({ "storage-profile": profile(null), "storage-layout": hierarchy("{uuid}") }), [
    "ignored-key",
  ]);
  assert.deepEqual(warnings({ storage_profile: profile(null) }), ["ignored-key"]);
});

test("a refusal fails a check, and a warning does only if warnings are denied", () => {
  const profile = (layout) => ({ type: "gcs", bucket: "lake", "key-prefix": "wh", "storage-layout": layout });
  const clean = profile({ type: "default" });
  const warned = profile({ type: "tabular-only", tabular: "{uuid}", typo: 1 });
  const passed = (input) => [false, true].map((denyWarnings) => check(input, { denyWarnings }).passed);
  assert.deepEqual(passed(clean), [true, true]);
  assert.deepEqual(passed(warned), [true, false]);
  assert.deepEqual(passed([clean, clean]), [false, false]);
});
