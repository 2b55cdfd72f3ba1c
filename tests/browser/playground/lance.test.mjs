import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { basename } from "node:path";
import { describe, test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { Decimal, Field, FixedSizeBinary, Schema } from "apache-arrow";
import { connect } from "lakepath";
import { s3 } from "lakepath/adapters";
import { fixture, listen, needs, startMinio, tempDir } from "../../support/index.mjs";
import { act, openBucket, TREE } from "./lance-steps.mjs";
import {
  assertAccessible,
  card,
  chooseExample,
  drop,
  field,
  paste,
  press,
  row,
  sees,
  usePlayground,
} from "./session.mjs";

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
      await sees(card(page, "orders"), `${basename(root)}/orders.lance`);
      assert.equal(await page.getByRole("button", { name: "Rename" }).count(), 0);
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
      await sees(page, "Your 2 changes went to a copy");
      await press(page, "Discard");
      await row(page, TREE, "orders").waitFor();
      await row(page, TREE, "notes").waitFor({ state: "detached" });
    }));

  test("opens a dropped folder, and reads it anew on Refresh", () =>
    visit("Lance", async (page) => {
      const { root, expected } = fixture("manifest");
      await press(page, "Open…");
      await drop(page, "Drop or choose its folder", root);
      await sees(card(page, "Database"), `${expected.tables.length} tables`);
      await (await connect(root, { manifestEnabled: true })).createTable("later", [{ id: 1 }]);
      await press(page, "Refresh");
      await row(page, TREE, "later").waitFor();
    }));

  test("opens a bucket read-only until that is switched off", async (t) => {
    const { bucket, endpoint, storageOptions, stop } = await startMinio();
    t.after(stop);
    const uri = `s3://${bucket}/db`;
    const db = await connect(uri, { manifestEnabled: true, storageOptions });
    await db.createTable("items", [{ id: 1 }]);
    await visit(
      "Lance",
      async (page) => {
        await openBucket(page, uri, { endpoint, storageOptions });
        await row(page, TREE, "items").waitFor();
        assert.ok(await page.getByRole("button", { name: "New table" }).isDisabled());
        await field(page, "Read-only").click();
        await createTable(page, "notes");
      },
      { expected: /404|412/ },
    );
    assert.deepEqual(await db.tableNames(), ["items", "notes"]);
  });

  test("drops no table but the one that it showed", async (t) => {
    const minio = await startMinio();
    t.after(minio.stop);
    const db = await connect("s3://lake/db", { manifestEnabled: true, storageOptions: minio.storageOptions });
    await db.createNamespace(["prod"]);
    const cases = [
      ["items", ["prod"], "another table has the name"],
      ["top", [], "changed since it was seen"],
    ];
    for (const [name, path] of cases) await db.createTable(name, [{ id: 1 }], path);
    await visit(
      "Lance",
      async (page) => {
        await openBucket(page, "s3://lake/db", minio);
        await row(page, TREE, "top").waitFor();
        await field(page, "Read-only").click();
        for (const [name, path, refusal] of cases) {
          await row(page, TREE, name).click();
          await card(page, [...path, name].join("/"))
            .getByRole("region", { name: "History table" })
            .waitFor();
          await press(page, "Drop table");
          await db.dropTable(name, path);
          await db.createTable(name, [{ id: 1 }, { id: 2 }, { id: 3 }], path);
          for (const _ of [1, 2]) {
            await press(page.getByRole("dialog"), "Drop table");
            await sees(page.getByRole("dialog"), refusal);
          }
          await press(page, "Close");
          await page.getByRole("row", { name: /^1 .* 3$/ }).waitFor();
          assert.equal(await (await db.openTable(name, path)).countRows(), 3);
          await act(page, "Drop table");
          await sees(page, `Saved: Drop table ${[...path, name].join("/")}`);
          assert.deepEqual(await db.tableNames(path), []);
        }
      },
      { expected: /404|412/ },
    );
  });

  test("drops a table that it could not read only while that is still so", async (t) => {
    const minio = await startMinio();
    t.after(minio.stop);
    const storage = s3({ bucket: "lake", ...minio.storageOptions });
    const versionOf = (name) => `db/${name}.lance/_versions/1.manifest`;
    for (const name of ["damaged", "replaced"]) await storage.put(versionOf(name), Buffer.from("junk"));
    const db = await connect("s3://lake/db", { storageOptions: minio.storageOptions });
    await visit(
      "Lance",
      async (page) => {
        await openBucket(page, "s3://lake/db", minio);
        await row(page, TREE, "damaged").waitFor();
        await field(page, "Read-only").click();
        await row(page, TREE, "damaged").click();
        await act(page, "Drop table");
        await row(page, TREE, "damaged").waitFor({ state: "detached" });
        await row(page, TREE, "replaced").click();
        await sees(card(page, "replaced"), "1.manifest");
        await press(page, "Drop table");
        await storage.delete([versionOf("replaced")]);
        await db.createTable("replaced", [{ id: 1 }]);
        await press(page.getByRole("dialog"), "Drop table");
        await sees(page.getByRole("dialog"), "changed since it was seen");
      },
      { expected: /404|412/ },
    );
    assert.deepEqual(await db.tableNames(), ["replaced"]);
  });

  test("asks which is meant when a tag is named like a version", () =>
    visit("Lance", async (page) => {
      await act(page, "Tag", { Name: "1" });
      await sees(page, "1 (version 3)");
      await act(page, "Restore", { "Version or tag": "1" });
      await sees(page.getByRole("dialog"), "There is also a tag named 1");
      await paste(page, "Version or tag", "tag 1");
      await press(page.getByRole("dialog"), "Restore");
      await sees(page, "as it was in version 3");
    }));

  test("tags, restores and moves, and shows properties, a platform's route and a namespace that LanceDB cannot list", () =>
    visit("Lance", async (page) => {
      await field(page, "Connection string").fill("C:\\db");
      await sees(page, "LanceDB refuses this");
      await field(page, "Platform").selectOption("windows");
      await page.getByRole("img", { name: "The namespace route is taken" }).waitFor();

      await act(page, "Tag", { Name: "first", Version: "1" });
      await sees(page, "first (version 1)");
      await act(page, "Restore", { "Version or tag": "first" });
      await page.getByRole("row", { name: /^4 .* 200$/ }).waitFor();
      await row(page, TREE, "users").click();
      await act(page, "Move table", { "Into namespace": "staging" });
      await sees(page, "Saved: Move table prod/users");
      await row(page, TREE, "staging").click();
      await act(page, "Move namespace", { "New path": "prod/next" });
      await row(page, TREE, "next").click();
      await act(page, "New namespace", { Name: "my docs", Properties: "owner=search" }, "Create");
      await row(page, TREE, "my docs").click();
      await sees(card(page, "prod/next/my docs"), "LanceDB cannot list");
      await sees(card(page, "prod/next/my docs").getByRole("definition"), "search");
      await row(page, TREE, "users").click();
      await card(page, "prod/next/users").waitFor();
    }));

  test("shows types with their parameters, and says when a folder is no database", async () => {
    const root = tempDir({ "other/notes.txt": "x" });
    const fields = [
      new Field("price", new Decimal(3, 12, 128), true),
      new Field("id", new FixedSizeBinary(16), true),
    ];
    await (await lancedb.connect(`${root}/db`)).createEmptyTable("t", new Schema(fields));
    await visit("Lance", async (page) => {
      for (const [folder, words] of [
        ["other", "no LanceDB database"],
        ["db/t.lance", "one table's folder"],
        ["db", "1 table"],
      ]) {
        await press(page, "Open…");
        await page.getByRole("dialog").locator("[type=file]").setInputFiles(`${root}/${folder}`);
        await sees(card(page, "Database"), words);
      }
      await row(page, TREE, "t").click();
      for (const type of ["decimal128(12, 3)", "fixed_size_binary[16]"]) await sees(page, type);
    });
  });

  test("a connection that hangs is cancelled, and one that fails names CORS and keeps the fields", async (t) => {
    const servers = await Promise.all(
      [() => {}, (_, response) => response.end()].map((answer) => listen(createServer(answer))),
    );
    t.after(() => Promise.all(servers.map(({ stop }) => stop())));
    const storageOptions = { aws_access_key_id: "id", aws_secret_access_key: "secret" };
    await visit(
      "Lance",
      async (page) => {
        await openBucket(page, "s3://lake/db", { endpoint: servers[0].url, storageOptions });
        await press(page.getByRole("dialog"), "Cancel");
        await sees(page.getByRole("dialog"), "Cancelled");
        await field(page, "Endpoint").fill(servers[1].url);
        await press(page, "Open read-only");
        await sees(page.getByRole("dialog"), "The likely cause is CORS");
        assert.equal(await field(page, "Secret access key").inputValue(), "secret ");
      },
      { expected: /CORS|ERR_FAILED/ },
    );
  });

  test("an outage just after a commit duplicates no rows, and a late failure is shown", async (t) => {
    const minio = await startMinio();
    const db = await connect("s3://lake/db", { manifestEnabled: true, storageOptions: minio.storageOptions });
    const table = await db.createTable("items", [{ id: 1n }]);
    let mode = "up";
    const held = [];
    const proxy = await listen(
      createServer((incoming, outgoing) => {
        const { method, url: path, headers } = incoming;
        if (mode === "down") return incoming.socket.destroy();
        if (mode === "hold" && method === "PUT") return held.push(incoming);
        incoming.pipe(
          request(minio.endpoint, { method, path, headers }, (reply) => {
            if (mode === "drop at commit" && method === "PUT" && path.endsWith(".manifest")) mode = "down";
            if (mode === "down") incoming.socket.destroy();
            else reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
          }),
        );
      }),
    );
    t.after(() => Promise.all([proxy.stop(), minio.stop()]));
    await visit(
      "Lance",
      async (page) => {
        await openBucket(page, "s3://lake/bd", { ...minio, endpoint: proxy.url });
        await sees(card(page, "Database"), "Nothing is stored here");
        await sees(page, "There is no database to check");
        await openBucket(page, "s3://lake/db", { ...minio, endpoint: proxy.url });
        await row(page, TREE, "items").click();
        await field(page, "Read-only").click();
        mode = "drop at commit";
        await act(page, "Add rows", { "Rows as JSON Lines": '{"id": 2}' });
        await page.getByRole("dialog").getByRole("alert").waitFor();
        mode = "up";
        await press(page.getByRole("dialog"), "Add rows");
        await sees(page.getByRole("dialog"), "had 1 row before it, and has 2 rows now");
        await press(page, "Close");
        await act(page, "Add rows", { "Rows as JSON Lines": '{"id": 3}' });
        await sees(page.getByRole("dialog"), "may have landed");

        mode = "hold";
        await press(page, "Add anyway");
        await press(page, "Close");
        mode = "down";
        for (const { socket } of held) socket.destroy();
        await sees(page, "The change was not confirmed");
        mode = "up";
        await db.createTable("later", [{ id: 1 }]);
        await press(page, "Refresh");
        await row(page, TREE, "later").waitFor();
      },
      { expected: /404|412|ERR_|CORS/ },
    );
    await table.checkoutLatest();
    assert.equal(await table.countRows(), 2);
  });
});
