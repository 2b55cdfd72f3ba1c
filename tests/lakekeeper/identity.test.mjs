import assert from "node:assert/strict";
import { test } from "node:test";
import { identifySnapshot } from "lakepath";

const table = (name, location) => ({ kind: "table", namespace: ["s"], name, location, state: "live" });
const snapshot = (...tabulars) => ({
  "lakepath-snapshot": 1,
  "taken-at": "2026-01-02T03:04:05Z",
  warehouse: { name: "demo" },
  namespaces: [],
  tabulars,
});
const SNAPSHOT = snapshot(table("a", "s3://b/1"), table("b", "s3://b/2"));

test("a snapshot keeps the id that links hold, however it is spelt", () => {
  const reordered = Object.fromEntries(Object.entries(SNAPSHOT).reverse());
  for (const spelling of [SNAPSHOT, JSON.stringify(reordered, null, 4)])
    assert.deepEqual(identifySnapshot(spelling), {
      id: "72fc239563941df1",
      warehouse: "demo",
      "taken-at": "2026-01-02T03:04:05.000Z",
    });
});

test("other contents have another id, and other files none", () => {
  const swapped = snapshot(table("a", "s3://b/2"), table("b", "s3://b/1"));
  assert.notEqual(identifySnapshot(swapped).id, identifySnapshot(SNAPSHOT).id);
  assert.throws(() => identifySnapshot({ steps: [] }), /is not a snapshot/);
});
