// The package as users get it: packed, installed outside the checkout, and loaded by each runtime.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as support from "../support/index.mjs";
import { assertWorks, LAYOUT_PROBE, LAYOUT_RESULT, PROBE, PROBE_RESULT } from "./probe.mjs";

const { ROOT, needs, succeed } = support;

const tarball = await support.pack();
const cwd = await support.installInProject(tarball);

function write(name, content) {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

const tool = (name) => join(ROOT, "tests/node_modules/.bin", name);
const MAIN = `import * as lakepath from "lakepath";\n${PROBE}`;

test("the command and the API work in Node", () => assertWorks(cwd));

test("the installed package is within its size budget and has each module once", () => {
  const size = support.folderSize(join(cwd, "node_modules"));
  assert.ok(
    support.isUnoptimised() || size <= support.BUDGETS.installed,
    `${size} bytes, over the budget of ${support.BUDGETS.installed}`,
  );
  const files = readdirSync(join(cwd, "node_modules/lakepath"), { recursive: true });
  assert.deepEqual(
    files.filter((file) => file.endsWith(".wasm")),
    ["dist/lakepath-layout.wasm", "dist/lakepath.wasm"],
  );
});

test("lakepath/slim says what it lacks, then takes the module by hand", async () => {
  const script = `
    import assert from "node:assert/strict";
    import { readFileSync } from "node:fs";
    import * as lakepath from "lakepath/slim";
    ${PROBE}
    await assert.rejects(probe(), /call "init" first/);
    lakepath.init(readFileSync(new URL(import.meta.resolve("lakepath/lakepath.wasm"))));
    console.log(await probe());`;
  assert.deepEqual(
    (await succeed(process.execPath, [write("slim.js", script)], { cwd })).json(),
    PROBE_RESULT,
  );
});

test(
  "it works in Deno, local folders included, with only the permission to read",
  await needs("deno"),
  async () => {
    const script = `${MAIN}
    console.log(await probe());
    console.log(JSON.stringify(await (await lakepath.connect(Deno.args[0])).tableNames()));`;
    const args = [
      "run",
      "--no-lock",
      "--allow-read",
      write("deno.js", script),
      support.fixture("mixed").root,
    ];
    assert.deepEqual((await support.deno(args, { cwd })).lines(), [PROBE_RESULT, ["orders", "users"]]);
  },
);

test("it works in workerd", async (t) => {
  const entry = write(
    "worker.js",
    `${MAIN}\nexport default { fetch: async () => new Response(await probe()) };`,
  );
  const worker = await support.startWorker({ entry });
  t.after(worker.stop);
  assert.deepEqual(await (await fetch(worker.url)).json(), PROBE_RESULT);
});

test("lakepath/layout says what it lacks, then finds its module in Node and workerd", async (t) => {
  const layout = `import * as lakepath from "lakepath/layout";\n${LAYOUT_PROBE}`;
  const script = `import assert from "node:assert/strict"; ${layout}
    assert.throws(() => lakepath.sameName("a", "b"), /call "init" first/);
    assert.equal(lakepath.connect, undefined);
    console.log(await probe());`;
  const { json } = await succeed(process.execPath, [write("layout.js", script)], { cwd });
  assert.deepEqual(json(), LAYOUT_RESULT);
  const source = `${layout}\nexport default { fetch: async () => new Response(await probe()) };`;
  const worker = await support.startWorker({ entry: write("layout-worker.js", source) });
  t.after(worker.stop);
  assert.deepEqual(await (await fetch(worker.url)).json(), LAYOUT_RESULT);
});

test("publint finds nothing", () => succeed(tool("publint"), ["run", "--strict", tarball]));

test("every entry's types resolve", () =>
  succeed(tool("attw"), [
    tarball,
    "--profile",
    "esm-only",
    "--no-definitely-typed",
    "--exclude-entrypoints",
    "lakepath.wasm",
    "lakepath-layout.wasm",
  ]));

test("the types hold in a strict project, with the browser's library or with Node's", async () => {
  const anywhere = ["", "/layout", "/slim", "/adapters", "/edge", "/testing"];
  const node = ["--lib", "es2023", "--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
  for (const [entries, library] of [
    [anywhere, ["--lib", "es2023,dom"]],
    [[...anywhere, "/node"], node],
  ]) {
    const exports = entries.map((entry, index) => `export * as e${index} from "lakepath${entry}";`);
    const source = [readFileSync(new URL("typed-program.txt", import.meta.url)), ...exports].join("\n");
    const options = ["--noEmit", "--strict", "--module", "nodenext", ...library];
    await succeed(join(ROOT, "node_modules/.bin/tsc"), [...options, write("types.ts", source)], { cwd });
  }
});
