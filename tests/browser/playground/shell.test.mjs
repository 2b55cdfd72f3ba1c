import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { inflateSync } from "node:zlib";
import { lakepath, needs, serveFolders, startLakepath, tempDir } from "../../support/index.mjs";
import {
  assertAccessible,
  card,
  copied,
  field,
  paste,
  press,
  sees,
  show,
  tree,
  usePlayground,
} from "./session.mjs";

/** What each view shows last. */
const LOADED = { Layout: "rename a table", Simulate: "accepted", Audit: "Could be freed", Lance: "Nullable" };

describe("the playground", await needs("chromium"), () => {
  const visit = usePlayground();

  for (const [name, options] of Object.entries({
    light: { colorScheme: "light" },
    dark: { colorScheme: "dark" },
    "on a phone": { viewport: { width: 360, height: 740 } },
  })) {
    test(`has no accessibility violation, ${name}`, () =>
      visit(
        undefined,
        async (page) => {
          for (const [view, text] of Object.entries(LOADED)) {
            await show(page, view);
            await sees(page, text);
            await assertAccessible(page);
          }
          await press(page, "Examples");
          await assertAccessible(page);
        },
        options,
      ));
  }

  test("on a phone each view's verdict is on the first screen", () =>
    visit(
      undefined,
      async (page) => {
        for (const [view, text] of [
          ["Layout", "Lakekeeper accepts this"],
          ["Simulate", ": accepted"],
          ["Audit", "In the listing"],
          ["Lance", "LanceDB takes the"],
        ]) {
          await show(page, view);
          await sees(page, text);
          assert.ok(
            (await page.getByText(text).filter({ visible: true }).first().boundingBox()).y < 600,
            view,
          );
        }
      },
      { viewport: { width: 360, height: 740 } },
    ));

  test("on a desktop the trees grow with the window", () =>
    visit(
      undefined,
      async (page) => {
        for (const view of ["Layout", "Simulate"]) {
          await show(page, view);
          await sees(page, LOADED[view]);
          assert.ok((await tree(page, "Catalog").boundingBox()).height > 900, view);
        }
      },
      { viewport: { width: 1440, height: 1400 } },
    ));

  test("opens every example", () =>
    visit(undefined, async (page) => {
      await press(page, "Examples");
      const examples = page.locator(".examples button");
      await examples.first().waitFor();
      const count = await examples.count();
      assert.ok(count > 15);
      for (let index = 0; index < count; index++) {
        await examples.nth(index).click();
        // The worker answers in order, so the example has been worked out once the link is.
        await copied(page, "Share");
        assert.equal(await page.locator(".stack > .notice.error").count(), 0);
        assert.equal(await page.getByText("Cannot be read").count(), 0);
        await press(page, "Examples");
      }
    }));

  test("shares its state without credentials, and a link calls nobody", async () => {
    let link;
    await visit(undefined, async (page) => {
      const profile = {
        type: "s3",
        bucket: "shared",
        region: "r",
        "sts-enabled": false,
        endpoint: "http://127.0.0.1:9",
      };
      const credential = {
        type: "s3",
        "credential-type": "access-key",
        "access-key-id": "hunter2",
        "secret-access-key": "hunter2",
      };
      await paste(
        page,
        "Storage profile text",
        JSON.stringify({ "storage-profile": profile, "storage-credential": credential }),
      );
      await show(page, "Lance");
      await field(page, "Connection string").fill("s3://user:hunter2@lake/db");
      await paste(page, "Options as JSON", '{"apiKey": "hunter2"');
      await press(page, "Share");
      link = await copied(page, "Copy it anyway");
      await page.waitForURL(link);
    });
    const state = inflateSync(Buffer.from(link.split("#v2.")[1], "base64url")).toString();
    assert.match(state, /shared/);
    assert.doesNotMatch(state, /hunter2/);

    await visit(
      undefined,
      async (page) => {
        const origins = new Set();
        page.context().on("request", (request) => origins.add(new URL(request.url()).origin));
        await page.reload();
        await sees(page, LOADED.Lance);
        await show(page, "Layout");
        await sees(tree(page, "Storage"), "s3://shared");
        assert.deepEqual([...origins], [new URL(link).origin]);

        await page.goto(link.slice(0, -9));
        await sees(page.getByRole("alert"), "This link is damaged");
        await page.goto(link.replace("#v2.", "#v3."));
        await sees(page.getByRole("alert"), "newer playground");
      },
      { url: link },
    );
  });

  test("works under a sub-path of a static host", async (t) => {
    const root = tempDir();
    assert.equal((await lakepath(["playground", "--out", join(root, "tools/lakepath")])).status, 0);
    const host = await serveFolders(root);
    t.after(host.stop);
    await visit(undefined, (page) => card(page, "europe.sales.orders").waitFor(), {
      url: `${host.url}/tools/lakepath/`,
    });
  });
});

test("the playground's server hands out only the site", async (t) => {
  const { url, stop } = await startLakepath(["playground", "--port", "0"]);
  t.after(stop);
  assert.equal((await fetch(`${url}/lakepath.wasm`)).headers.get("content-type"), "application/wasm");
  assert.equal((await fetch(`${url}/..%2fcli.js`)).status, 404);
  assert.equal((await fetch(url, { method: "POST" })).status, 405);
  for (const port of [new URL(url).port, "http"])
    assert.equal((await lakepath(["playground", "--port", port])).status, 2);
});
