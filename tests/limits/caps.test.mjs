// Each cap must be able to fail a case.
import assert from "node:assert/strict";
import { connect } from "lakepath";
import { capped, MIB, times } from "./capped.mjs";

async function writeLargeRow() {
  const db = await connect("memory://");
  await db.createTable("t", [{ blob: new Uint8Array(40 * MIB) }]);
}

capped("a call that needs more than the default cap passes under a higher one", writeLargeRow, {
  module: 256,
});
capped("the cap on the module's memory stops that call", writeLargeRow, { breaks: /ran out of memory/ });
capped("a replaced instance is noticed", () => assert.rejects(writeLargeRow, { code: "Internal" }), {
  breaks: /instance was replaced/,
});
capped("the cap on the heap stops a case", () => times(1000, () => new Array(MIB).fill(0)), {
  heap: 16,
  breaks: /heap out of memory/,
});
capped("memory outside the module and the heap is counted", () => Buffer.alloc(128 * MIB, 1), {
  host: 64,
  breaks: /the process took \d+ MiB/,
});
