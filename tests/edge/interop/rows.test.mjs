import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { createHandler } from "lakepath/edge";
import { nodeListener } from "lakepath/node";
import { LANCEDBS, listen, needs, python, startPython, tempDir } from "../../support/index.mjs";
import { client, ok } from "../client.mjs";

const script = (name) => fileURLToPath(new URL(name, import.meta.url));

/** A server on a new folder. `asked` gathers the status and path of each request. */
async function served(t, auth) {
  const handler = createHandler({ root: tempDir(), auth });
  const asked = [];
  const logged = async (request) => {
    const response = await handler(request);
    asked.push(`${response.status} ${decodeURIComponent(new URL(request.url).pathname)}`);
    return response;
  };
  const { url, stop } = await listen(createServer(nodeListener(logged)));
  t.after(stop);
  return { uri: url, asked, handler };
}

describe("rows through Lance's clients", await needs(LANCEDBS[0]), () => {
  let lancedb;
  before(async () => {
    lancedb = await startPython(LANCEDBS[0], [script("edge_clients.py")]);
  });
  after(() => lancedb.stop());

  test("pylance's REST namespace deletes, merges, searches and counts", async (t) => {
    const { uri } = await served(t, "open");
    assert.deepEqual(await lancedb.ask({ task: "change", uri, token: "unused" }), {
      merged: [1, 1, 1],
      nearest: [5, 3],
      count: 2,
      stored: [2, 3, 5],
    });
  });

  test("LanceDB gets its own answers with the QueryTable pushdown", async (t) => {
    const { uri, asked } = await served(t, "open");
    const { own, pushed, failure } = await lancedb.ask({ task: "pushdown", uri, token: "unused" });
    assert.equal(failure, undefined);
    assert.deepEqual(pushed, [own, own]);
    assert.equal(asked.filter((request) => request === "200 /v1/table/pushed/query").length, 2 + 7);
  });
});

test(
  "DuckDB reads a namespace's tables with a token confined to it",
  await needs("duckdb-lance"),
  async (t) => {
    const { uri, handler } = await served(t, [
      { token: "admin", access: "write", namespace: "all" },
      { token: "acme", access: "read", namespace: ["acme"] },
    ]);
    const { post } = client(handler, { token: "admin" });
    for (const name of ["acme", "other"]) {
      await ok(post(`namespace/${name}/create`));
      await ok(
        post(
          `table/${name}$chunks/create`,
          [1, 2, 3].map((id) => ({ id, text: `${name} ${id}` })),
        ),
      );
    }
    await ok(post("table/acme$chunks/delete", { predicate: "id = 3" }));
    const queries = ["SELECT text FROM lake.chunks WHERE id > 1", "SELECT count(*) FROM lake.chunks"];
    const read = (namespace) =>
      python("duckdb-lance", [script("duckdb_client.py"), uri, namespace, "acme", ...queries]);
    assert.deepEqual(JSON.parse((await read("acme")).stdout), [[["acme 2"]], [[2]]]);
    await assert.rejects(read("other"), /confined/);
  },
);
