// Cases run in a child process, under caps on memory: the test file starts itself again.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { LakepathError, preview } from "lakepath";
import { launch } from "../support/processes.mjs";

export const MIB = 2 ** 20;

/** In MiB: the module's memory, JavaScript's heap, and what the process may hold beside the module's. */
const DEFAULT_CAPS = { module: 64, heap: 128, host: 256 };
/** It only catches hangs. */
export const KILL_AFTER_MS = 120_000;

const isChild = "LAKEPATH_CAPPED" in process.env;
const cases = new Map();
const instances = [];

export const moduleBytes = () => instances[0].exports.memory.buffer.byteLength;

function makeNormalCall() {
  const layout = { type: "full-hierarchy", namespace: "{name}", tabular: "{name}" };
  assert.equal(preview(layout, "a", "b").key, "warehouse/a/b");
}

/** In the child: runs the case that each line of input names. The first failure ends the process. */
async function serve() {
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...given) {
      super(...given);
      instances.push(this);
    }
  };
  makeNormalCall();
  for await (const name of createInterface({ input: process.stdin })) {
    const { body, caps } = cases.get(name);
    await body();
    makeNormalCall();
    assert.equal(instances.length, 1, "the module's instance was replaced");
    const peak = Math.ceil(process.resourceUsage().maxRSS / 1024);
    assert(peak <= caps.module + caps.host, `the process took ${peak} MiB`);
    globalThis.gc();
    console.log("passed");
  }
  process.exit();
}

export const nodeFlags = ({ module, heap } = DEFAULT_CAPS) => [
  `--wasm-max-mem-pages=${module * 16}`,
  `--max-old-space-size=${heap}`,
];

function startChild(caps) {
  const env = { LAKEPATH_CAPPED: "true" };
  return launch(process.execPath, [...nodeFlags(caps), "--expose-gc", process.argv[1]], { env });
}

/** Gives why the case failed, or nothing. */
async function failureOf(name, { child, printed, ended, stop }) {
  const timer = setTimeout(stop, KILL_AFTER_MS);
  child.stdin.write(`${name}\n`);
  const failure = await Promise.race([
    once(child.stdout, "data").then(() => undefined),
    ended.then(([code, signal]) => `the process ended with ${code ?? signal}\n${printed.stderr}`),
  ]);
  clearTimeout(timer);
  return failure;
}

/** Lets the child exit by itself, so that it removes its temporary files. */
function finish({ child, ended }) {
  child.stdin.end();
  return ended;
}

/** Cases under the default caps share a process, and so an instance, until one fails. */
let shared;

if (isChild) setImmediate(serve);
else after(() => shared && finish(shared));

/** A test that `body` ends within the caps and leaves the instance working. `breaks` expects it not to. */
export function capped(name, body, { breaks, ...given } = {}) {
  const caps = { ...DEFAULT_CAPS, ...given };
  assert(!cases.has(name), `two cases are named "${name}"`);
  cases.set(name, { body, caps });
  if (isChild) return;
  test(name, async () => {
    const isShared = Object.keys(given).length === 0;
    const runner = (isShared && shared) || startChild(caps);
    const failure = await failureOf(name, runner);
    if (isShared) shared = failure ? undefined : runner;
    else await finish(runner);
    if (breaks) assert.match(failure ?? "it passed", breaks);
    else if (failure) assert.fail(failure);
  });
}

/** `expected` is matched against "Code: message". */
export async function assertRefused(call, expected) {
  await assert.rejects(
    async () => call(),
    (error) => {
      if (!(error instanceof LakepathError) || error.code === "Internal") throw error;
      assert.match(`${error.code}: ${error.message}`, expected);
      return true;
    },
  );
}

/** A capped test for each row of `[name, call, expected, caps]`. */
export function refusals(rows) {
  for (const [name, call, expected, caps] of rows) {
    capped(`refuses ${name}`, () => assertRefused(call, expected), caps);
  }
}

/** A capped test for each row of `[name, limit, call, expected, caps]`: `call` takes no more than `limit`. */
export function boundaries(rows) {
  for (const [name, limit, call, expected, caps] of rows) {
    const body = async () => {
      await assertRefused(() => call(limit + 1), expected);
      await call(limit);
    };
    capped(`${name}: ${limit} and no more`, body, caps);
  }
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
