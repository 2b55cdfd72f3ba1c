import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { check, explain, preflight, previewPaths, Warehouse, withoutSecrets } from "lakepath";
import { lakepath, recorded, tempFile } from "../support/index.mjs";

const S3 = { type: "s3", bucket: "lake", "key-prefix": "wh", region: "eu-west-1", "sts-enabled": false };
const ADLS = { type: "adls", filesystem: "lake", "account-name": "acme", "key-prefix": "wh" };
const GCS = { type: "gcs", bucket: "lake", "key-prefix": "wh" };
const KEYS = {
  type: "s3",
  "credential-type": "access-key",
  "access-key-id": "a",
  "secret-access-key": "hush",
};

const body = (more) => ({ "warehouse-name": "w", "storage-profile": S3, ...more });
const report = (input) => [check(input)].flat()[0];
const verdict = (input) => report(input).result.error ?? "accepted";
const codes = (input) => report(input).diagnostics.map(({ code }) => code);

describe("a create-warehouse request", () => {
  test("gets the recorded server's answer", () => {
    const requests = readFileSync("tests/data/lakekeeper/requests.jsonl", "utf8").trim().split("\n");
    assert.ok(requests.length > 70);
    for (const line of requests) {
      const { name, expect, "stored-delete-profile": stored } = JSON.parse(line);
      // Cut from the text, since JavaScript would turn 86400.0 into a whole number.
      const text = line.slice(line.indexOf('"body": ') + 8, line.indexOf(', "expect": '));
      const { result, diagnostics } = report(text);
      for (const [key, value] of Object.entries(expect)) assert.equal(result[key], value, name);
      for (const { code } of diagnostics) assert.ok(explain(code), code);
      assert.doesNotMatch(JSON.stringify(diagnostics), /dummysecret/, name);
      if (!stored) continue;
      const warehouse = new Warehouse(text);
      warehouse.createNamespace("a");
      warehouse.createTable("a", "t");
      warehouse.dropTable("a", "t");
      assert.equal(warehouse.contents().tabulars.length, stored.type === "soft" ? 1 : 0, name);
    }
  });

  test("keeps its verdict once its secrets are left out", () => {
    for (const { name, body } of recorded("lakekeeper/requests.jsonl").filter(({ expect }) => !expect.error))
      assert.equal(verdict(withoutSecrets(JSON.stringify(body))), "accepted", name);
  });

  test("needs the keys of its Azure or Google credential", () => {
    const az = (type, more) => ({ type: "az", "credential-type": type, ...more });
    const gcs = (type, more) => ({ type: "gcs", "credential-type": type, ...more });
    const client = { "client-id": "a", "tenant-id": "b", "client-secret": "c" };
    for (const [profile, credential, expected] of [
      [ADLS, az("client-credentials", client), "accepted"],
      [ADLS, az("client-credentials", { ...client, "tenant-id": undefined }), "UnprocessableEntity"],
      [ADLS, az("azure-system-identity"), "accepted"],
      [ADLS, { ...az("shared-access-key", { key: "k" }), type: "adls" }, "UnprocessableEntity"],
      [ADLS, KEYS, "UnexpectedStorageProfileType"],
      [GCS, gcs("gcp-system-identity"), "accepted"],
      [GCS, gcs("service-account-key", { key: "{}" }), "UnprocessableEntity"],
      [GCS, gcs("service-account-key", { key: { type: "service_account" } }), "UnprocessableEntity"],
    ]) {
      const request = body({ "storage-profile": profile, "storage-credential": credential });
      assert.equal(verdict(request), expected, JSON.stringify(credential));
    }
  });

  test("without a name is only noted, and without a profile is refused", () => {
    const update = { "storage-profile": S3, "storage-credential": KEYS };
    assert.deepEqual([verdict(update), codes(update)], ["accepted", ["nameless-request"]]);
    assert.equal(verdict({ ...update, "storage-credential": { type: "s3" } }), "UnprocessableEntity");
    assert.equal(verdict({ "warehouse-name": "w", storageProfile: S3 }), "UnprocessableEntity");
  });

  test("is warned of a misspelt key at any level", () => {
    for (const [more, meant] of [
      [{ delete_profile: { type: "soft", "expiration-seconds": 60 } }, "delete-profile"],
      [{ projectId: "p" }, "project-id"],
      [{ "storage-credential": { ...KEYS, external_id: "x" } }, "external-id"],
      [{ "delete-profile": { type: "soft", expirationSeconds: 60 } }, "expiration-seconds"],
    ]) {
      const warning = report(body(more)).diagnostics.find(({ code }) => code === "ignored-key");
      assert.equal(warning?.fixes[0].replacement, `"${meant}"`);
    }
  });

  test("gets no verdict on a templated value", () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's variable
    for (const value of ["{{ x }}", "{{.Values.x}}", "${X}", "$SOME_X", "$(cat x)", "<%= x %>", "{% x %}"]) {
      for (const more of [
        { "project-id": value },
        { "delete-profile": { type: value } },
        { "delete-profile": { type: "soft", "expiration-seconds": value } },
        { "allowed-format-versions": [value], "default-format-version": 3 },
        { "storage-profile": { ...S3, bucket: value } },
        { "storage-profile": { ...S3, "storage-layout": { type: value } } },
      ])
        assert.deepEqual([verdict(body(more)), codes(body(more))], ["accepted", ["unknown-variable"]], value);
      assert.equal(
        verdict(body({ "storage-credential": { type: "s3", "credential-type": value } })),
        "accepted",
      );
      assert.throws(() => check(body({ "storage-profile": { ...S3, type: value } })), /computed/);
    }
  });
});

