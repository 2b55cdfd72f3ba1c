import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, test } from "node:test";
import { oneTable } from "../../audit/copies.mjs";
import { needs, tempDir, tempFile } from "../../support/index.mjs";
import { assertAccessible, card, downloaded, drop, field, press, sees, usePlayground } from "./session.mjs";

const [BUCKET, FOLDER] = ["s3://warehouse/", "s3://warehouse/warehouse/"];
const { catalog, below } = oneTable(`${FOLDER}t`);
const orphans = (page) => card(page, "Orphans, missing files and history");
const choose = (page, folder) => orphans(page).locator("[type=file]").first().setInputFiles(folder);
const giveListing = (page, files) => page.getByLabel(/^Listing.*rclone/).setInputFiles(files);

/** A folder named `warehouse`. */
function copy(files) {
  const inside = Object.entries(files).map(([key, bytes]) => [`warehouse/${key}`, bytes]);
  return `${tempDir(Object.fromEntries(inside))}/warehouse`;
}

describe("what the Audit view is given", await needs("chromium"), () => {
  const visit = usePlayground();
  const visitWith = (tables, steps) =>
    visit("Audit", async (page) => {
      await sees(page, "Showing a sample");
      await page.getByLabel(/^Catalog.*lakepath snapshot/).setInputFiles(tempFile("t.csv", tables));
      await field(page, "An orphan is older than").selectOption("0");
      await steps(page);
    });

  test("a manifest and its data folder count one delivery, in either order", () =>
    visitWith("name,location\ns.t,s3://lake/wh/t\n", async (page) => {
      const manifest = (name) =>
        JSON.stringify({ fileSchema: "Bucket, Key, Size", files: [{ key: `data/${name}` }] });
      const folder = tempDir({
        "01/manifest.json": manifest("old.csv"),
        "02/manifest.json": manifest("new.csv"),
        "data/old.csv": '"lake","wh/t/a","1024"\n',
        "data/new.csv": '"lake","wh/t/a","2048"\n',
      });
      const total = (text) =>
        card(page, "Totals")
          .getByRole("button", { name: `In the listing ${text}` })
          .waitFor();
      await giveListing(page, `${folder}/02/manifest.json`);
      await sees(page, "which is missing");
      await drop(page, "Drop the output of", `${folder}/data`);
      await total("2.0 KiB 1 object");
      await giveListing(page, `${folder}/01/manifest.json`);
      await total("1.0 KiB 1 object");
    }));

  test("a folder is placed by its files, not by its name", () =>
    visitWith(catalog, async (page) => {
      for (const base of [FOLDER, BUCKET]) {
        await choose(page, copy(below(base)));
        await orphans(page).getByText(`taken as a copy of ${base}.`).waitFor();
        await sees(orphans(page), "in 1 orphan");
      }
      await choose(page, copy({ ...below(BUCKET), ...below(FOLDER) }));
      await sees(orphans(page), "could be a copy of");
      await field(page, "Relative keys start from").fill(BUCKET);
      await sees(orphans(page), "in 1 orphan");
    }));

  test("a second search lists a dropped folder again, and refuses a chosen one that has changed", () =>
    visitWith(catalog, async (page) => {
      const folder = copy(below(FOLDER));
      await drop(page, "A copy of the bucket or", folder);
      await sees(orphans(page), "in 1 orphan");
      writeFileSync(`${folder}/t/data/later.parquet`, "x");
      await press(page, "Search again");
      await sees(orphans(page), "in 2 orphans");
      await choose(page, folder);
      await sees(orphans(page), "choose it again to see later ones");
      rmSync(`${folder}/t/data/stray.parquet`);
      await field(page, "An orphan is older than").selectOption("1d");
      await sees(orphans(page), "has changed since it was opened");
    }));

  test("the orphans' card lists unclaimed folders, and unknown files with their reasons", () =>
    visitWith(catalog, async (page) => {
      await choose(page, copy({ ...below(FOLDER), "gone/data/b.parquet": "x", "t/data/_SUCCESS": "x" }));
      await orphans(page).getByText("Show the unclaimed folders (1)").click();
      await sees(orphans(page), `${FOLDER}gone/`);
      await orphans(page).getByText("Show what is unknown: shared folder (2)").click();
      await sees(orphans(page).getByRole("listitem").filter({ hasText: "_SUCCESS" }).locator("p"), /\w+ \w+/);
      await assertAccessible(page);
    }));

  test("the export has overlaps and unreadable lines", () =>
    visitWith("name,location\ns.t,s3://lake/wh/t\ns.in,s3://lake/wh/t/in\n", async (page) => {
      await giveListing(page, tempFile("ls.txt", "2020-01-02 03:04:05 1 wh/t/a\n???\n"));
      assert.match(
        readFileSync(await downloaded(page, "CSV"), "utf8"),
        /s\.t and s\.in overlap.*ls\.txt, line 2/s,
      );
    }));

  test("a total brings its rows into view", () =>
    visit(
      "Audit",
      async (page) => {
        await card(page, "Totals")
          .getByRole("button", { name: /^Unclaimed/ })
          .click();
        await sees(page, "1 to 3 of 3");
        const { y, height } = await card(page, "Tables and folders")
          .locator("tbody tr")
          .first()
          .boundingBox();
        assert.ok(y > 0 && y + height < 600, `the first row is at ${y}`);
      },
      { viewport: { width: 1280, height: 600 } },
    ));
});
