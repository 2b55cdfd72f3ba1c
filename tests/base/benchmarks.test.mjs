import assert from "node:assert/strict";
import { test } from "node:test";
import { table, withEarlier } from "../../benches/table.mjs";

const row = (work, unit, lakepath) => ({ work, unit, lakepath });

test("a comparison with an earlier commit pairs rows by name and order, and shows what that commit lacks", () => {
  const now = [row("Audit", "s", 1), row("Peak", "MB", 300), row("Search", "ms", 4), row("Peak", "MB", 50)];
  const earlier = [row("Audit", "s", 2), row("Peak", "MB", 200), row("Peak", "MB", 50)];
  const lines = table(withEarlier(now, earlier), "abc1234").split("\n");
  const lastCells = (line) =>
    line
      .split("|")
      .slice(-3, -1)
      .map((cell) => cell.trim());
  assert.deepEqual(lines.toSpliced(1, 1).map(lastCells), [
    ["At abc1234", "Now"],
    ["2 s", "2x faster"],
    ["200 MB", "1.5x as much"],
    ["not measured", ""],
    ["50 MB", "the same"],
  ]);
});
