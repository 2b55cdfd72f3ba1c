import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { deflateSync, inflateSync } from "node:zlib";
import { needs, ROOT } from "../../support/index.mjs";
import {
  card,
  chooseExample,
  copied,
  field,
  paste,
  row,
  sees,
  show,
  tree,
  usePlayground,
} from "./session.mjs";

const EDITOR = "Storage profile text";
const PROFILE = '{"type": "gcs", "bucket": "shared"}';
const textOf = (link) => inflateSync(Buffer.from(link.split("#v1.")[1], "base64url")).toString();

describe("links", await needs("chromium"), () => {
  const visit = usePlayground();

  test("no pasted text reaches the address or the history", () =>
    visit(undefined, async (page) => {
      const snapshot = readFileSync(join(ROOT, "examples/audit/snapshot.json"), "utf8").replaceAll(
        "customer",
        "hunter2",
      );
      const pastes = [
        [EDITOR, `curl -su a:hunter2 http://localhost -d '{"storage-profile": ${PROFILE}}'`],
        [EDITOR, "# the key is hunter2\ntype: gcs\nbucket: shared\nremark: hunter2"],
        [
          EDITOR,
          '{"type": "s3", "endpoint": "https://a:hunter2@b.test/?x=hunter2", "sts-session-tags": {"a": "hunter2"}}',
        ],
        ...["https://a:hunter2#1@b.test", "https://a:hunter2?1@b.test", "a:hunter2@b.test:9000"].map(
          (endpoint) => [EDITOR, JSON.stringify({ type: "s3", endpoint })],
        ),
        [EDITOR, "hunter2 is no profile {"],
        [EDITOR, snapshot],
        ["Table names", "a.kept\nhunter2\nexport KEY=a.hunter2\nuser:hunter2@db.example.com"],
      ];
      const check = async (what) => {
        const link = await copied(page, "Share");
        await page.waitForURL(link);
        assert.doesNotMatch(
          textOf(link) + JSON.stringify(await page.evaluate("history.state")),
          /hunter2/,
          what,
        );
        return textOf(link);
      };
      for (const [editor, text] of pastes) {
        await paste(page, editor, text);
        await check(text);
      }
      await show(page, "Lance");
      await paste(
        page,
        "Options as JSON",
        '{"storageOptions": {"region": "r", "mine": "hunter2"}, "note": "hunter2"}',
      );
      for (const uri of ["az://c/db?x=hunter2", "AccountName=a;Pass=hunter2", "s3://id:a/hunter2@lake/db"]) {
        await field(page, "Connection string").fill(uri);
        assert.match(await check(uri), /a\.kept/);
      }
    }));

  test("a reload says that the credential is left out", () =>
    visit(undefined, async (page) => {
      await paste(
        page,
        EDITOR,
        `{"storage-profile": ${PROFILE}, "storage-credential": {"type": "gcs", "key": "hunter2"}}`,
      );
      await sees(page, "gs://shared");
      await page.reload();
      await sees(page, "leaves out the credential");
      await sees(tree(page, "Storage"), "gs://shared");
      assert.doesNotMatch(await field(page, EDITOR).innerText(), /REDACTED/);
    }));

  test("a reload with a typing mistake keeps the last profile that could be read", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, PROFILE);
      await sees(page, "gs://shared");
      await paste(page, EDITOR, PROFILE.slice(0, -1));
      await page.waitForFunction(() => history.state.shared.leftOut.includes("unreadable"));
      await page.reload();
      await sees(page, "which could not be read");
      await sees(tree(page, "Storage"), "gs://shared");
    }));

  test("a link opens on the sender's warehouse, step and table", async () => {
    let link;
    await visit(undefined, async (page) => {
      await chooseExample(page, "Two warehouses in a bucket");
      await paste(
        page,
        EDITOR,
        `{"warehouses": [{"name": "a", "storage-profile": {"type": "gcs", "bucket": "other"}}, {"name": "b", "storage-profile": ${PROFILE}}]}`,
      );
      await field(page, "Warehouse").selectOption("b");
      await row(page, "Catalog", "customers").click();
      await chooseExample(page, "A year's table, archived");
      await sees(page, "Step 7 of 7");
      await page.getByRole("slider").fill("5");
      await card(page, "europe.sales.orders").waitFor();
      await row(page, "Catalog", "archive").click();
      link = await copied(page, "Share");
    });
    await visit(
      undefined,
      async (page) => {
        await sees(page, "Step 5 of 7");
        await card(page, "archive").waitFor();
        await show(page, "Layout");
        await sees(card(page, "europe.customers"), "gs://shared");
      },
      { url: link },
    );
  });

  test("a link of the first release opens whole", () =>
    visit(undefined, async (page) => {
      const released = {
        view: "simulate",
        profile: `# mine\nstorage-profile: ${PROFILE}\nstorage-credential: REDACTED`,
        names: "a.b\nalone",
        other: { type: "default" },
        scenario: {
          "storage-profile": JSON.parse(PROFILE),
          steps: [{ op: "create-namespace", namespace: ["old"] }],
        },
        uri: "s3://lake/db",
        options: "{}",
      };
      await page.goto(`${page.url()}#v1.${deflateSync(JSON.stringify(released)).toString("base64url")}`);
      await row(page, "Catalog", "old").waitFor();
      await sees(page, "leaves out the credential");
      await show(page, "Layout");
      await row(page, "Catalog", "alone").waitFor();
      await sees(field(page, EDITOR), "# mine");
    }));
});
