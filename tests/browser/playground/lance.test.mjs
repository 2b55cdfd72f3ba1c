import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { connect } from "lakepath";
import { fixture, needs, startMinio } from "../../support/index.mjs";
import {
  assertAccessible,
  card,
  chooseExample,
  field,
  paste,
  press,
  row,
  sees,
  usePlayground,
} from "./session.mjs";

const TREE = "Namespaces and tables";

async function createTable(page, name) {
  await press(page, "New table");
  await field(page, "Name").fill(name);
  await press(page, "Create");
  await row(page, TREE, name).waitFor();
}

describe("the Lance view", await needs("chromium", "minio"), () => {
  const visit = usePlayground();

  test("follows a connection string to its route or its refusal", () =>
    visit("Lance", async (page) => {
      await page.getByRole("img", { name: "The namespace route is taken" }).waitFor();
      await paste(page, "Options as JSON", '{"storageOptions": {"aws_secret_access_key": "hunter2"}}');
      await page.getByRole("img", { name: "The listing route is taken" }).waitFor();
      await sees(card(page, "Connection"), "s3://lake/db/NAME.lance");
      assert.doesNotMatch(await card(page, "Connection").locator("dl").innerText(), /hunter2/);
      await chooseExample(page, "DynamoDB commits with a manifest");
      await sees(page, "LanceDB refuses this with NotSupported");
    }));

  test("browses and changes the demo, listing each action's requests", () =>
    visit("Lance", async (page) => {
      await sees(card(page, "prod/search/passages"), "275");
      await sees(card(page, "prod/search/passages"), /fixed_size_list<float32>\[8\]/);
      await press(page, "Doctor");
      await sees(card(page, "Doctor's findings"), /chat/);
      await createTable(page, "notes");
      await sees(
        card(page, "Storage requests").locator("summary", { hasText: "New table notes" }),
        /[1-9] writes/,
      );
    }));

  test("opens a folder that LanceDB wrote, read-only", () =>
    visit("Lance", async (page) => {
      const { root, expected } = fixture("mixed");
      await press(page, "Open…");
      await assertAccessible(page);
      await page.getByRole("dialog").locator("[type=file]").setInputFiles(root);
      await sees(card(page, "Database"), `${expected.tables.length} tables`);
      await row(page, TREE, "orders").click();
      await sees(card(page, "orders"), "orders.lance");
      assert.ok(await page.getByRole("button", { name: "Drop table" }).isDisabled());
    }));

  test("changes a copy of a folder once read-only is switched off", () =>
    visit("Lance", async (page) => {
      const { root, expected } = fixture("mixed");
      await press(page, "Open…");
      await page.getByRole("dialog").locator("[type=file]").setInputFiles(root);
      await row(page, TREE, "orders").waitFor();
      await field(page, "Read-only").click();
      await card(page, "Copy of the database").waitFor();
      await createTable(page, "notes");
      await row(page, TREE, "orders").click();
      await press(page, "Drop table");
      await press(page.getByRole("dialog"), "Drop table");
      await row(page, TREE, "orders").waitFor({ state: "detached" });
      await sees(card(page, "Copy of the database"), `${expected.tables.length} tables`);
      await assertAccessible(page);
      await field(page, "Read-only").click();
      await row(page, TREE, "orders").waitFor();
      assert.equal(await row(page, TREE, "notes").count(), 0);
    }));

  test("opens a dropped folder", () =>
    visit("Lance", async (page) => {
      const { root, expected } = fixture("manifest");
      await press(page, "Open…");
      const { x, y } = await page.getByText("Drop or choose its folder").boundingBox();
      const browser = await page.context().newCDPSession(page);
      const data = { items: [], files: [root], dragOperationsMask: 1 };
      for (const type of ["dragEnter", "dragOver", "drop"])
        await browser.send("Input.dispatchDragEvent", { type, x, y, data });
      await sees(card(page, "Database"), `${expected.tables.length} tables`);
    }));

  test("opens a bucket read-only until that is switched off", async (t) => {
    const { bucket, endpoint, storageOptions, stop } = await startMinio();
    t.after(stop);
    const uri = `s3://${bucket}/db`;
    const db = await connect(uri, { manifestEnabled: true, storageOptions });
    await db.createTable("items", [{ id: 1 }]);
    const option = (name) => Object.entries(storageOptions).find(([key]) => key.endsWith(name))[1];
    await visit(
      "Lance",
      async (page) => {
        await press(page, "Open…");
        await page.getByRole("textbox", { name: "Location" }).fill(uri);
        await field(page, "Endpoint").fill(endpoint);
        await field(page, "Access key id").fill(option("access_key_id"));
        await field(page, "Secret access key").fill(option("secret_access_key"));
        await press(page, "Open read-only");
        await row(page, TREE, "items").waitFor();
        assert.ok(await page.getByRole("button", { name: "New table" }).isDisabled());
        await field(page, "Read-only").click();
        await createTable(page, "notes");
      },
      { expected: /404|412/ },
    );
    assert.deepEqual(await db.tableNames(), ["items", "notes"]);
  });
});
