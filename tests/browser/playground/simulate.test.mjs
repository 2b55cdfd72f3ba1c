import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PROJECT, startLakekeeper } from "../../iceberg/lakekeeper.mjs";
import { lakepath, needs, ROOT } from "../../support/index.mjs";
import {
  assertAccessible,
  card,
  chooseExample,
  downloaded,
  field,
  press,
  row,
  sees,
  tree,
  usePlayground,
} from "./session.mjs";

const answer = (page) => card(page, "Lakekeeper's answer");

async function name(page, key, text) {
  await tree(page, "Catalog").press(key);
  await field(page, "Name").fill(text);
  await page.keyboard.press("Enter");
}

async function takeSnapshot(page, url) {
  await press(page, "Start from…");
  await field(page, "URL").fill(url);
  await field(page, "Warehouse").fill("demo");
  await field(page, "Project id").fill(PROJECT);
  await press(page, "Take a snapshot");
}

describe("the Simulate view", await needs("chromium"), () => {
  const visit = usePlayground();

  test("marks both parties of a collision, and scrubs back to before it", () =>
    visit("Simulate", async (page) => {
      await sees(row(page, "Catalog", "orders_2025"), "in the way");
      await sees(row(page, "Storage", "orders"), "in the way");
      await sees(row(page, "Catalog", "sales"), "new orders is refused");
      await page.getByRole("slider").fill("5");
      await row(page, "Catalog", "orders").waitFor();
      await sees(answer(page), "accepted");
    }));

  test("creates, renames, moves, drops and undoes by keyboard, and exports for the CLI", () =>
    visit("Simulate", async (page) => {
      await row(page, "Catalog", "archive").click();
      await name(page, "t", "old items");
      await sees(answer(page), "s3://lake/wh/archive/old%20items");
      await name(page, "r", "items");
      await card(page, "archive.items").waitFor();
      await page.keyboard.press("m");
      await page.keyboard.press("Home");
      await page.keyboard.press("ArrowDown");
      await sees(answer(page), "Moving archive.items into europe: accepted");
      await page.keyboard.press("Enter");
      await card(page, "europe.items").waitFor();
      await page.keyboard.press("Delete");
      await row(page, "Catalog", "items").waitFor({ state: "detached" });
      await press(page, "Undo");
      await row(page, "Catalog", "items").waitFor();

      const [{ steps }] = (await lakepath(["simulate", await downloaded(page, "Export"), "--json"])).lines();
      assert.deepEqual(
        steps.slice(6).map((step) => step.error),
        ["LocationAlreadyTaken", undefined, undefined, undefined],
      );
      assert.equal(steps[7].location, "s3://lake/wh/archive/old%20items");
    }));

  test("says why a target is forbidden during a drag, and offers the steps that get there", () =>
    visit("Simulate", async (page) => {
      await row(page, "Catalog", "sales").hover();
      await page.mouse.down();
      for (const label of ["customers", "archive", "archive"]) await row(page, "Catalog", label).hover();
      await row(page, "Catalog", "archive").getByTitle("StorageLayoutForbidsNamespaceMove").waitFor();
      await sees(answer(page), "Moving europe.sales into archive");
      await page.mouse.up();
      await answer(page).getByRole("button", { name: "Get there in" }).click();
      await sees(tree(page, "Storage"), "archive.sales.orders_2025");
    }));

  test("takes a layout change and the upgrade as steps", () =>
    visit("Simulate", async (page) => {
      await chooseExample(page, "Upgrade to 0.13");
      await sees(page, "Step 5 of 5");
      await page.getByRole("slider").fill("1");
      await press(page, "Upgrade to 0.13");
      await sees(page, "Step 2 of 2");
      await press(page, "Change the layout");
      await page.getByRole("dialog").getByLabel("Layout").selectOption("tabular-only");
      await assertAccessible(page);
      await press(page, "Change");
      await sees(answer(page), "set-layout");
      await row(page, "Catalog", "old").click();
      await name(page, "t", "t");
      await sees(answer(page), /wh\/[\da-f-]{36}\/t-[\da-f-]{36}$/);
    }));

  test("starts from a snapshot file", () =>
    visit("Simulate", async (page) => {
      await press(page, "Start from…");
      await assertAccessible(page);
      await page
        .getByRole("dialog")
        .locator("[type=file]")
        .setInputFiles(join(ROOT, "examples/audit/snapshot.json"));
      await sees(page, "--from snapshot.json");
      await row(page, "Catalog", "customer").waitFor();
    }));

  test("starts from a live Lakekeeper, and names the setting if CORS is off", async (t) => {
    const headers = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };
    const open = await startLakekeeper(({ method }, body) => ({
      headers,
      body: method === "OPTIONS" ? "" : body,
    }));
    const closed = await startLakekeeper();
    t.after(() => Promise.all([open.stop(), closed.stop()]));
    const steps = async (page) => {
      await takeSnapshot(page, closed.url);
      await sees(page, `LAKEKEEPER__ALLOW_ORIGIN=${new URL(page.url()).origin}`);
      await press(page, "Close");
      await takeSnapshot(page, open.url);
      await sees(page, "The snapshot");
      await sees(card(page, "Catalog"), /^\d\d+ tables$/);
    };
    await visit("Simulate", steps, { expected: /CORS|ERR_FAILED/ });
    assert.ok(open.requests.every(({ method }) => method === "GET" || method === "OPTIONS"));
  });
});
