// Changes that meet another writer, or a store that fails.
import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { after, before, describe, test } from "node:test";
import { connect } from "lakepath";
import { s3 } from "lakepath/adapters";
import { listen, needs, startMinio } from "../../support/index.mjs";
import { act, openBucket, TREE } from "./lance-steps.mjs";
import { card, field, paste, press, row, sees, usePlayground } from "./session.mjs";

describe("a change in the Lance view", await needs("chromium", "minio"), () => {
  const visit = usePlayground();
  let minio;
  let proxy;
  /** Is awaited before each request of the page, which is refused if it gives `false`. */
  let onRequest;
  before(async () => {
    minio = await startMinio();
    proxy = await listen(
      createServer(async (incoming, outgoing) => {
        const { method, url: path, headers } = incoming;
        if ((await onRequest?.(method, path)) === false)
          return outgoing.writeHead(403, { "access-control-allow-origin": "*" }).end();
        // MinIO closes a connection after a refused write, so none is used twice.
        const forwarded = request(minio.endpoint, { method, path, headers, agent: false }, (reply) =>
          reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
        );
        incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
      }),
    );
  });
  after(() => Promise.all([proxy?.stop(), minio?.stop()]));

  /** Opens a new database that has `top` and `prod/items` for writing. */
  async function inBucket(folder, steps) {
    const uri = `s3://lake/${folder}`;
    const db = await connect(uri, { manifestEnabled: true, storageOptions: minio.storageOptions });
    await db.createNamespace(["prod"]);
    await db.createTable("items", [{ id: 1 }], ["prod"]);
    await db.createTable("top", [{ id: 1 }]);
    onRequest = undefined;
    const open = async (page) => {
      await openBucket(page, uri, { ...minio, endpoint: proxy.url });
      await row(page, TREE, "top").waitFor();
      await field(page, "Read-only").click();
      await steps(page, db);
    };
    await visit("Lance", open, { expected: /40[34]|412/ });
  }

  async function begin(page, name, action, fields = {}) {
    await row(page, TREE, name).click();
    await press(page, action);
    await sees(page.getByRole("dialog"), "At version");
    for (const [label, text] of Object.entries(fields)) await paste(page, label, text);
  }

  test("a blank version tags the one that was shown, and no change reaches a namesake", () =>
    inBucket("namesakes", async (page, db) => {
      await begin(page, "top", "Tag", { Name: "seen" });
      const table = await db.openTable("top");
      await table.add([{ id: 2 }]);
      await press(page.getByRole("dialog"), "Tag");
      await sees(page, "seen (version 1)");

      for (const [action, fields] of [
        ["Tag", { Name: "wrong" }],
        ["Add rows", { "Rows as JSON Lines": '{"id": 5}' }],
        ["Restore", { "Version or tag": "1" }],
      ]) {
        await begin(page, "top", action, fields);
        await db.dropTable("top");
        const namesake = await db.createTable("top", [{ id: 9 }]);
        await press(page.getByRole("dialog"), action);
        await sees(page.getByRole("dialog"), "no longer the table that was opened");
        await press(page, "Close");
        await namesake.checkoutLatest();
        assert.deepEqual([await namesake.version(), await (await namesake.tags()).list()], [1, {}]);
      }
    }));

  test("a table that takes the name in the middle of the commit is neither dropped nor renamed", () =>
    inBucket("races", async (page, db) => {
      for (const [action, fields] of [["Drop table"], ["Rename", { Name: "other" }]]) {
        await begin(page, "items", action, fields);
        onRequest = async (method, path) => {
          if (method !== "PUT" || !path.includes("__manifest/_versions")) return;
          onRequest = undefined;
          await db.dropTable("items", ["prod"]);
          await db.createTable("items", [{ id: 9 }], ["prod"]);
        };
        await press(page.getByRole("dialog"), action);
        await sees(page.getByRole("dialog"), "another table has the name");
        await press(page, "Close");
        assert.deepEqual(await db.tableNames(["prod"]), ["items"]);
      }
    }));

  test("a drop whose delete failed runs again, from its dialog or from Doctor", () =>
    inBucket("drops", async (page, db) => {
      await db.createTable("later", [{ id: 1 }], ["prod"]);
      for (const name of ["items", "top", "later"]) {
        await begin(page, name, "Drop table");
        onRequest = (method) => method !== "DELETE" && method !== "POST";
        await press(page.getByRole("dialog"), "Drop table");
        await sees(page.getByRole("dialog"), "run the drop again");
        onRequest = undefined;
        if (name === "later") {
          await press(page, "Close");
          await press(page, "Doctor");
          await press(page, "Finish dropping prod/later");
        }
        await press(page.getByRole("dialog"), "Drop table");
        await sees(page, new RegExp(`Saved: Drop table .*${name}`));
      }
      const { objects } = await s3({ bucket: "lake", ...minio.storageOptions }).list("drops/");
      const rests = objects.filter(
        ({ key }) => !key.includes("__manifest") && /\.(lance|manifest)$/.test(key),
      );
      assert.deepEqual(rests, []);
    }));

  test("Saved stands beside no old rows, and is not said of no rows", () =>
    inBucket("saved", async (page) => {
      await begin(page, "items", "Add rows");
      await press(page.getByRole("dialog"), "Add rows");
      await sees(page.getByRole("dialog"), "There are no rows to add");
      await paste(page, "Rows as JSON Lines", '{"id": 2}');
      await page.evaluate(() => {
        globalThis.seen = new Set();
        const look = () =>
          document.body.textContent.includes("Saved: Add") &&
          seen.add(document.body.textContent.match(/Rows 1 to \d/)?.[0] ?? "none");
        new MutationObserver(look).observe(document.body, { subtree: true, childList: true });
      });
      await press(page.getByRole("dialog"), "Add rows");
      await sees(card(page, "Rows of prod/items"), "Rows 1 to 2");
      assert.deepEqual(await page.evaluate("[...seen]"), ["none", "Rows 1 to 2"]);

      await act(page, "Move table", { "Into namespace": "my docs" });
      await sees(page.getByRole("dialog"), "LanceDB cannot list");
    }));
});
