// Every request of a sweep goes wrong in turn, while writers take its files into use.
import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../../support/index.mjs";
import { DAY, keys, pass, TRASH, world } from "./world.mjs";

const ALL = { unclaimed: true };
const WRITERS = Object.keys(world().writers);
/** Each test takes a share of the requests, starting from another one. `STEP=1` takes all, in some minutes. */
const STEP = Number(process.env.STEP ?? 5);
let tests = 0;
const first = () => tests++ % STEP;
const isWrite = ({ method }) => ["put", "copy", "delete"].includes(method);
const ended = (sweeping) =>
  sweeping.catch((error) => (error.code === "Internal" ? Promise.reject(error) : {}));

/** Each takes the request's effect, and a list of effects that land after the sweep has ended. */
const FAULTS = {
  "an error": () => {},
  "a lost reply": (perform) => perform(),
  "a late effect": (perform, late) => late.push(perform),
  "a kill": (perform) => perform(),
};

/** Request number `at` has the `fault`. Gives whether there was one. */
async function sweepWithFault(lake, options, fault, at, before = () => {}) {
  const late = [];
  const stop = new AbortController();
  let count = 0;
  const sweeping = lake.sweep({ ...options, signal: stop.signal }, (request, perform) => {
    stop.signal.throwIfAborted();
    before(request);
    if (count++ !== at) return perform();
    FAULTS[fault](perform, late);
    if (fault === "a kill") stop.abort();
    throw new Error("injected");
  });
  await ended(sweeping);
  for (const perform of late) perform();
  return count > at;
}

for (const writer of WRITERS) {
  test(`${writer} before any request: what it needs is back when the sweep ends, or after the next`, async () => {
    let putBack = 0;
    for (let at = first(), count = STEP; at < count; at += STEP) {
      const lake = world();
      let lastDelete;
      count = 0;
      const report = await lake.sweep(ALL, ({ method }, perform) => {
        if (method === "delete") lastDelete = count;
        if (count++ === at) lake.writers[writer]();
        return perform();
      });
      putBack += report.restored.length;
      if (at <= lastDelete) lake.assertTablesWhole(`at ${at}`);
      pass(8 * DAY);
      assert.equal((await lake.sweep()).stopped, null);
      lake.assertTablesWhole(`a week after ${at}`);
    }
    assert.ok(putBack > 0);
  });

  for (const fault of Object.keys(FAULTS)) {
    test(`${fault} at each request, with ${writer} during the move: a rerun mends the tables`, async () => {
      for (let at = first(), isReached = true; isReached; at += STEP) {
        const lake = world();
        let write = lake.writers[writer];
        isReached = await sweepWithFault(lake, ALL, fault, at, ({ method }) => {
          if (method === "delete") write = void write?.();
        });
        lake.assertNothingLost(`at ${at}`);
        pass(8 * DAY);
        assert.equal((await lake.sweep({ keep: 0 })).stopped, null, `at ${at}`);
        lake.assertTablesWhole(`at ${at}`);
      }
    });
  }
}

for (const fault of Object.keys(FAULTS)) {
  test(`${fault} at each request of a sweep: an undo restores every byte`, async () => {
    for (let at = first(), isReached = true; isReached; at += STEP) {
      const lake = world();
      isReached = await sweepWithFault(lake, ALL, fault, at);
      for (const undo of lake.runs()) assert.equal((await lake.sweep({ undo })).stopped, null);
      lake.assertAsAtFirst(`at ${at}`);
    }
  });

  test(`${fault} at each request of an undo: another undo ends it`, async () => {
    for (let at = first(), isReached = true; isReached; at += STEP) {
      const lake = world();
      const { run: undo } = await lake.sweep(ALL);
      isReached = await sweepWithFault(lake, { undo }, fault, at);
      const { left } = await lake.sweep({ undo });
      assert.ok(left.every(({ reason }) => reason === "exists"));
      lake.assertAsAtFirst(`at ${at}`);
    }
  });

  test(`${fault} at each request of the run that empties: no needed file is destroyed`, async () => {
    for (let at = first(), isReached = true; isReached; at += STEP) {
      const lake = world();
      await lake.sweep(ALL);
      lake.writers.register();
      pass(8 * DAY);
      isReached = await sweepWithFault(lake, {}, fault, at);
      await lake.sweep();
      lake.assertTablesWhole(`at ${at}`);
      assert.deepEqual(lake.all(TRASH), [], `at ${at}`);
    }
  });
}

test("a delete that lands after an undo and a sweep that keeps nothing loses no file", async () => {
  const lake = world();
  let late;
  const report = await lake.sweep({}, ({ method }, perform) => {
    if (method !== "delete") return perform();
    late = perform;
    throw new Error("timed out");
  });
  assert.match(report.stopped, /timed out/);
  await lake.sweep({ undo: report.run });
  await lake.sweep({ keep: 0, olderThan: "30d" });
  late();
  assert.deepEqual(keys((await lake.sweep({ undo: report.run })).restored), lake.orphans);
  lake.assertAsAtFirst();
});

test("a run that has slept for a day deletes no more", async () => {
  const lake = world();
  const { stopped } = await lake.sweep({}, (request, perform) => {
    if (request.method === "copy") pass(DAY);
    return perform();
  });
  assert.match(stopped, /one day at most/);
  lake.assertAsAtFirst();
});

test("two sweeps, an undo and a writer in any order harm nothing", async () => {
  let overlaps = 0;
  for (let seed = 0; seed < Number(process.env.SEEDS ?? 30); seed++) {
    const random = seeded(seed);
    const lake = world();
    const write = lake.writers[random.pick(WRITERS)];
    let hasWritten = false;
    async function jostled(request, perform) {
      for (let turns = random.int(isWrite(request) ? 40 : 3); turns > 0; turns--)
        await new Promise(setImmediate);
      if (request.method === "delete" && !hasWritten) hasWritten = Boolean(write());
      return perform();
    }
    async function undo() {
      for (let turns = random.int(300); turns > 0; turns--) await new Promise(setImmediate);
      for (const run of lake.runs()) await ended(lake.sweep({ undo: run }, jostled));
    }
    const reports = await Promise.all([lake.sweep(ALL, jostled), lake.sweep(ALL, jostled), undo()]);
    overlaps += Boolean(reports[0].run && reports[1].run);
    lake.assertNothingLost(`seed ${seed}`);
    lake.assertTablesWhole(`seed ${seed}`);
    pass(8 * DAY);
    await Promise.all([lake.sweep({}, jostled), lake.sweep({}, jostled)]);
    lake.assertTablesWhole(`seed ${seed}, a week later`);
  }
  assert.ok(overlaps > 3, String(overlaps));
});