test("curl's passwords are hidden however the option is written", () => {
  for (const option of [
    "-su a:",
    "-sSfu 'a:",
    "-sua:",
    "--cert c.pem:",
    "--cert=c.pem:",
    "-E c.pem:",
    "-kE c:",
  ]) {
    const command = `curl ${option}hush${option.includes("'") ? "'" : ""} -d '${JSON.stringify(body())}'`;
    assert.doesNotMatch(withoutSecrets(command), /hush/, option);
    assert.equal(verdict(withoutSecrets(command)), "accepted");
  }
});

test("a list of names reads the same as a spreadsheet saves it", () => {
  const profile = {
    ...S3,
    "storage-layout": { type: "full-hierarchy", namespace: "{name}", tabular: "{name}" },
  };
  for (const names of ["a\tt\nb\tu\n\n", "a\tt\rb\tu\r", '"a"\t"t"\r\n\t\r\n"b"\tu'])
    assert.equal(previewPaths(profile, names), "s3://lake/wh/a/t\ns3://lake/wh/b/u\n");
  assert.throws(() => previewPaths(profile, 'a\tt\n"b\tu\n'), /line 2 has a quote/);
});

describe("preflight", () => {
  test("refuses write paths", () => {
    const tables = "name,location,write.data.path\na.t,s3://lake/wh/t,s3://lake/wh/d\na.u,s3://lake/wh/u,\n";
    const results = preflight(S3, tables).map(({ result }) => result.error);
    assert.deepEqual(results, ["FailedToSetProperties", undefined]);
  });

  test("says on a rerun what is already registered", async () => {
    const { namespace, name, location } = JSON.parse(
      readFileSync("examples/audit/snapshot.json"),
    ).tabulars.find(({ state }) => state === "live");
    const run = (at) =>
      lakepath([
        "preflight",
        "examples/audit/snapshot.json",
        tempFile("tables.csv", `name,location\n${[...namespace, name].join(".")},${at}\n`),
      ]);
    const [same, moved] = [await run(location), await run("s3://lake/wh/elsewhere")];
    assert.deepEqual([same.status, moved.status], [0, 1]);
    assert.match(same.stdout, /already registered/);
    assert.doesNotMatch(moved.stdout, /already registered/);
  });
});
