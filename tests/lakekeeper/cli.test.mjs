import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { rulesPage } from "../../scripts/rules-page.mjs";
import { lakepath, ROOT, tempDir } from "../support/index.mjs";
import { hierarchy, profile } from "./profiles.mjs";

const cwd = tempDir({
  "sound.json": JSON.stringify(profile(hierarchy("{name}-{uuid}")), null, 2),
  "names.json": JSON.stringify(profile(hierarchy("{name}")), null, 2),
  "refused.json": JSON.stringify(profile(null, { bucket: "Lake" })),
  "broken.json": '{\n  "type": "s3",\n  "secret-access-key": "hunter2" "bucket"\n}',
});
const run = (line, input) => lakepath(line.split(" "), { cwd, input });
const scenario = (...steps) => JSON.stringify({ "storage-profile": profile(hierarchy("{name}")), steps });

const STATUSES = {
  "check sound.json --deny-warnings": 0,
  "check names.json": 0,
  "check names.json --deny-warnings": 1,
  "check refused.json": 1,
  "check sound.json names.json": 1,
  "check names.json --previous sound.json": 0,
  "check broken.json": 2,
  "check missing.json": 2,
  "check sound.json --nonsense": 2,
  check: 2,
  nonsense: 2,
  "preview sound.json a.b t": 0,
  "preview sound.json system": 1,
  "preview sound.json": 2,
  "move sound.json a b": 1,
  "compare sound.json names.json": 0,
  "compare refused.json names.json": 1,
  "simulate sound.json --built-in dbt-run-twice": 0,
  "simulate names.json --built-in dbt-run-twice": 1,
  "explain no-key-prefix": 0,
  "explain nonsense": 2,
};

for (const [line, status] of Object.entries(STATUSES)) {
  test(`"${line}" exits with ${status}, as text and as JSON`, async () => {
    const [text, json] = await Promise.all([run(line), run(`${line} --json`)]);
    assert.deepEqual([text.status, json.status], [status, status], text.stderr);
    assert.ok(!(text.stdout + text.stderr).includes("\x1b"));
    assert.ok(json.lines().length > 0);
  });
}

test("a failed expectation exits with 1 and shows both answers", async () => {
  const { status, stdout } = await run(
    "simulate -",
    scenario({ op: "create-namespace", namespace: "a", expect: { location: "s3://lake/wh" } }),
  );
  assert.equal(status, 1);
  assert.match(stdout, /expected s3:\/\/lake\/wh, but Lakekeeper answers s3:\/\/lake\/wh\/a/);
});

test("an excerpt is underlined", async () => {
  const lines = (await run("check names.json")).stdout.split("\n");
  const excerpt = lines.findIndex((line) => line.includes('"tabular": "{name}"'));
  assert.equal(lines[excerpt + 1].indexOf("^^^^^^^^"), lines[excerpt].indexOf('"{name}"'));
});

test("malformed input is shown by line and column, without its secrets", async () => {
  const { stderr } = await run("check broken.json");
  assert.match(stderr, /broken\.json:3:34/);
  assert.ok(!stderr.includes("hunter2"));
});

