import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { needs, tempDir } from "../../support/index.mjs";
import { act, openFolder, TREE } from "./lance-steps.mjs";
import { assertAccessible, card, field, press, row, sees, usePlayground } from "./session.mjs";

/** The texts of one column, once the summary says this. */
async function column(page, summary, number) {
  await sees(page.getByRole("status"), summary);
  const grid = page.getByRole("region", { name: "Rows table" });
  return grid.locator(`td:nth-child(${number})`).allInnerTexts();
}

async function ask(page, fields) {
  for (const [label, text] of Object.entries(fields)) await field(page, label).fill(text);
  await press(page, "Show rows");
}

describe("a Lance table's rows", await needs("chromium"), () => {
  const visit = usePlayground();

  test("the demo's rows are paged, filtered and searched, and follow a change", () =>
    visit("Lance", async (page) => {
      assert.equal((await column(page, "Rows 1 to 25, and there are more", 1)).at(-1), "24");
      await press(page, "Next rows");
      assert.equal((await column(page, "Rows 26 to 50", 1))[0], "25");
      await press(page, "Nearest to row 26 by vector");
      const texts = await column(page, "nearest by vector first", 3);
      for (const text of texts.slice(0, 4)) assert.match(text, /rivers, with a word on maps/);
      assert.equal(await page.evaluate("document.activeElement.role"), "status");
      await assertAccessible(page);

      await press(page, "Back to stored order");
      await ask(page, { Filter: "colour = 1" });
      await sees(page.getByRole("alert"), "colour");
      await ask(page, { Filter: "id > 274" });
      await sees(page, "No row passes the filter");
      await act(page, "Add rows", { "Rows as JSON Lines": '{"id": 900, "text": "null"}' });
      await sees(page, "Saved: Add rows");
      assert.deepEqual(await column(page, "Rows 1 to 1.", 2), ["null"]);
      assert.equal(await page.locator(".rows td i").count(), 2, "only real nulls are marked");
    }));

  test("finds the rows that LanceDB finds, and keeps long values short and markup as text", async () => {
    const root = tempDir();
    const db = await lancedb.connect(root);
    const vectorOf = (id) => Array.from({ length: 1536 }, (_, axis) => Math.sin(id * id + axis * (id + 1)));
    const markup = '<img src=x onerror="document.title=1">';
    const rows = Array.from({ length: 60 }, (_, id) => ({
      id,
      text: markup.repeat(500),
      vector: vectorOf(id),
    }));
    const table = await db.createTable("long", rows);
    const wide = Object.fromEntries(Array.from({ length: 45 }, (_, at) => [`Column ${at}`, at]));
    await db.createTable("wide", [wide]);
    const nearest = async (distance) =>
      (await table.search(vectorOf(2)).distanceType(distance).where("id < 20").limit(25).toArray()).map(
        ({ id }) => String(id),
      );
    await visit("Lance", async (page) => {
      await openFolder(page, root);
      await row(page, TREE, "long").click();
      await ask(page, { Filter: "id < 20" });
      const [text] = await column(page, "Rows 1 to 20.", 2);
      assert.equal(text, `${markup.repeat(6).slice(0, 200)}…`);
      assert.equal(await page.locator(".rows img").count(), 0);
      await sees(card(page, "Rows of long"), "… 1,536 in all]");
      await press(page, "Nearest to row 3 by vector");
      assert.deepEqual(await column(page, "nearest by vector", 2), await nearest("l2"));
      await field(page, "Distance").selectOption("dot");
      await page.getByRole("cell", { name: /^-7\d\d/ }).waitFor();
      assert.deepEqual(await column(page, "nearest by vector", 2), await nearest("dot"));

      await row(page, TREE, "wide").click();
      assert.deepEqual(await column(page, "5 more columns", 40), ["39"]);
      await assertAccessible(page);
      await ask(page, { Columns: "Column 44, Column 2" });
      assert.deepEqual(await column(page, /^Rows 1 to 1\.$/, 1), ["44"]);
    });
  });

  test("a clone in an opened folder is not called broken, and Refresh asks for the folder again", async () => {
    const root = tempDir();
    const db = await lancedb.connect(root);
    await db.createTable("source", [{ id: 7 }]);
    await db.cloneTable("copy", `${root}/source.lance`);
    await visit("Lance", async (page) => {
      await openFolder(page, root);
      await sees(card(page, "Doctor's findings"), "shallow-clone");
      assert.doesNotMatch(await card(page, "Doctor's findings").innerText(), /broken-clone|no longer has/);
      await row(page, TREE, "copy").click();
      assert.deepEqual(await column(page, "Rows 1 to 1.", 1), ["7"]);

      await db.createTable("later", [{ id: 1 }]);
      await sees(page, "These are its files as of");
      await press(page, "Refresh");
      await page.getByRole("dialog").locator("[type=file]").setInputFiles(root);
      await row(page, TREE, "later").waitFor();
    });
  });
});
