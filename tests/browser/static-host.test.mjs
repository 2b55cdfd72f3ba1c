import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { makeSite, startStaticHost } from "../base/static-host.mjs";
import { needs, startPage } from "../support/index.mjs";

const source = `
  import { connect } from "lakepath";

  export async function nearest(url) {
    const table = await (await connect(url)).openTable("items");
    const rows = await table.search([5.25, 1]).where("id < ?", [100]).limit(2).toArray();
    return rows.map(({ id }) => id);
  }`;

describe("a static host from a page of another origin", await needs("chromium"), () => {
  let started;
  before(async () => {
    started = await startPage({ source });
  });
  after(() => started.stop());

  async function hosted(t, habits) {
    const made = await makeSite();
    const host = await startStaticHost(made.site, habits);
    t.after(host.stop);
    return {
      ...made,
      host,
      nearest: () => started.page.evaluate((url) => main.nearest(url), `${host.url}/my data`),
    };
  }

  for (const habits of [{}, { ranges: false }, { absent: 403 }, { absent: "page" }]) {
    test(`it is searched, and the browser's cache hides no change: ${JSON.stringify(habits)}`, async (t) => {
      const { nearest, table, publish, host } = await hosted(t, habits);
      assert.deepEqual(await nearest(), [6, 4]);
      await table.delete("id = 6");
      await assert.rejects(nearest(), /has a version that lakepath-listing.json lacks/);
      await publish();
      assert.deepEqual(await nearest(), [4, 7]);
      assert.ok(
        host.requests.every(({ method }) => method === "GET"),
        "a host need not answer a preflight",
      );
      assert.equal(
        host.requests.some(({ status }) => status === 206),
        habits.ranges !== false,
      );
    });
  }

  test("a host without CORS headers is named as the cause", async (t) => {
    await assert.rejects((await hosted(t, { cors: false })).nearest(), /CORS/);
  });
});
