import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { DATA } from "../../support/index.mjs";
import { CREDENTIAL, Refused } from "./stand-in.mjs";
import { company, NAMED, planned, run, view, visible } from "./trees.mjs";

const names = (server) => server.contents.namespaces.map(({ namespace }) => namespace.join(".")).sort();
const MOVED = ["bi", "hr", "open", "open.pay", "open.pay.old"];

async function ready(layout = NAMED, options = {}) {
  const server = company(layout, { isSoft: true });
  return { server, plan: await planned(server, "hr.pay", "open.pay", options) };
}

test("without yes it only reads, and says what is done and what is left", async () => {
  const { server, plan } = await ready();
  const before = await run(server, plan, { yes: false });
  assert.deepEqual(
    [before.finished, before.done, before.left, before.stops],
    [false, [], plan.sentences, []],
  );
  assert.deepEqual(server.writes, []);
  const progress = [];
  assert.ok((await run(server, plan, { onWritten: (each) => progress.push(each) })).finished);
  assert.deepEqual(progress.at(-1), { done: plan.sentences.length, known: plan.sentences.length });
  const after = await run(server, plan);
  assert.deepEqual([after.finished, after.done, after.written], [true, plan.sentences, 0]);
  await assert.rejects(run(server, plan, { yes: "no" }), /yes must be true or false/);
});

test("a namespace has its tags, grants and protection before any table arrives", async () => {
  const { server, plan } = await ready();
  await run(server, plan);
  const kinds = server.writes.map(({ path }) => path.match(/rename|tags|grants|protection/)?.[0]);
  const early = kinds.slice(0, kinds.indexOf("rename")).filter(Boolean);
  assert.deepEqual(early.sort(), ["grants", "protection", "tags"]);
});

test("renames run side by side", async () => {
  const { server, plan } = await ready();
  let [running, most] = [0, 0];
  const around = async ({ path }, pass) => {
    if (!path.endsWith("/rename")) return pass();
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return pass();
  };
  await run(server, plan, { around, concurrency: 3 });
  assert.equal(most, 3);
});

describe("drift stops it before the first write", () => {
  const pay = (server) => server.details(server.namespace(["hr", "pay"]).uuid);
  const slips = { namespace: "hr.pay", name: "slips" };
  const DRIFTS = [
    [/table hr.pay.late is new/, (server) => server.create("table", ["hr", "pay"], { name: "late" })],
    [/hr.pay.kid is new/, (server) => server.createNamespace({ namespace: ["hr", "pay", "kid"] })],
    [/hr.pay.slips was dropped/, (server) => server.step({ op: "drop-table", ...slips })],
    [
      /slips is now bi.slips/,
      (server) => server.step({ op: "rename-table", ...slips, "to-namespace": "bi" }),
    ],
    [/Both hr.pay and open.pay exist/, (server) => server.createNamespace({ namespace: ["open", "pay"] })],
    [/tags of hr.pay/, (server) => Object.assign(pay(server).tags, { secret: null })],
    [/grants of hr.pay/, (server) => pay(server).grants.pop()],
    [/properties of hr.pay/, (server) => Object.assign(pay(server).properties, { owner: "other" })],
    [/bi.late now has hr.pay/, (server) => server.create("view", ["bi"], view("late", ["hr", "pay"]))],
    [/layout is now/, (server) => server.step({ op: "set-layout", "storage-layout": { type: "default" } })],
  ];
  for (const [message, change] of DRIFTS) {
    test(message.source, async () => {
      const { server, plan } = await ready();
      change(server);
      const report = await run(server, plan);
      assert.match(report.drift.join("\n"), message);
      assert.deepEqual([report.finished, report.stops.length, server.writes], [false, 1, []]);
    });
  }
});

test("a table that arrives during the run keeps its namespace, and goes along once accepted", async () => {
  const { server, plan } = await ready();
  const around = (_, pass) => {
    const reply = pass();
    if (server.writes.length === 1 && server.tabulars("table", ["hr", "pay"]).length === 3)
      server.create("table", ["hr", "pay"], { name: "late" });
    return reply;
  };
  const report = await run(server, plan, { around });
  assert.deepEqual([report.finished, report.drift], [false, ["The table hr.pay.late is new."]]);
  assert.match(
    (await planned(server, "hr.pay", "elsewhere")).message,
    /part of a move that has not finished/,
  );
  assert.ok((await run(server, plan, { acceptDrift: true })).finished);
  assert.deepEqual([names(server), server.tabulars("table", ["open", "pay"]).length], [MOVED, 4]);
});

test("unreadable grants stop it unless the loss is accepted", async () => {
  const { server, plan } = await ready();
  const around = ({ method, path }, pass) =>
    method === "GET" && path.includes("/grants") ? new Refused(403, "Forbidden").reply : pass();
  assert.match((await run(server, plan, { around })).stops[0], /grants could not be read.*--accept-loss/);
  assert.deepEqual(server.writes, []);
  assert.ok((await run(server, plan, { around, acceptLoss: true })).finished);
});

test("a lost reply is settled by looking, and nothing is sent twice", async () => {
  for (const [layout, isSent] of [
    [NAMED, true],
    [null, true],
    [NAMED, false],
  ]) {
    const { server, plan } = await ready(layout);
    const lost = new Set();
    const around = ({ method, path, body }, pass) => {
      const write = JSON.stringify([path, body?.updates ? "" : body]);
      if (method === "GET" || lost.has(write) || lost.size >= 3) return pass();
      lost.add(write);
      if (isSent) pass();
      throw new TypeError("fetch failed");
    };
    assert.ok((await run(server, plan, { around })).finished);
    assert.deepEqual([names(server), server.writes.length], [MOVED, plan.sentences.length]);
  }
});

