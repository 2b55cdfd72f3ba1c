import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { CRAWL_KEYS, startLakekeeper } from "../iceberg/lakekeeper.mjs";
import { needs, startPage } from "../support/index.mjs";

describe("snapshot and audit in a browser", await needs("chromium"), () => {
  test("name the setting that CORS needs, and work once it is set", async (t) => {
    let headers = {};
    const server = await startLakekeeper((_, body) => ({ headers, body: body ?? {} }));
    t.after(server.stop);
    const { page, stop } = await startPage({ source: 'export { audit, snapshot } from "lakepath";' });
    t.after(stop);
    const walkAndAudit = () =>
      page.evaluate(
        async ([url, keys]) => {
          const catalog = await main.snapshot(url, { warehouse: "demo", token: "t" });
          return main.audit({ catalog, listing: new File([new Uint8Array(keys)], "keys.gz") });
        },
        [server.url, [...gzipSync(readFileSync(CRAWL_KEYS))]],
      );

    await assert.rejects(walkAndAudit(), /LAKEKEEPER__ALLOW_ORIGIN=http:\/\/127\.0\.0\.1:\d+/);
    headers = { "access-control-allow-origin": "*", "access-control-allow-headers": "authorization" };
    const report = await walkAndAudit();
    assert.deepEqual([report.totals.objects, report.unclaimed.length], [14, 1]);

    const delegations = () =>
      new Set(
        server.requests
          .splice(0)
          .filter(({ method }) => method === "GET")
          .map(({ headers }) => headers["x-iceberg-access-delegation"]),
      );
    assert.deepEqual(delegations(), new Set([undefined]));
    headers["access-control-allow-headers"] += ", x-iceberg-access-delegation";
    await walkAndAudit();
    assert.deepEqual(delegations(), new Set(["client-managed"]));
  });
});
