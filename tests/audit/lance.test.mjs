import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { audit, snapshotLance } from "lakepath";
import { fixture, fixtureNames, lakepath, readTree, tempDir } from "../support/index.mjs";

/** A deregistered table, and a folder that was never one. */
const LEFTOVERS = { "after-drops": ["/e760612b_a$unlisted/"], "listing-only": ["/notes/"] };

for (const name of fixtureNames()) {
  test(`every file of the Lance database "${name}" is accounted for`, async () => {
    const { root, expected } = fixture(name);
    const files = Object.values(readTree(root));
    const report = await audit({ catalog: await snapshotLance(root), listing: { uri: `file://${root}` } });
    assert.deepEqual(
      report.tabulars.map(({ name }) => name).sort(),
      expected.tables.map(({ id }) => id.join("/")).sort(),
    );
    assert.deepEqual(report.totals, { objects: files.length, bytes: Buffer.concat(files).length });
    assert.deepEqual(
      report.unclaimed.map(({ prefix }) => prefix.slice(root.length)),
      LEFTOVERS[name] ?? [],
    );
  });
}

test("the command finds a leftover folder in a Lance database, and writes nothing", async () => {
  const { root } = fixture("mixed");
  mkdirSync(join(root, "0badf00d_a$gone", "data"), { recursive: true });
  writeFileSync(join(root, "0badf00d_a$gone", "data", "0.lance"), "rows");
  const before = readTree(root);
  const report = (
    await lakepath(["audit", "--catalog", ".", "--listing", ".", "--json"], { cwd: root })
  ).json();
  assert.deepEqual(
    report.unclaimed.map(({ prefix, bytes }) => [prefix, bytes]),
    [[`${root}/0badf00d_a$gone/`, 4]],
  );
  assert.deepEqual(
    report.unknown.map(({ reason }) => reason),
    ["lance-catalog"],
  );
  assert.deepEqual(readTree(root), before);
  const owner = await lakepath([
    "which",
    "a11b2acf_a$b$t/data/0.lance",
    "--catalog",
    pathToFileURL(root).href,
  ]);
  assert.match(owner.stdout, /^Table a\/b\/t, data file/);
});

test("a folder that is no Lance database is refused, not called unclaimed", async () => {
  await assert.rejects(snapshotLance(tempDir({ "photos/0.jpg": "" })), /no Lance database/);
});

test("which takes a local database's file by the path that the shell completes", async () => {
  const { root, expected } = fixture("mixed");
  const [{ id, location }] = expected.tables;
  const [cwd, database] = [dirname(root), basename(root)];
  const run = await lakepath(["which", join(database, location), "--catalog", database, "--json"], { cwd });
  assert.equal(run.json().name, id.join("/"));
});

test("an audit refuses a misspelt option", async () => {
  await assert.rejects(audit({ catalog: "", listing: "", warehousebase: "s3://lake" }), /"warehousebase"/);
});
