import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { describe, test } from "node:test";
import { BUDGETS, gzippedSize, ROOT, WASM } from "../support/index.mjs";

const bytes = readFileSync(WASM);
const module = new WebAssembly.Module(bytes);
const isUnoptimised = WebAssembly.Module.customSections(module, "name").length > 0 && !process.env.CI;

test("the module imports only helpers for bytes, text and callbacks: no clock, randomness or IO", () => {
  const names = WebAssembly.Module.imports(module).map(({ name }) =>
    name.replace(/^__wbg_|_[0-9a-f]{16}$/g, ""),
  );
  const allowed = [
    "call",
    "new",
    "new_from_slice",
    ...["generic", "init_externref_table", "throw", "rethrow"].map((name) => `__wbindgen_${name}`),
  ];
  assert.deepEqual(
    names.filter((name) => !allowed.includes(name)),
    [],
  );
});

describe("the optimised module", { skip: isUnoptimised && "this is a --dev build" }, () => {
  test("is within its size budget", () => {
    const size = gzippedSize(WASM);
    assert.ok(size <= BUDGETS.wasm, `${size} bytes gzipped, over ${BUDGETS.wasm}`);
  });

  test("names no folder of the machine that built it", () => {
    for (const folder of [ROOT, homedir()]) assert.equal(bytes.includes(`${folder}/`), false, folder);
  });
});
