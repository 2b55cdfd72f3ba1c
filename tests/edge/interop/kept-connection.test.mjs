import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { startWorker } from "../../support/index.mjs";

const entry = fileURLToPath(new URL("kept-connection-worker.mjs", import.meta.url));

async function started(t) {
  const worker = await startWorker({ entry });
  t.after(worker.stop);
  const step = async (name) => {
    const response = await fetch(`${worker.url}/${name}`);
    assert.equal(response.status, 200, await response.clone().text());
    return response.json();
  };
  await step("start");
  return step;
}

describe("in workerd, a kept connection goes on after a request ended", {
  concurrency: true,
  timeout: 120_000,
}, () => {
  test("over a bad row among its adds", async (t) => {
    const step = await started(t);
    assert.match(await step("badRow"), /InvalidInput|Schema/);
    const [first, second] = await step("add");
    assert.equal(second, first + 1);
  });

  test("with one add under way and one waiting", async (t) => {
    const step = await started(t);
    await step("leaveAdding");
    // They wait together for the lost turn, so they share commits.
    const versions = (await Promise.all([step("add"), step("add")])).flat();
    assert.deepEqual([versions.length, Math.min(...versions)], [4, 2]);
    assert.equal((await step("add"))[0], Math.max(...versions) + 1);
  });

  test("in a commit of the catalog", async (t) => {
    const step = await started(t);
    await step("leaveCommitting");
    assert.deepEqual(await step("create"), ["later"]);
  });

  test("while it loaded the catalog", async (t) => {
    const step = await started(t);
    await step("leaveLoading");
    assert.deepEqual(await step("create"), ["later", "other"]);
  });
});
