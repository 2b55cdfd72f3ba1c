// Real LanceDB writes random tables and histories, and lakepath reads the same rows from every version.
// SEEDS=200 runs more of them, and FIRST_SEED=17 starts at another.

import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { connect } from "lakepath";
import {
  DATA,
  fixture,
  fixtureNames,
  LANCEDBS,
  needs,
  ROOT,
  seeded,
  startPython,
  tempDir,
} from "../../support/index.mjs";

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 0);
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, index) => FIRST_SEED + index);

/** Rows in a batch, on both sides of where Lance starts a dictionary, a packed group or a chunk. */
const KINDS = {
  tables: { sizes: [1, 99, 100, 1024, 1025, 4097, 9000], changes: 0 },
  histories: { sizes: [1, 5, 130, 1100], changes: 7 },
};

/** The whole table, some of its fields, and windows of rows. */
function randomReads(random, { paths, rows }) {
  const select = () => [...new Set([random.pick(paths), random.pick(paths), random.pick(paths)])];
  const window = () => ({ offset: random.int(rows + 2), limit: 1 + random.int(random.pick([3, rows])) });
  return [
    {},
    { select: select() },
    window(),
    { select: select(), ...window() },
    { offset: random.int(rows) },
  ];
}

async function startLancedb(release) {
  const { ask, stop } = await startPython(release, [
    "-B",
    join(ROOT, "tests/lance/interop/random_tables.py"),
  ]);
  const call = async (question) => {
    const { value, error } = await ask(question);
    if (error) throw new Error(`${JSON.stringify(question)}\n${error}`);
    return value;
  };
  return { call, stop };
}

describe("reading what LanceDB wrote", await needs(...LANCEDBS), () => {
  let peers;
  before(async () => {
    peers = await Promise.all(LANCEDBS.map(startLancedb));
  });
  after(() => Promise.all(peers.map((peer) => peer.stop())));

  /** The newest release judges all tables, since Lance 4 misreads some nested nulls in its own files. */
  const judge = (question) => peers[0].call(question);

  /** Compares every version of a table, and gives the number of rows in them. */
  async function compare(table, location, random, name) {
    const streams = tempDir();
    let compared = 0;
    for (const found of await judge({ do: "versions", location })) {
      const place = `${name}, version ${found.version}`;
      await table.checkout(found.tag ?? found.version);
      assert.equal(await table.countRows(), found.rows, place);
      const reads = [];
      for (const read of randomReads(random, found)) {
        let query = table.query();
        for (const [method, value] of Object.entries(read)) query = query[method](value);
        const stream = join(streams, `${reads.length}.arrow`);
        const failed = (error) => assert.fail(`${place}, ${JSON.stringify(read)}: ${error.message}`);
        writeFileSync(stream, await query.toIPC().catch(failed));
        reads.push({ ...read, stream });
      }
      const differences = await judge({ do: "judge", location, version: found.version, reads });
      assert.ok(differences.length === 0, [place, ...differences].join("\n"));
      compared += found.rows;
    }
    rmSync(streams, { recursive: true });
    return compared;
  }

  async function compareFolder(root, random, name) {
    const db = await connect(root);
    let compared = 0;
    for (const folder of readdirSync(root).filter((folder) => folder.endsWith(".lance"))) {
      const table = await db.openTable(folder.replace(/\.lance$/, ""));
      compared += await compare(table, join(root, folder), random, `${name}, ${folder}`);
    }
    return compared;
  }

  for (const [index, release] of LANCEDBS.entries()) {
    for (const [kind, shape] of Object.entries(KINDS)) {
      for (const format of ["2.0", "2.1", "2.2"]) {
        test(`random ${kind} in format ${format}, by ${release}`, async () => {
          const failures = [];
          let compared = 0;
          for (const seed of SEEDS) {
            const root = tempDir();
            const steps = await peers[index].call({ do: "write", root, seed, format, ...shape });
            try {
              compared += await compareFolder(root, seeded(seed), `seed ${seed} (${steps.join(", ")})`);
            } catch (error) {
              failures.push(error.message);
            }
            rmSync(root, { recursive: true });
          }
          assert.ok(failures.length === 0, failures.join("\n\n"));
          assert.ok(compared > 0, "LanceDB wrote no row");
        });
      }
    }
  }

  test("the recorded databases", async () => {
    let compared = 0;
    for (const name of fixtureNames()) {
      const { root, expected } = fixture(name);
      const db = await connect(root);
      const isWritten = ({ location }) => existsSync(join(root, location, "_versions"));
      for (const { id, location } of expected.tables.filter(isWritten)) {
        const table = await db.openTable(id.at(-1), id.slice(0, -1));
        compared += await compare(table, join(root, location), seeded(0), `${name}, ${location}`);
      }
    }
    assert.ok(compared > 0);
  });

  test("tables from before format 2.0 are refused by name", async () => {
    const db = await connect(join(DATA, "lance/early"));
    for (const name of ["readings", "visits"]) {
      const table = await db.openTable(name);
      await assert.rejects(table.query().toArray(), {
        code: "Unsupported",
        message: /2\.0, 2\.1 and 2\.2/,
      });
    }
  });
});
