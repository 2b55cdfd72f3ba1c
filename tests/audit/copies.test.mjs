import assert from "node:assert/strict";
import { test } from "node:test";
import { baseOfCopy } from "lakepath";
import { memory } from "lakepath/adapters";
import { lakepath, tempDir, tempFile } from "../support/index.mjs";
import { oneTable } from "./copies.mjs";

const [BUCKET, FOLDER] = ["s3://warehouse/", "s3://warehouse/warehouse/"];
const { catalog, below } = oneTable(`${FOLDER}t`);
const run = (command, files, ...more) =>
  lakepath([
    command,
    "--catalog",
    tempFile("t.csv", catalog),
    "--listing",
    tempDir(files),
    "--json",
    ...more,
  ]);

test("a copy is placed by its files, at any depth", async () => {
  const deep = oneTable("s3://w/w/w/x/w/t");
  for (const base of ["s3://w/", "s3://w/w/", "s3://w/w/w/", "s3://w/w/w/x/w/", "s3://w/w/w/x/w/t/"])
    assert.equal(await baseOfCopy(deep.catalog, memory(deep.below(base))), base);
  assert.equal(await baseOfCopy(deep.catalog, memory({ "other/a": "x" })), undefined);
  assert.equal(await baseOfCopy(`name,location\ns.t,${FOLDER}t\n`, memory(below(FOLDER))), FOLDER);
});

for (const base of [BUCKET, FOLDER]) {
  test(`the commands read a copy of ${base}`, async () => {
    const searched = await run("orphans", below(base), "--older-than", "0");
    const { orphans, missing } = JSON.parse(searched.stdout);
    assert.deepEqual(
      [orphans.map(({ location }) => location), missing],
      [[`${FOLDER}t/data/stray.parquet`], []],
    );
    assert.equal(searched.stderr.includes(`taken as a copy of ${FOLDER}`), base === FOLDER);
    const { summary, totals } = JSON.parse((await run("audit", below(base))).stdout);
    assert.equal(summary.live.objects, totals.objects);
  });
}

test("a copy that fits two places is refused until the base is given", async () => {
  const both = { ...below(BUCKET), ...below(FOLDER) };
  const { status, stdout, stderr } = await run("orphans", both, "--older-than", "0");
  assert.equal(status, 2);
  assert.match(stdout + stderr, /could be a copy of s3:\/\/warehouse\/ or of s3:\/\/warehouse\/warehouse\//);
  const given = await run("orphans", both, "--older-than", "0", "--base", BUCKET);
  assert.equal(JSON.parse(given.stdout).orphans.length, 1);
});
