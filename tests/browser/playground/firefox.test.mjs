// Runs each view's main tests again, in Firefox. Its driver can neither choose a folder nor drop anything.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { onlyWithAll, succeed } from "../../support/index.mjs";

/** How the tests' names start, by file. */
const MAIN_TESTS = {
  layout: ["underlines a warning", "keeps the form and the text in step"],
  simulate: ["creates, renames, moves, drops and undoes by keyboard", "plans a move as sentences"],
  audit: ["draws the sample as a treemap", "audits the user's files", "shows the sample's orphans"],
  links: ["a link of the first release opens whole"],
  lance: ["opens a bucket read-only"],
  "lance-rows": ["the demo's rows are paged"],
};

describe("the playground in Firefox", await onlyWithAll("firefox", "chromium", "minio"), () => {
  for (const [name, starts] of Object.entries(MAIN_TESTS)) {
    test(name, async () => {
      const file = fileURLToPath(new URL(`${name}.test.mjs`, import.meta.url));
      const options = ["--test-reporter=tap", `--test-name-pattern=^(${starts.join("|")})`];
      const { stdout } = await succeed(process.execPath, [...options, file], {
        env: { LAKEPATH_BROWSER: "firefox" },
      });
      assert.match(stdout, new RegExp(`^# pass ${starts.length}$`, "m"), "each named test has run");
    });
  }
});
