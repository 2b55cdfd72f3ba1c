import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { component } from "../../scripts/lib/components.mjs";
import { ROOT } from "../../scripts/lib/paths.mjs";
import { tempDir } from "./files.mjs";
import { isUnoptimised } from "./install.mjs";
import { listen, succeed } from "./processes.mjs";

/** Runs real Deno, like `succeed`: `deno(["run", "--allow-read", file])`. */
export async function deno(args, options) {
  return succeed(await component("deno"), args, options);
}

/** Bundles `{ entry }` (a file) or `{ source }` (text), finding "lakepath" from `resolveDir`. */
async function bundle({ entry, source, resolveDir = join(ROOT, "tests") }, options) {
  const { build } = await import("esbuild");
  const input = entry ? { entryPoints: [entry] } : { stdin: { contents: source, resolveDir } };
  const outdir = tempDir();
  const fixed = {
    bundle: true,
    format: "esm",
    platform: "browser",
    entryNames: "main",
    assetNames: "[name]",
  };
  await build({ ...input, ...fixed, outdir, tsconfigRaw: {}, logLevel: "silent", ...options });
  return outdir;
}

/**
 * Bundles a Worker as wrangler would and runs it in real workerd, with no Node compatibility and an R2
 * bucket bound as BUCKET. Further options go to Miniflare. Gives `{ url, miniflare, stop }`.
 */
export async function startWorker({ entry, source, resolveDir, ...options }) {
  const { Miniflare } = await import("miniflare");
  const folder = await bundle(
    { entry, source, resolveDir },
    { conditions: ["workerd", "worker"], loader: { ".wasm": "copy" } },
  );
  const miniflare = new Miniflare({
    host: "127.0.0.1",
    // Otherwise Miniflare downloads a sample of `request.cf`.
    cf: false,
    compatibilityDate: "2026-04-01",
    modules: true,
    modulesRoot: folder,
    modulesRules: [{ type: "CompiledWasm", include: ["**/*.wasm"] }],
    scriptPath: join(folder, "main.js"),
    r2Buckets: ["BUCKET"],
    ...options,
  });
  const stop = () => miniflare.dispose();
  try {
    return { url: (await miniflare.ready).origin, miniflare, stop };
  } catch (thrown) {
    await stop().catch(() => {});
    throw thrown;
  }
}

const MEDIA_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};

/** Serves the files of `folders`, the first that has one winning. Gives `{ url, stop }`. */
export function serveFolders(...folders) {
  const server = createServer(async (request, response) => {
    const path = normalize(new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html"));
    for (const folder of folders) {
      const body = await readFile(join(folder, path)).catch(() => undefined);
      if (body)
        return response
          .writeHead(200, { "content-type": MEDIA_TYPES[extname(path)] ?? "text/plain" })
          .end(body);
    }
    response.writeHead(404).end();
  });
  return listen(server);
}

/** A Playwright `Browser` on real Chromium that can reach only this machine. End it with `close()`. */
export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath: await component("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // An unoptimised module is over the 8 MB that a page may start without waiting.
      ...(isUnoptimised() ? ["--enable-features=WebAssemblyUnlimitedSyncCompilation"] : []),
    ],
  });
}

/** The same on a stock Firefox, which Playwright drives by WebDriver BiDi. It looks up no host name. */
export async function launchFirefox(options) {
  // From 1.65 on, Playwright starts with `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 lacks.
  const { firefox } = await import("playwright-for-firefox");
  return firefox.launch({
    ...options,
    channel: "moz-firefox",
    executablePath: await component("firefox"),
    // Without it, a release build ignores the setting of its settings server.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "services.settings.server": "data:,#remote-settings-dummy/v1",
      "app.update.enabled": false,
      "app.normandy.enabled": false,
      "toolkit.telemetry.enabled": false,
      "toolkit.telemetry.unified": false,
      // Firefox has no permission for the clipboard that a test could grant.
      "dom.events.testing.asyncClipboard": true,
    },
  });
}

/**
 * Runs `{ entry }` or `{ source }` as a module in Chromium, where its exports become `globalThis.main`.
 * Gives `{ page, stop }` with a Playwright `Page`.
 */
export async function startPage(module) {
  const server = await serveFolders(
    await bundle(module, { conditions: [] }),
    tempDir({ "index.html": "<!doctype html><title>test</title>" }),
    join(ROOT, "dist"),
  );
  const browser = await launchChromium();
  const stop = () => Promise.all([browser.close(), server.stop()]);
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.evaluate("import('/main.js').then((main) => { globalThis.main = main; })");
    return { page, stop };
  } catch (thrown) {
    await stop();
    throw thrown;
  }
}
