// Saved listings that are damaged, or that only seem to give a time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { holding, lake, TOP, verdicts } from "./lake.mjs";

const OLD = "2020-01-01T00:00:00Z";

/** The unlisted table `z`, whose metadata file is listed last, borrows a file in the folder of `a`. */
function lending() {
  const { table, put, rows, storage, search } = lake();
  table("a", holding("data/a.parquet"));
  put("wh/a/data/lent.parquet");
  const last = table("z", holding(`${TOP}wh/a/data/lent.parquet`)).start.replace(TOP, "");
  rows.pop();
  const { objects } = storage.list("");
  objects.sort((left, right) => (left.key === last) - (right.key === last));
  const lines = (quote) =>
    [["key", "size", "last_modified"], ...objects.map(({ key, size }) => [key, size, OLD])].map((cells) =>
      cells.map((cell) => quote + cell + quote).join(","),
    );
  return { lines, search };
}

test("a listing that ends within a row, or has an unreadable row of metadata, offers nothing", async () => {
  const { lines, search } = lending();
  for (const quote of ['"', ""]) {
    const start = lines(quote).slice(0, -1).join("\n");
    const last = lines(quote).at(-1);
    for (const end of [last.slice(0, 5), last.slice(0, 30), `${last.replace(",", ",?")}\n`]) {
      const report = await search({ listing: `${start}\n${end}` });
      assert.deepEqual([report.incomplete, report.orphans], [true, []], end);
    }
    const summed = await search({ listing: `${start}\n${last}\nTotal,99,` });
    assert.deepEqual([summed.incomplete, summed.orphans], [false, []]);
  }
});

test("a program's zero time makes no file old", async () => {
  const { lines, search } = lending();
  const times = [OLD, "0001-01-01T00:00:00Z", "1970-01-01T00:00:00.000Z", "1970-01-01 01:00:00"];
  const rows = times.map((time, at) => `wh/a/data/${at}.parquet,1,${time}`);
  const found = verdicts(await search({ listing: [...lines(""), ...rows].join("\n") }));
  assert.deepEqual(
    times.map((_, at) => found[`wh/a/data/${at}.parquet`] === "orphan"),
    [true, false, false, false],
  );
});
