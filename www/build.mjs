// Bundles the playground against the built package. The site expects lakepath.wasm beside it:
// `lakepath playground` serves the package's one copy there, and `--out` copies it.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** @param {{ outdir: string, dev?: boolean }} options */
export async function buildPlayground({ outdir, dev = false }) {
  await build({
    absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
    entryPoints: {
      index: "index.html",
      icon: "icon.svg",
      main: "main.tsx",
      worker: "worker/main.ts",
      style: "styles/index.css",
    },
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    target: ["chrome123", "firefox121", "safari17.5"],
    loader: { ".html": "copy", ".svg": "copy" },
    minify: !dev,
  });
}
