// The commands read and unpack files by themselves, before the API sees them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CLI, execute, tempFile } from "../support/index.mjs";
import { KILL_AFTER_MS, nodeFlags } from "./capped.mjs";
import { gzipBomb } from "./forged.mjs";

const REPORT_PEAK = `data:text/javascript,
  process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS >> 10))`;

const bomb = tempFile("bomb.gz", gzipBomb("key\n", "x"));
const audit = (listing) => ["audit", "--catalog", "examples/audit/tables.csv", "--listing", listing];

const CASES = [
  ["a gzip bomb as a profile", ["check", bomb], /bomb\.gz is over the limit of 512 MiB/, 768],
  ["an endless profile", ["check", "/dev/zero"], /zero is over the limit of 512 MiB/, 768],
  ["a gzip bomb as a listing", audit(bomb), /bomb\.gz: line 2 starts a value over the limit of 1 MiB/, 256],
];

for (const [name, args, message, mebibytes] of CASES) {
  test(`refuses ${name} within ${mebibytes} MiB`, async () => {
    const node = [...nodeFlags(), "--import", REPORT_PEAK];
    const { status, stderr } = await execute(process.execPath, [...node, CLI, ...args], {
      timeout: KILL_AFTER_MS,
    });
    assert.match(stderr, message);
    assert.equal(status, 2);
    assert(Number(stderr.match(/peak (\d+)/)[1]) <= mebibytes, stderr);
  });
}
