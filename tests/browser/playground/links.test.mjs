import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { deflateSync, inflateSync } from "node:zlib";
import { simulate } from "lakepath";
import { needs, ROOT, tempFile } from "../../support/index.mjs";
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
  show,
  tree,
  usePlayground,
} from "./session.mjs";

const EDITOR = "Storage profile text";
const PROFILE = '{"type": "gcs", "bucket": "shared"}';
const textOf = (link) => inflateSync(Buffer.from(link.split("#v2.")[1], "base64url")).toString();

const S3 = { type: "s3", bucket: "lake", "key-prefix": "wh", region: "auto", "sts-enabled": false };
const KEYS = {
  type: "s3",
  "credential-type": "access-key",
  "access-key-id": "hunter2",
  "secret-access-key": "hunter2",
};
const request = (more) => JSON.stringify({ "warehouse-name": "w", "storage-profile": S3, ...more });
const R2 = request({
  "storage-profile": { ...S3, "sts-enabled": true, endpoint: "https://a.r2.cloudflarestorage.com" },
  "storage-credential": {
    ...KEYS,
    "credential-type": "cloudflare-r2",
    token: "hunter2",
    "account-id": "hunter2",
  },
});

/** The link, whether or not the page asks first. */
async function copiedAnyway(page) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await press(page, "Share");
  for (;;) {
    const link = await page.evaluate(() => navigator.clipboard.readText());
    if (link) return link;
    if (await page.getByRole("dialog").isVisible()) break;
  }
  const link = await copied(page, "Copy it anyway");
  await press(page, "Cancel");
  return link;
}

