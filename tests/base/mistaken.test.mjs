import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLI, DATA, execute } from "../support/index.mjs";

const FOLDER = join(DATA, "mistaken");
const CASES = JSON.parse(readFileSync(join(FOLDER, "cases.json"), "utf8"));

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

for (const { id, command, right } of CASES) {
  test(id, async () => {
    const script = `lakepath() { "$NODE" "$CLI" "$@"; }; ${command}`;
    const options = { cwd: FOLDER, env: { NODE: process.execPath, CLI } };
    const { status, stdout, stderr } = await execute("sh", ["-c", script], options);
    const isRight = new Function("exit", "out", "stdout", "stderr", `return ${right}`);
    assert.ok(
      isRight(status, parsed(stdout), stdout, stderr),
      `${right}\nexit ${status}\n${stdout}${stderr}`,
    );
  });
}
