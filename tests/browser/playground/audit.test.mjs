import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { needs, tempFile } from "../../support/index.mjs";
import { card, downloaded, field, press, sees, usePlayground } from "./session.mjs";

const CATALOG = "name,location\ns.orders,s3://lake/wh/orders\ns.copy,s3://lake/wh/orders/copy\n";
const line = (size, key) => `2020-01-02 03:04:05 ${size} ${key}\n`;

async function give(page, catalog, listing) {
  await sees(page, "Showing a sample");
  await page.getByLabel(/^Catalog.*lakepath snapshot/).setInputFiles(catalog);
  await page.getByLabel(/^Listing.*rclone/).setInputFiles(listing);
}

describe("the Audit view", await needs("chromium"), () => {
  const visit = usePlayground();

  test("draws the sample as a treemap and a table that sorts", () =>
    visit("Audit", async (page) => {
      const rows = card(page, "Tables and folders").locator("tbody tr");
      await sees(card(page, "Which table is this path?"), "market.customer");
      assert.equal(await page.locator(".tile[data-state=unclaimed]").count(), 3);
      await sees(rows.first(), "web.events.clicks");
      await press(page, "Table or folder");
      await sees(rows.first(), "finance.invoices");
      await page.getByTitle(/^events:/).click();
      await page.getByTitle(/^web.events.page_views:/).click();
      await sees(page, "1 to 1 of 1");
    }));

  test("audits the user's files", () =>
    visit("Audit", async (page) => {
      const listing = `${line(2048, "wh/orders/data/a")}${line(1024, "wh/orders_2/data/b")}???\n`;
      await give(page, tempFile("tables.csv", CATALOG), tempFile("listing.txt.gz", gzipSync(listing)));
      await sees(card(page, "Totals"), "3.0 KiB");
      await sees(card(page, "Warnings"), "The folders of s.orders and s.copy overlap");
      await sees(card(page, "Warnings"), "listing.txt.gz, line 3");
      await field(page, "Path or key").fill("wh/orders/data/a.parquet");
      await sees(card(page, "Which table is this path?"), "s.orders");
      assert.match(readFileSync(await downloaded(page, "CSV"), "utf8"), /^live,s.orders,.*,1,2048,/m);
    }));

  test("a total lists the rows of its state, whatever others are named", () =>
    visit("Audit", async (page) => {
      const catalog = `${CATALOG}s.unclaimed_funds,s3://lake/wh/funds\n`;
      await give(page, tempFile("tables.csv", catalog), tempFile("listing.txt", line(1, "wh/stray/data/a")));
      await sees(page, "1 to 4 of 4");
      await card(page, "Totals")
        .getByRole("button", { name: /^Unclaimed/ })
        .click();
      await sees(page, "1 to 1 of 1");
      await sees(card(page, "Tables and folders"), "wh/stray/");
    }));

  test("shows progress and can be cancelled", () =>
    visit("Audit", async (page) => {
      const part = tempFile("part.gz", gzipSync(line(1, "wh/orders/data/a").repeat(1_000_000)));
      await give(page, tempFile("tables.csv", CATALOG), Array(500).fill(part));
      await sees(card(page, "Audit"), /^[\d,]{5,} objects$/);
      await press(page, "Cancel");
      await sees(page, "The audit was cancelled");
    }));
});
