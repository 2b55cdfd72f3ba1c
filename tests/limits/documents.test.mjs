// Profiles, scenarios and names: docs/base/input.md and docs/lakekeeper/layouts.md.
import assert from "node:assert/strict";
import { check, named, preview, simulate, Warehouse } from "lakepath";
import { boundaries, capped, MIB, refusals, times } from "./capped.mjs";

const PROFILE = { type: "gcs", bucket: "lake", "key-prefix": "wh" };
const BY_NAME = { type: "full-hierarchy", namespace: "{name}", tabular: "{name}" };
const JSON_HEAD = `{"storage-profile": ${JSON.stringify(PROFILE)}`;
const YAML_HEAD = `storage-profile: ${JSON.stringify(PROFILE)}\n`;

const read = (content) => check(named("input", content));
const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);
const list = (count, item) => `[${Array(count).fill(item).join(",")}]`;
const scenario = (steps, layout) => ({ "storage-profile": { ...PROFILE, "storage-layout": layout }, steps });
const createNamespace = (namespace) => ({ op: "create-namespace", namespace });

/** Thirty anchors, each of which `refer`s to the one before. */
const chain = (first, refer) =>
  `${YAML_HEAD}a0: &a0 ${first}\n${times(30, (n) => `a${n + 1}: &a${n + 1} ${refer(`*a${n}`)}\n`).join("")}`;

function underQuotes(layers) {
  let command = `curl -d '${JSON_HEAD}}'`;
  for (let layer = 1; layer < layers; layer++) command = `sh -c "${command.replace(/["\\]/g, "\\$&")}"`;
  return command;
}

const TOO_DEEP = /^InvalidInput: input: line \d+, column \d+: .*128 levels/;
const ALIASES = /^InvalidInput: input: line \d+, column \d+: YAML's aliases expand to more than 64 MiB/;

boundaries([
  ["levels of JSON", 128, (levels) => read(`${JSON_HEAD}, "x": ${nested(levels - 1)}}`), TOO_DEEP],
  ["levels of YAML", 128, (levels) => read(`${YAML_HEAD}x: ${nested(levels - 1)}`), TOO_DEEP],
  [
    "layers of quoting",
    6,
    (layers) => read(underQuotes(layers)),
    /input: line 1, column \d+: .*more than 6 layers/,
  ],
  ["bytes of a script", 8 * MIB, (size) => read(`${underQuotes(1)}\n#`.padEnd(size, "x")), /input.*8 MiB/],
  [
    "profiles in one check",
    10_000,
    (count) =>
      check(
        times(count, (n) => ({ ...PROFILE, bucket: `lake${n}` })),
        { separately: true },
      ),
    /^InvalidInput: .*more than 10000 profiles/,
  ],
]);

refusals([
  ["a file over 512 MiB without copying it", () => read(new Uint8Array(512 * MIB + 1)), /limit of 512 MiB/],
  ["a million open brackets", () => read("[".repeat(MIB)), TOO_DEEP],
  ["a million levels of a YAML list", () => read(`${"- ".repeat(MIB)}x`), TOO_DEEP],
  ["a million levels in a command", () => read(`curl -d '${JSON_HEAD}, "x": ${"[".repeat(MIB)}'`), TOO_DEEP],
  ["a bomb of YAML aliases", () => read(chain("x", (alias) => list(9, alias))), ALIASES],
  [
    "a bomb of YAML merges",
    () => read(chain("{k: x}", (alias) => `{a: {<<: ${alias}}, b: {<<: ${alias}}}`)),
    ALIASES,
    { module: 128 },
  ],
  [
    "many aliases of one long text",
    () => read(`${YAML_HEAD}a: &a ${"x".repeat(MIB)}\nb: ${list(10_000, "*a")}`),
    ALIASES,
    { module: 128 },
  ],
  [
    "an alias bomb that is spread over many documents",
    () => read(`---\n${YAML_HEAD}a: &a ${list(1000, "x")}\nb: ${list(500, "*a")}\n`.repeat(100)),
    ALIASES,
  ],
  [
    "more than 10 million values",
    () => read(`${JSON_HEAD}, "x": {${`"k": ${list(100, 0)},`.repeat(100_000)} "k": 0}}`),
    /^InvalidInput: input: line 1, column \d+: .*10 million/,
    { module: 512 },
  ],
]);

capped("a JSON array of more than 10 million values is not held in memory", () => {
  assert.equal(read(`${JSON_HEAD}, "x": [${"0,".repeat(10_000_000)}0]}`).result.error, undefined);
});

capped("a template may have 64 KiB", () => {
  const result = (size) => check({ type: "tabular-only", tabular: "{uuid}".padEnd(size, "x") }).result;
  assert.match(result(65_537).message, /tabular template is over lakepath's limit of 64 KiB/);
  assert.match(result(65_536).message, /longer than 4096 bytes/);
});

capped("a location may have 4,096 bytes, and rendering stops long before 10 GB", () => {
  const place = (tabular, name) =>
    preview({ ...PROFILE, "storage-layout": { ...BY_NAME, tabular } }, "a", name);
  const room = 4096 - "gs://lake/wh/a/".length;
  assert.equal(place("{name}", "x".repeat(room)).location.length, 4096);
  assert.match(place("{name}", "x".repeat(room + 1)).message, /longer than 4096 bytes/);
  assert.match(place("{name}".repeat(10_000), "x".repeat(MIB)).message, /longer than 4096 bytes/);
});

capped("a namespace may have five levels", () => {
  const warehouse = new Warehouse(PROFILE);
  const errors = [1, 2, 3, 4, 5, 6, 100_000].map((n) => warehouse.createNamespace(Array(n).fill("a")).error);
  assert.deepEqual(errors, [...Array(5), "NamespaceDepthExceeded", "NamespaceDepthExceeded"]);
});

capped("a scenario may create 1,000 further warehouses", () => {
  const create = (n) => ({
    op: "create-warehouse",
    "warehouse-name": `w${n}`,
    "storage-profile": { ...PROFILE, bucket: `lake${n}` },
  });
  const [{ steps }] = simulate(scenario(times(1001, create)));
  assert.equal(steps[999].error, undefined);
  assert.match(steps[1000].message, /at most 1000 further warehouses/);
});

capped("20,000 refused steps all get a result, and 200 a diagnostic", () => {
  const [{ steps, diagnostics }] = simulate(scenario(times(20_000, () => createNamespace("no.parent"))));
  assert.equal(steps.filter(({ error }) => error).length, 20_000);
  assert.equal(diagnostics.filter(({ severity }) => severity === "error").length, 200);
});

capped("a plan is spelled out for any number of namespaces", () => {
  const plan = (count) => {
    const warehouse = new Warehouse(PROFILE);
    warehouse.applyAll(["a", ...times(count - 1, (n) => `a.n${n}`)].map(createNamespace));
    return warehouse.moveNamespace("a", "b").plan;
  };
  assert(plan(5000).length >= 5000);
});
