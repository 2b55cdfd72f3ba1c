import assert from "node:assert/strict";
import { test } from "node:test";
import { catalog, ok, refused } from "./client.mjs";

test("a request that traps the core gets a 500, and the next one a new instance", async () => {
  const instances = [];
  WebAssembly.Instance = class extends WebAssembly.Instance {
    isBroken = false;

    get exports() {
      const real = super.exports;
      const operation_step = (...args) => {
        if (this.isBroken) throw new WebAssembly.RuntimeError("unreachable");
        return real.operation_step(...args);
      };
      if (!instances.includes(this)) instances.push(this);
      return { ...real, operation_step };
    }
  };
  const causes = [];
  const { post } = catalog({ onError: (error) => causes.push(error.code) });
  await ok(post("namespace/a/create"));
  instances[0].isBroken = true;
  await refused(post("namespace/a/exists"), 500, 18);
  await ok(post("namespace/a/exists"));
  await ok(post("namespace/b/create"));
  assert.deepEqual([causes, instances.length], [["Internal"], 2]);
});
