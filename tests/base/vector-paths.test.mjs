// The module searches text in blocks of 16 and 64 bytes, with code that the native tests never run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, simulate } from "lakepath";
import { hierarchy, profile } from "../lakekeeper/profiles.mjs";
import { seeded } from "../support/index.mjs";

test("rows of every length, quoted or not, give the sums that they were made from", async () => {
  const random = seeded(11);
  const names = Array.from({ length: 40 }, (_, index) => random.text(index + 1));
  const expected = Object.fromEntries(names.map((name) => [name, { objects: 0, bytes: 0, newest: "" }]));
  const rows = Array.from({ length: 5000 }, () => {
    const [name, size] = [random.pick(names), random.int(10 ** random.int(13))];
    const time = new Date(random.int(4e9) * 1000 + random.int(1000)).toISOString();
    const { objects, bytes, newest } = expected[name];
    expected[name] = { objects: objects + 1, bytes: bytes + size, newest: [time, newest].sort()[1] };
    const key = `wh/${name}/x${random.text(random.int(150), random.chance(0.2) ? 'ab,"' : "abé")}`;
    const quoted = (cell) => `"${String(cell).replaceAll('"', '""')}"`;
    return [quoted(key), random.chance(0.9) ? quoted(size) : size, quoted(time)].join(",");
  });
  const { tabulars, listing } = await audit({
    catalog: ["name,location", ...names.map((name) => `${name},s3://lake/wh/${name}`)].join("\n"),
    listing: ["key,size,modified", ...rows].join("\n"),
  });
  assert.equal(listing["unreadable-lines"], 0);
  const sums = tabulars.map(({ name, objects, bytes, newest }) => [name, { objects, bytes, newest }]);
  assert.deepEqual(Object.fromEntries(sums), expected);
});

test("a long list of steps reads alike however it is spaced and escaped", () => {
  const random = seeded(12);
  const names = Array.from({ length: 20_000 }, (_, index) => {
    const alphabet = random.chance(0.1) ? 'a"\\\t]}' : "ab é订";
    return `${random.text(random.int(40), alphabet)}-${index}`;
  });
  const steps = names.map((name) => ({ op: "create-table", namespace: ["n"], name, note: [1.5, null, {}] }));
  const layout = { ...hierarchy("{name}"), tabular: "{name}-{uuid}" };
  const scenario = {
    "storage-profile": profile(layout),
    steps: [{ op: "create-namespace", namespace: "n" }, ...steps],
  };
  for (const indent of [0, 1, "\t"]) {
    const [{ steps: results }] = simulate(JSON.stringify(scenario, null, indent));
    const folders = results.slice(1).map(({ location }) => location.split("/").at(-1).slice(0, -37));
    assert.deepEqual(folders.map(decodeURIComponent), names);
  }
});
