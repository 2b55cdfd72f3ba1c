// One small use of both halves of the package, for every way of installing and loading it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { recorded, succeed } from "../support/index.mjs";

const scenario = recorded("lakekeeper/documented.jsonl").find(({ steps }) =>
  steps?.some(({ expect }) => expect.location),
);

/** Source text that defines `probe()`, given the package as `lakepath`. */
export const PROBE = `
  async function probe() {
    const db = await lakepath.connect("memory://probe", { manifestEnabled: true });
    await db.createNamespace(["prod"]);
    await db.createTable("items", [{ id: 1 }], ["prod"]);
    const { result } = lakepath.check(${JSON.stringify(scenario["storage-profile"])});
    return JSON.stringify({ base: result["base-location"], tables: await db.tableNames(["prod"]) });
  }`;

export const PROBE_RESULT = { base: scenario.expect["base-location"], tables: ["items"] };

/** The same for `lakepath/layout`. */
export const LAYOUT_PROBE = `
  async function probe() {
    await lakepath.init();
    const warehouse = new lakepath.Warehouse(${JSON.stringify(scenario["storage-profile"])});
    return JSON.stringify({ base: warehouse.contents()["base-location"] });
  }`;

export const LAYOUT_RESULT = { base: PROBE_RESULT.base };

/** Checks the command and the API of the package that is installed in the project `cwd`. */
export async function assertWorks(cwd) {
  const input = JSON.stringify(scenario);
  const simulated = await succeed(join(cwd, "node_modules/.bin/lakepath"), ["simulate", "-", "--json"], {
    cwd,
    input,
  });
  const locations = (results) => results.map(({ location }) => location);
  assert.deepEqual(locations(simulated.json().steps), locations(scenario.steps.map(({ expect }) => expect)));

  const script = `import * as lakepath from "lakepath"; ${PROBE} console.log(await probe());`;
  assert.deepEqual(
    (await succeed(process.execPath, ["--input-type=module"], { cwd, input: script })).json(),
    PROBE_RESULT,
  );
}
