// pkg/ to the JavaScript in dist/: an entry for each API and each way of finding the module.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { BUILD, DIST, ROOT } from "./paths.mjs";
import { Failure } from "./shell.mjs";

const FINDERS = ["node", "workerd", "edge-light", "bundled", "browser"];
const SELF_LOADING = { main: "slim.ts", edge: "edge/index.ts" };
const OTHERS = {
  slim: "pkg/slim.ts",
  adapters: "pkg/adapters/index.ts",
  "adapters-node": "pkg/entries/adapters-node.ts",
  node: "pkg/node/index.ts",
  testing: "pkg/testing/index.ts",
  cli: "pkg/cli/main.ts",
  "audit-worker": "pkg/cli/commands/audit/worker.ts",
};

/** Each is two lines: a loader, and the API. */
function writeEntries() {
  mkdirSync(join(BUILD, "entries"), { recursive: true });
  const pairs = Object.entries(SELF_LOADING).flatMap(([name, api]) =>
    [...FINDERS, "node-bundled"].map((loader) => {
      const path = join(BUILD, "entries", `${name}-${loader}.js`);
      writeFileSync(
        path,
        `import "../../pkg/entries/load-${loader}.ts";\nexport * from "../../pkg/${api}";\n`,
      );
      return [`${name}-${loader}`, path];
    }),
  );
  return Object.fromEntries(pairs);
}

/**
 * @param {string} name The module's, without `.wasm`.
 * @param {string} folder Where it was built, with its glue.
 * @param {import("esbuild").BuildOptions} options
 */
async function bundleWith(name, folder, options) {
  const { build } = await import("esbuild");
  /** @type {Record<string, string>} */
  const beside = {
    "#module": `./${name}.wasm`,
    "#module?module": `./${name}.wasm?module`,
    "#packed": `./${name}-packed.js`,
  };
  await build({
    absWorkingDir: ROOT,
    outdir: DIST,
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2023",
    tsconfigRaw: {},
    external: ["node:*", "aws4fetch", "@aws-sdk/*", "@smithy/*"],
    define: { MODULE_FILE: JSON.stringify(beside["#module"]) },
    plugins: [
      {
        name: "module",
        setup: ({ onResolve }) =>
          onResolve({ filter: /^#(module|packed)/ }, ({ path }) => ({ path: beside[path], external: true })),
      },
    ],
    ...options,
    alias: { "#bindings": join(folder, "lakepath.js"), ...options.alias },
  }).catch(() => {
    throw new Failure("bundling failed: see above");
  });
}

/**
 * @param {string} name
 * @param {string} folder
 * @param {boolean} dev
 */
function copyModule(name, folder, dev) {
  const module = join(folder, "lakepath.wasm");
  copyFileSync(module, join(DIST, `${name}.wasm`));
  const packed = deflateRawSync(readFileSync(module), { level: dev ? 1 : 9 }).toString("base64");
  writeFileSync(join(DIST, `${name}-packed.js`), `export default "${packed}";\n`);
}

/**
 * @param {{ whole: string, layout: string }} folders
 * @param {boolean} dev
 */
export async function bundle({ whole, layout }, dev) {
  const entryPoints = { ...writeEntries(), ...OTHERS };
  await bundleWith("lakepath", whole, { entryPoints, inject: ["pkg/entries/shared.ts"] });
  for (const finder of FINDERS) {
    await bundleWith("lakepath-layout", layout, {
      entryPoints: { [`layout-${finder}`]: "pkg/layout.ts" },
      alias: { "#find": join(ROOT, `pkg/entries/find-${finder}.ts`) },
    });
  }
  copyModule("lakepath", whole, dev);
  copyModule("lakepath-layout", layout, dev);
  copyFileSync(join(ROOT, "node_modules/fflate/LICENSE"), join(DIST, "fflate.LICENSE"));
}
