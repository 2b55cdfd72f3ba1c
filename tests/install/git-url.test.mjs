import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installInProject, ROOT, succeed } from "../support/index.mjs";
import { assertWorks } from "./probe.mjs";

const skip =
  (process.env.CI !== "true" && "it builds the last commit from nothing, which takes minutes: set CI=true") ||
  (!existsSync(join(ROOT, ".git")) && "this is no git checkout");

test("a git URL installs a working command and API", { skip }, async () => {
  const commit = (await succeed("git", ["rev-parse", "HEAD"])).stdout.trim();
  await assertWorks(await installInProject(`git+file://${ROOT}#${commit}`, { timeout: 1_100_000 }));
});
