import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { describe, test } from "node:test";
import { BUDGETS, gzippedSize, isUnoptimised, LAYOUT_WASM, ROOT, WASM } from "../support/index.mjs";

const ALLOWED_IMPORTS = [
  // Making and reading plain values, for serde-wasm-bindgen.
  "new new_from_slice set get get_with_ref_key length prototypesetcall from entries next done value call",
  "instanceof_Uint8Array instanceof_ArrayBuffer isSafeInteger Number Error isArray get_unchecked iterator",
  // A view of the module's own memory, which files are read into and written from.
  "buffer new_with_byte_offset_and_length",
  // A request's head, for web-sys.
  "url method headers",
].flatMap((line) => line.split(" "));

for (const [name, file, budget] of [
  ["whole", WASM, BUDGETS.wasm],
  ["small", LAYOUT_WASM, BUDGETS.layout],
]) {
  const bytes = readFileSync(file);

  test(`the ${name} module imports only helpers for values: no clock, randomness or IO`, () => {
    const names = WebAssembly.Module.imports(new WebAssembly.Module(bytes)).map(({ name }) =>
      name.replace(/^__wbg_|_[0-9a-f]{16}$/g, ""),
    );
    assert.deepEqual(
      names.filter((name) => !ALLOWED_IMPORTS.includes(name) && !name.startsWith("__wbindgen_")),
      [],
    );
  });

  describe(`the ${name} module, optimised`, { skip: isUnoptimised() && "this is a --dev build" }, () => {
    test("is within its size budget", () => {
      const size = gzippedSize(file);
      assert.ok(size <= budget, `${size} bytes gzipped, over ${budget}`);
    });

    test("names no folder of the machine that built it", () => {
      for (const folder of [ROOT, homedir()]) assert.equal(bytes.includes(`${folder}/`), false, folder);
    });
  });
}
