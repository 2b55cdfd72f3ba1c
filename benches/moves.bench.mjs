// Method: `planMove` from a snapshot's bytes, for a tree of 100 tables a namespace that holds the whole warehouse.
// Under {name} folders every table is renamed; under the default layout every namespace is parked.
import assert from "node:assert/strict";
import { planMove } from "lakepath";
import { seeded } from "../tests/support/index.mjs";
import { report, timeInTurns } from "./measure.mjs";

const LAYOUTS = {
  recreate: { type: "full-hierarchy", namespace: "{name}", tabular: "{name}-{uuid}" },
  move: { type: "default" },
};

/**
 * @param {string} strategy
 * @param {object} layout
 * @param {number} tables
 */
function prepare(strategy, layout, tables) {
  const { uuid } = seeded(1);
  const paths = [["sales"], ...Array.from({ length: tables / 100 }, (_, n) => ["sales", `team_${n}`])];
  const folder = (/** @type {string[]} */ path) => `s3://lake/wh/${path.join("/")}`;
  const profile = {
    type: "s3",
    bucket: "lake",
    "key-prefix": "wh",
    region: "eu-central-1",
    "sts-enabled": false,
  };
  const snapshot = {
    "lakepath-snapshot": 1,
    warehouse: { name: "demo", id: uuid() },
    "storage-profile": { ...profile, "storage-layout": layout },
    namespaces: paths.map((path) => ({
      path,
      uuid: uuid(),
      location: folder(path),
      properties: {},
      tags: [],
      grants: [],
    })),
    tabulars: Array.from({ length: tables }, (_, n) => {
      const [namespace, id] = [paths[1 + (n % (tables / 100))] ?? [], uuid()];
      const location = `${folder(namespace)}/t${n}-${id}`;
      return { kind: "table", namespace, name: `t${n}`, uuid: id, location, state: "live" };
    }),
  };
  const bytes = Buffer.from(JSON.stringify(snapshot));
  return () => {
    const plan = planMove(bytes, "sales", "revenue");
    assert.equal(plan.error ?? plan.strategy, strategy);
  };
}

for (const [strategy, layout] of Object.entries(LAYOUTS)) {
  const works = [100_000, 10_000].map((tables) => prepare(strategy, layout, tables));
  const [lakepath, tenth] = await timeInTurns(works, { runs: 5, warmup: 1 });
  const work = `Plan a move of 100,000 tables, by ${strategy}`;
  report({ work, unit: "ms", lakepath, peer: ["a tenth", tenth], target: { atMostTimes: 13 } });
}
