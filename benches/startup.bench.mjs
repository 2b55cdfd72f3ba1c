// A new Node process imports the package, connects to a database on disk that LanceDB wrote, lists one
// namespace's tables from its `__manifest`, prints them and ends. The whole process is timed, Node's own
// start included; the two sides take turns, and the median of 21 rounds counts.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fixture, ROOT, tempDir } from "../tests/support/index.mjs";
import { median, report } from "./measure.mjs";

const ROUNDS = 21;
// Extra certificates are parsed at every start, which would add the same long wait to both sides.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

const { root, expected } = fixture("mixed");
const tables = expected.tables.filter(({ id }) => id.length === 2 && id[0] === "a").map(({ id }) => id[1]);
const project = tempDir();
symlinkSync(join(ROOT, "tests/node_modules"), join(project, "node_modules"));

const listing = (/** @type {string} */ name) => `
  import { connect } from "${name}";
  const db = await connect(process.argv[2]);
  console.log(JSON.stringify(await db.tableNames(["a"])));`;

const scripts = [listing("lakepath"), listing("@lancedb/lancedb")];
const times = scripts.map(() => /** @type {number[]} */ ([]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, script] of scripts.entries()) {
    const file = join(project, `${index}.mjs`);
    writeFileSync(file, script);
    const start = performance.now();
    const printed = execFileSync(process.execPath, [file, root], { encoding: "utf8", env });
    times[index].push(performance.now() - start);
    assert.deepEqual(JSON.parse(printed), tables);
  }
}

const [lakepath, lancedb] = times.map(median);
const work = "Import, connect and list in a new process";
report({ work, unit: "ms", lakepath, peer: ["@lancedb/lancedb", lancedb] });