test("a refusal stops it with its cause, and undoing restores the tree", async () => {
  const { server, plan } = await ready();
  const before = visible(server, { hasNamespaceIds: true });
  const around = ({ body }, pass) =>
    body?.source?.name === "rates" ? new Refused(403, "Forbidden", "not yours").reply : pass();
  const { refusal, done, left } = await run(server, plan, { around });
  assert.deepEqual([refusal.step, refusal.status], ["Rename the table hr.pay.rates to open.pay.rates.", 403]);
  assert.deepEqual([...done, ...left].sort(), [...plan.sentences].sort());
  assert.ok((await run(server, plan, { undo: true })).finished);
  assert.deepEqual(visible(server, { hasNamespaceIds: true }), before);
});

test("a server without the move endpoint is told to recreate", async () => {
  const { server, plan } = await ready(null);
  const around = ({ path }, pass) => (path.endsWith("/move") ? { status: 404, body: null } : pass());
  assert.match((await run(server, plan, { around })).refusal.message, /--strategy recreate/);
  const other = await planned(server, "hr.pay", "open.pay", { strategy: "recreate" });
  assert.ok((await run(server, other, { around })).finished);
});

test("a server that acknowledges and does nothing is found out", async () => {
  const { server, plan } = await ready(null);
  const around = ({ method }, pass) => (method === "GET" ? pass() : { status: 200, body: {} });
  const report = await run(server, plan, { around });
  assert.deepEqual(
    [report.finished, report.stops],
    [false, ["The server acknowledged these steps, but does not show them."]],
  );
});

test("switch-layout needs its name and the credential, which is never shown", async () => {
  const server = company(NAMED, { isSoft: true });
  server.step({ op: "drop-table", namespace: "hr.pay", name: "bonus" });
  const plan = await planned(server, "hr.pay", "open.pay");
  assert.equal(plan.strategy, "switch-layout");
  const { stops } = await run(server, plan, { storageCredential: undefined });
  assert.match(stops.join(" "), /--strategy switch-layout.*--storage-credential/);
  assert.deepEqual(server.writes, []);
  const around = ({ body }, pass) => (body ? new Refused(400, "Bad", JSON.stringify(body)).reply : pass());
  const echoed = JSON.stringify(await run(server, plan, { around, strategy: "switch-layout" }));
  assert.ok(echoed.includes("Bad") && !echoed.includes(CREDENTIAL["aws-secret-access-key"]));
  assert.ok((await run(server, plan, { strategy: "switch-layout" })).finished);
  assert.deepEqual([names(server), server.contents["storage-profile"]["storage-layout"]], [MOVED, NAMED]);
});

test("another warehouse's plan, an edited one and a newer one are refused", async () => {
  const { server, plan } = await ready();
  const other = company(NAMED, { id: "00000000-0000-4000-8000-000000000002" });
  await assert.rejects(run(other, plan), /for another warehouse/);
  await assert.rejects(run(server, { ...plan, steps: plan.steps.slice(1) }), /cannot be edited/);
  await assert.rejects(run(server, { ...plan, "lakepath-plan": 2 }), /version 1 only/);
  assert.deepEqual([server.writes, other.writes], [[], []]);
});

test("a saved plan of version 1 is carried out", async () => {
  const server = company();
  assert.ok((await run(server, readFileSync(join(DATA, "formats", "plan-1.json")))).finished);
  assert.deepEqual(names(server), MOVED);
});

describe("a colleague's change during a move is not lost", () => {
  const of = (server, path) => server.details(server.namespace(path.split(".")).uuid);
  const refusingDrops = ({ method }, pass) =>
    method === "DELETE" ? new Refused(403, "Forbidden").reply : pass();

  test("a tag that comes while tables are renamed", async () => {
    const { server, plan } = await ready();
    const around = ({ path }, pass) => {
      if (path.endsWith("/rename")) of(server, "hr.pay.old").tags.late = null;
      return pass();
    };
    assert.deepEqual((await run(server, plan, { around })).drift, ["The tags of hr.pay.old have changed."]);
    assert.ok((await run(server, plan, { acceptDrift: true })).finished);
    assert.deepEqual(of(server, "open.pay.old").tags, { late: null });
  });

  for (const [message, undo, change] of [
    [
      /^hr.pay has the property late/,
      false,
      (server) => Object.assign(of(server, "hr.pay").properties, { late: "1" }),
    ],
    [/^open.pay has the grant of modify/, false, (server) => of(server, "hr.pay").grants.pop()],
    [
      /^open.pay has the tag late/,
      true,
      (server) => Object.assign(of(server, "open.pay").tags, { late: null }),
    ],
  ]) {
    test(message.source, async () => {
      const { server, plan } = await ready();
      await run(server, plan, { around: refusingDrops });
      change(server);
      const { stops, written } = await run(server, plan, { undo, acceptDrift: true });
      assert.match(stops[0], message);
      assert.equal(written, 0);
    });
  }

  test("another plan for the same tree verifies nothing, while the first is under way or after it", async () => {
    const { server, plan } = await ready();
    const other = await planned(server, "hr.pay", "bi.pay");
    for (const around of [refusingDrops, undefined]) {
      await run(server, plan, { around });
      for (const undo of [true, false]) {
        const { finished, drift, stops } = await run(server, other, { undo, acceptDrift: true });
        assert.deepEqual([finished, stops.length > 0, drift.length > 0], [false, true, true]);
        assert.equal(server.namespace(["bi", "pay"], true), undefined);
      }
    }
  });
});
