import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { component } from "../../scripts/lib/components.mjs";
import { ROOT } from "../../scripts/lib/paths.mjs";
import { awayFromAws } from "./minio.mjs";
import { launch, succeed } from "./processes.mjs";

/** The components that hold real Python LanceDB with its pylance, newest first. */
export const LANCEDBS = ["lancedb-0.42.1", "lancedb-0.30.2"];

const confined = async (options) => ({ ...options, env: { ...(await awayFromAws()), ...options?.env } });

/** Runs a component's Python, like `succeed`: `python(LANCEDBS[0], ["script.py", root])`. */
export async function python(name, args, options) {
  return succeed(await component(name), args, await confined(options));
}

/**
 * Keeps a script running that answers each JSON line on its input with one on its output, since
 * importing LanceDB takes seconds. Gives `{ ask, stop }`.
 */
export async function startPython(name, args, options) {
  const { child, printed, stop } = launch(await component(name), ["-u", ...args], await confined(options));
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const ask = async (question) => {
    child.stdin.write(`${JSON.stringify(question)}\n`);
    const { done, value } = await answers.next();
    if (done) throw new Error(`${name} ended early\n${printed.stderr}`);
    printed.stdout = "";
    return JSON.parse(value);
  };
  return { ask, stop };
}

/**
 * Runs a script of tests/lance/interop for as long as the suite that calls this. Gives a function that calls one of
 * the script's by name: `await lancedb("delete", root, "id < 10")`.
 */
export function lancedbJudge(release, script = "lance_files.py") {
  let judge;
  before(async () => {
    judge = await startPython(release, ["-B", join(ROOT, "tests/lance/interop", script)]);
  });
  after(() => judge.stop());
  return async (...call) => {
    const { value, error } = await judge.ask(call);
    assert.equal(error, undefined, error);
    return value;
  };
}