/** Opens the page's link in a tab that knows nothing else. */
async function received(page) {
  const link = await copied(page, "Share");
  assert.doesNotMatch(textOf(link), /hunter2/);
  const tab = await page.context().newPage();
  await tab.goto(link);
  return tab;
}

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
        const link = await copiedAnyway(page);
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

  test("a link and a reload show the sender's verdict", () =>
    visit(undefined, async (page) => {
      const { "secret-access-key": _, ...halfKeys } = KEYS;
      for (const [text, verdict, finding] of [
        [
          `p = ${JSON.stringify(S3).replace('"lake"', 'os.environ["BUCKET"]').replace("false", "False")}`,
          "accepts",
          "unknown-variable",
        ],
        [
          request({ "storage-credential": halfKeys }),
          "refuses",
          '"storage-credential.secret-access-key" is missing',
        ],
        [
          request({
            "storage-credential": { type: "az", "credential-type": "shared-access-key", key: "hunter2" },
          }),
          "refuses",
          "not az",
        ],
        [
          request({ "storage-credential": { ...KEYS, "credential-type": "acces-key" } }),
          "refuses",
          "must be one of",
        ],
        [request({ "allowed-format-versions": [1], "default-format-version": 2 }), "refuses", "is not among"],
        [JSON.stringify({ ...S3, "path-style": true }), "accepts", 'ignores the key "path-style"'],
      ]) {
        await paste(page, EDITOR, text);
        await sees(card(page, "Findings"), finding);
        const tab = await received(page);
        await page.reload();
        for (const each of [tab, page]) {
          await sees(card(each, "Findings"), finding);
          await sees(each, `Lakekeeper ${verdict} this`);
        }
        await tab.close();
      }
    }));

  test("R2 with STS is accepted in Simulate, and in its link", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, R2);
      await show(page, "Simulate");
      await row(page, "Catalog", "customers").click();
      await press(page, "Drop");
      await sees(page, "Step 8 of 8");
      const tab = await received(page);
      await sees(tree(tab, "Storage"), "s3://lake");
      await show(tab, "Layout");
      await sees(tab, "Lakekeeper accepts this");
    }));

  test("a scenario keeps the UUIDs that its name gives", () =>
    visit("Simulate", async (page) => {
      const steps = [
        { op: "create-namespace", namespace: "a" },
        { op: "create-table", namespace: "a", name: "t" },
      ];
      const scenario = { name: "mine", "storage-profile": S3, "delete-profile": { type: "soft" }, steps };
      const uuid = simulate(scenario)[0].steps[1].location.slice(-36);
      steps.push({ op: "drop-table", namespace: "a", name: "t" }, { op: "undrop", uuid });
      await press(page, "Start from…");
      await page
        .getByRole("dialog")
        .locator("[type=file]")
        .setInputFiles(tempFile("mine.json", JSON.stringify(scenario)));
      await sees(page, "Step 4 of 4");
      await sees(card(await received(page), "Lakekeeper's answer"), `undrop ${uuid}: accepted`);
    }));

  test("Share asks first where the link would differ", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, PROFILE.slice(0, -1));
      await paste(page, "Table names", "a.b\na.c/d");
      await page.evaluate(() => navigator.clipboard.writeText("before"));
      await press(page, "Share");
      await sees(page.getByRole("dialog"), "The link has no profile");
      await sees(page.getByRole("dialog"), "a.c/d");
      await assertAccessible(page);
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "before");
    }));

  test("a reload keeps the text as it was typed, but no credential is stored", () =>
    visit(undefined, async (page) => {
      await paste(page, "Table names", "a.b/c\na.d#e");
      await paste(page, EDITOR, `// mine\n${R2.slice(0, -1)}`);
      await sees(page, "Cannot be read");
      await page.addInitScript(() => {
        window.found = JSON.stringify([sessionStorage, localStorage, history.state]);
      });
      await page.reload();
      await sees(page, "leaves out the credential");
      assert.equal(
        await field(page, EDITOR).innerText(),
        `// mine\n${R2.slice(0, -1).replaceAll("hunter2", "REDACTED")}`,
      );
      await sees(field(page, "Table names"), "a.d#e");
      assert.match(await page.evaluate("found"), /mine/);
      assert.doesNotMatch(await page.evaluate("found"), /hunter2/);
      assert.equal(await page.evaluate("sessionStorage.length + localStorage.length"), 0);
    }));

  test("after a reload, Back and Undo bring back the earlier work", () =>
    visit(undefined, async (page) => {
      await chooseExample(page, "A year's table, archived");
      await sees(page, "Step 7 of 7");
      await chooseExample(page, "dbt, run twice");
      await sees(page, "Step 4 of 4");
      await page.reload();
      for (const [go, text] of [
        [() => sees(page, "Step 4 of 4").then(() => page.goBack()), "Step 7 of 7"],
        [() => page.goForward(), "Step 4 of 4"],
        [() => press(page, "Undo"), "Step 7 of 7"],
      ]) {
        await go();
        await sees(page, text);
      }
    }));

  test("Simulate creates all of the Layout view's tables", () =>
    visit(undefined, async (page) => {
      const names = ["a/b", "c$", "d#", "e,f", ...Array.from({ length: 60 }, (_, index) => `t${index}`)];
      await paste(page, "Table names", names.map((name) => `ns.${name}`).join("\n"));
      await show(page, "Simulate");
      await sees(page, "Step 65 of 65");
    }));

  test("the version of Lakekeeper changes the answers, and is kept in a link", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, '{"type": "gcs", "bucket": "with_underscore", "key-prefix": "wh"}');
      await sees(page, "Lakekeeper accepts this");
      await field(page, "Lakekeeper version").selectOption("0.13");
      await sees(page, "Lakekeeper refuses this");
      await sees(await received(page), "Lakekeeper refuses this");

      await page.bringToFront();
      await paste(page, EDITOR, PROFILE);
      await paste(page, "Table names", "a.t");
      await field(page, "Lakekeeper version").selectOption("0.12");
      const nested = /gs:\/\/shared\/[\w-]{36}\/[\w-]{36}/;
      await sees(card(page, "a.t"), nested);
      await show(page, "Simulate");
      await sees(page, "on Lakekeeper 0.12");
      await press(page, "Upgrade to 0.13");
      await sees(page, "Step 3 of 3");
      await field(page, "Lakekeeper version").selectOption("0.13");
      await sees(page, "on Lakekeeper 0.13");
      const tab = await received(page);
      await sees(tab, "on Lakekeeper 0.13");
      await show(tab, "Layout");
      await sees(card(tab, "a.t"), nested);
    }));

  test("the focus stays in sight after a fix and after “Show me”", () =>
    visit(undefined, async (page) => {
      await card(page, "Findings").getByRole("button", { name: "Show me" }).first().press("Enter");
      await sees(page.locator(":focus"), "What happens if I change that?");
      await show(page, "Layout");
      await paste(page, EDITOR, '{"type": "gcs", "bucket": "shared", "key_prefix": "wh"}');
      await page.getByRole("button", { name: "Rename to" }).press("Enter");
      await sees(field(page, EDITOR).and(page.locator(":focus")), "key-prefix");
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
