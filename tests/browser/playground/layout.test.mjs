import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { check } from "lakepath";
import { needs } from "../../support/index.mjs";
import {
  assertAccessible,
  card,
  chooseExample,
  copied,
  field,
  paste,
  press,
  row,
  sees,
  tree,
  usePlayground,
} from "./session.mjs";

const EDITOR = "Storage profile text";

describe("the Layout view", await needs("chromium"), () => {
  const visit = usePlayground();

  test("opens on paths, and marks a table in both trees", () =>
    visit(undefined, async (page) => {
      await row(page, "Catalog", "Q1 returns").click();
      await row(page, "Storage", "Q1%20returns")
        .and(page.getByRole("treeitem", { selected: true }))
        .waitFor();
      await row(page, "Storage", "customers").click();
      await sees(card(page, "europe.customers"), "for customers");
      assert.match(await copied(page, "List prefix"), /^wh\/europe-[\da-f-]{36}\/customers\/$/);
    }));

  test("underlines a warning, shows its witness and fixes it", () =>
    visit(undefined, async (page) => {
      assert.equal(await page.locator(".cm-lintRange-warning").innerText(), '"{name}"');
      await card(page, "Findings").getByRole("button", { name: "Show me" }).first().click();
      await sees(card(page, "Lakekeeper's answer"), "LocationAlreadyTaken");
      await press(page, "Layout");
      await press(page, "Use {name}-{uuid}");
      await sees(tree(page, "Storage"), /^customers-[\da-f-]{36}$/);
      assert.equal(await field(page, "Table template").inputValue(), "{name}-{uuid}");
      await page.locator(".cm-lintRange-warning").first().waitFor({ state: "detached" });
    }));

  test("keeps the form and the text in step, and copies what check accepts", () =>
    visit(undefined, async (page) => {
      await field(page, "Layout").selectOption("tabular-only");
      await sees(page, "Lakekeeper refuses this");
      await field(page, "Table template").press("End");
      await page.keyboard.type("'s-{uuid}");
      await field(page, "Storage").and(page.getByRole("combobox")).selectOption("gcs");
      await sees(tree(page, "Storage"), "gs://lake/wh");
      await sees(field(page, EDITOR), `"{name}'s-{uuid}"`);
      const [profile] = check(await copied(page, "curl")).profiles;
      assert.deepEqual(profile["storage-profile"], JSON.parse(await copied(page, "JSON")));
      assert.equal(profile["storage-profile"]["storage-layout"].tabular, "{name}'s-{uuid}");
    }));

  test("reads pasted YAML, and says where a text is broken", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, "type: tabular-only\r\ntabular: t-{uuid}\r\n");
      await sees(tree(page, "Storage"), /^t-[\da-f-]{36}$/);
      await paste(page, EDITOR, '{"type": "s3"\n "bucket": "lake"}');
      await sees(card(page, "Findings"), "line 2, column 2: a comma is missing");
      await sees(page, "last accepted profile");
      await assertAccessible(page);
    }));

  test("compares the moves of two layouts", () =>
    visit(undefined, async (page) => {
      const rename = page
        .getByRole("row", { name: /^rename a namespace (allowed|refused)/ })
        .getByRole("cell");
      await sees(rename.nth(0), "StorageLayoutForbidsNamespaceMove");
      await sees(rename.nth(1), "allowed");
      await field(page, "Other layout").selectOption("full-hierarchy");
      await sees(rename.nth(1), "refused");
    }));

  test("shows the overlap of two warehouses", () =>
    visit(undefined, async (page) => {
      await chooseExample(page, "Two warehouses in a bucket");
      await sees(card(page, "Findings"), "CreateWarehouseStorageProfileOverlap");
    }));

  test("keeps markup in a name as text", () =>
    visit(undefined, async (page) => {
      const name = "<img src=x onerror=alert(1)>";
      await paste(page, "Table names", `a.${name}`);
      await card(page, `a.${name}`).waitFor();
      assert.equal(await page.locator("main img").count(), 0);
    }));

  test("tells a namespace's mistake once", () =>
    visit(undefined, async (page) => {
      await paste(page, "Table names", "a..b\na..c");
      await sees(card(page, "Findings on your tables"), "has an empty part");
      assert.equal(await page.getByText("has an empty part").count(), 1);
    }));

  test("draws only the rows in view of a large tree", () =>
    visit(undefined, async (page) => {
      const names = Array.from({ length: 5000 }, (_, index) => `n${Math.floor(index / 100)}.t${index}`);
      await paste(page, "Table names", names.join("\n"));
      await sees(page, "5,000 tables");
      await sees(page, "the first 20 of your 5,000 names");
      await tree(page, "Catalog").press("End");
      await row(page, "Storage", "t4999").waitFor();
      assert.ok((await page.getByRole("treeitem").count()) < 100);
    }));
});