test("a simulation ends with the folder tree, and names cannot steer the terminal", async () => {
  const steps = [
    { op: "create-namespace", namespace: "a" },
    { op: "create-table", namespace: "a", name: "\x1b[2J\u202e" },
  ];
  const { stdout } = await run("simulate -", scenario(...steps, steps[1]));
  assert.match(stdout, /└── a\/ {2}← namespace a\n {4}└── %1B%5B2J%E2%80%AE\//);
  assert.ok(!stdout.includes("\x1b") && !stdout.includes("\u202e"));
});

test("a witness can be piped into simulate", async () => {
  const witness = await run("check names.json --witness tabular-without-uuid");
  assert.equal(
    (await run("simulate - --json", witness.stdout)).json().steps.at(-1).error,
    "LocationAlreadyTaken",
  );
});

test("the command that shows a witness can be pasted into a shell", async () => {
  const text = readFileSync(join(cwd, "names.json"), "utf8");
  assert.match((await run("check -", text)).stdout, /see it: lakepath check - --witness/);
  const spaced = await lakepath(["check", "jo's lake.json"], { cwd: tempDir({ "jo's lake.json": text }) });
  assert.ok(spaced.stdout.includes("see it: lakepath check 'jo'\\''s lake.json' --witness"));
});

test("GitHub annotations are one escaped line each", async () => {
  const { stdout } = await run(
    "check - --format github",
    JSON.stringify(profile(null, { "x\n::error::%": 1 })),
  );
  assert.match(
    stdout,
    /^::warning file=<stdin>,line=1,endLine=1,col=\d+,endColumn=\d+,title=ignored-key::[^\n]*%25[^\n]*\n$/,
  );
});

test("every command has help with examples", async () => {
  const overview = (await run("--help")).stdout;
  const names = [...overview.matchAll(/^ {2}([a-z]+(?: [a-z-]+)?) {2,}[A-Z]/gm)].map(([, name]) => name);
  assert.ok(names.length > 15);
  for (const name of names)
    assert.match((await run(`${name} --help`)).stdout, new RegExp(`Examples\\n.*lakepath ${name}`), name);
});

test("the rules page is what the lints say", () => {
  assert.equal(
    readFileSync(join(ROOT, "docs/lakekeeper/rules.md"), "utf8"),
    rulesPage(),
    "run: node scripts/rules-page.mjs",
  );
});

test("--warehouse picks from a management reply for compare and for a list of names", async () => {
  const warehouse = (name) => ({
    name,
    "storage-profile": profile(hierarchy("{name}"), { "key-prefix": name }),
  });
  const many = join(
    tempDir({ "many.json": JSON.stringify({ warehouses: ["a", "b"].map(warehouse) }) }),
    "many.json",
  );
  const listed = await lakepath(["preview", many, "--names", "-", "--warehouse", "b"], { input: "s\tt\n" });
  assert.equal(listed.stdout, "s3://lake/b/s/t\n");
  const compared = await lakepath(["compare", many, "sound.json", "--warehouse", "b"], { cwd });
  assert.match(compared.stdout, /A {2}s3:\/\/lake\/b\/sales\/orders\n/);
});

test("a gzipped file is read, and a cut one is refused", async () => {
  const packed = gzipSync(readFileSync(join(cwd, "sound.json")));
  assert.match((await run("check -", packed)).stdout, /^accepted/m);
  assert.match(
    (await run("check -", packed.subarray(0, 40))).stderr,
    /<stdin> is a .* gzip file \(unexpected end/,
  );
});

test("slips on the command line are named, without a password or an excerpt of no file", async () => {
  const complaint = async (line) => (await run(line, scenario())).stderr;
  assert.match(await complaint("--json check -"), /--json goes after the command/);
  assert.equal(await complaint("compare - -"), "error: only one input can be standard input\n");
  assert.match(await complaint("check https://me:hunter2@example.com/"), /^error: this takes a file[^@]*$/);
  assert.equal(await complaint("preview - a t --uuid 7"), 'error: "uuid" must be a UUID, not "7"\n');
});

test("a misspelt key of a scenario does not pass in silence", async () => {
  const { steps, ...settings } = JSON.parse(scenario({ op: "create-namespace", namespace: "a" }));
  const misnamed = await run("simulate -", JSON.stringify({ ...settings, step: steps }));
  assert.match(misnamed.stderr, /steps go under "steps", not "step"/);
  const stray = await run("simulate -", JSON.stringify({ ...settings, lakekeeper_version: "0.12", steps }));
  assert.match(stray.stdout, /warning\[unknown-step-key\]: a scenario has no setting "lakekeeper_version"/);
});

test("preflight refuses a list without tables, and names the file of a bad row", async () => {
  const complaint = async (csv) => (await run("preflight sound.json -", csv)).stderr;
  assert.match(await complaint("name,location\n"), /<stdin>: the CSV has a header but no tables/);
  assert.match(await complaint("name,location\na.t,\n"), /<stdin>: line 2 has no location/);
});
