import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { check } from "lakepath";
import { needs, succeed } from "../../support/index.mjs";
import { copied, field, paste, press, sees, tree, usePlayground } from "./session.mjs";

const EDITOR = "Storage profile text";
const BODY = `{"warehouse-name": "w", "storage-credential": {"type": "s3", "credential-type": "access-key", "aws-access-key-id": "id", "aws-secret-access-key": "\${SECRET}"}, "storage-profile": {"type": "s3", "bucket": "mine", "region": "r", "sts-enabled": false, "storage-layout": {"type": "tabular-only", "tabular": "{uuid}"}}}`;
const TEXTS = {
  "single quotes": `curl -su a:pw "$URL" -H 'x-project-id: p' -d '${BODY}'`,
  "double quotes": `curl -su a:pw "$URL" -d "${BODY.replaceAll('"', '\\"')}"`,
  "a here-document": `curl "$URL" -d @- <<END\n${BODY}\nEND`,
  Python: `requests.post(url, json=${BODY.replace("false", "False").replaceAll('"', "'")})`,
  YAML: '# é😀 ours\nstorage-profile:\n  type: s3\n  bucket: mine # kept\n  region: r\n  sts-enabled: false\n  storage-layout:\n    type: tabular-only\n    tabular: "{uuid}"\nother: 1',
};

/** What a shell would send, with a `curl` that prints its body. */
const sent = async (command) =>
  JSON.parse(
    (
      await succeed(
        "bash",
        ["-c", `curl() { if [ "\${*: -1}" = @- ]; then cat; else printf %s "\${*: -1}"; fi; }\n${command}`],
        { env: { SECRET: "s" } },
      )
    ).stdout,
  );

describe("the Layout form", await needs("chromium"), () => {
  const visit = usePlayground();
  const storage = (page) => field(page, "Storage").and(page.getByRole("combobox"));

  for (const [form, text] of Object.entries(TEXTS)) {
    test(`edits ${form} in place`, () =>
      visit(undefined, async (page) => {
        await paste(page, EDITOR, text);
        await sees(tree(page, "Storage"), "s3://mine");
        await storage(page).selectOption("gcs");
        await sees(field(page, EDITOR), /gcs.*/);
        assert.match(await copied(page, "Copy"), /^(?!.*region).*mine/s);
        await storage(page).selectOption("s3");
        await sees(field(page, EDITOR), /region/);
        await sees(tree(page, "Storage"), "s3://mine");
        assert.equal(await copied(page, "Copy"), text);

        await field(page, "Table template").press("End");
        await page.keyboard.type("'s");
        await sees(tree(page, "Storage"), /'s$/);
        const [before, after] = text.split(/["'\\]+\{uuid\}["'\\]+/);
        const edited = await copied(page, "Copy");
        assert.ok(edited.startsWith(before) && edited.endsWith(after), edited);

        await field(page, "Layout").selectOption("full-hierarchy");
        await sees(tree(page, "Storage"), /^europe-/);
        const result = await copied(page, "Copy");
        const profile = text.startsWith("curl") ? await sent(result) : check(result).profiles[0];
        assert.deepEqual(profile["storage-profile"]["storage-layout"], {
          type: "full-hierarchy",
          namespace: "{name}-{uuid}",
          tabular: "{uuid}'s",
        });
      }));
  }

  test("curl sends the user's own request, with its variables", () =>
    visit(undefined, async (page) => {
      await paste(page, EDITOR, BODY);
      await sees(tree(page, "Storage"), "s3://mine");
      assert.deepEqual(await sent(await copied(page, "curl")), JSON.parse(BODY.replace(/\$\{SECRET\}/, "s")));
    }));

  test("says so before it replaces a text that it cannot edit", () =>
    visit(undefined, async (page) => {
      const text =
        "shared: &layout {type: tabular-only, tabular: 't-{uuid}'}\nstorage-profile: {type: gcs, bucket: mine, storage-layout: *layout}";
      await paste(page, EDITOR, text);
      await sees(tree(page, "Storage"), "gs://mine");
      await field(page, "Table template").fill("u-{uuid}");
      await press(page.getByRole("dialog"), "Cancel");
      assert.equal(await copied(page, "Copy"), text);
      await field(page, "Table template").fill("u-{uuid}");
      await press(page, "Replace");
      await sees(tree(page, "Storage"), /^u-/);
    }));
});
