import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { connect } from "lakepath";
import { LANCEDBS, needs, python } from "../../support/index.mjs";
import { catalog, keyOf, keysOf, ROOT } from "../client.mjs";

const SCRIPT = fileURLToPath(new URL("edge_spec.py", import.meta.url));
const spec = async (command, input) =>
  (await python(LANCEDBS[0], [SCRIPT, command], { input: JSON.stringify(input) })).json();

/** Calls every served operation, to success and to refusal. Gives each reply with its route's path. */
async function exercise() {
  const server = catalog({ managedVersioning: true, vend: () => ({ region: "auto" }) });
  const replies = [];
  const call = async (path, id, body, query = "") => {
    const isGet = /^namespace.*list$|^table$/.test(path);
    const reply = await (isGet ? server.get : server.post)(path.replace("{id}", id) + query, body);
    replies.push({ path: `/v1/${path}`, ...reply });
    return reply.body;
  };
  const properties = { owner: "data" };
  for (const id of ["a", "b", "a", "absent$child"]) await call("namespace/{id}/create", id, { properties });
  const db = await connect(ROOT, { manifestEnabled: true, storage: server.storage });
  await db.createTable("written", [{ id: 1, name: "x", vector: [1, 2] }], ["a"]);
  const declared = await call("table/{id}/declare", "a$new", { properties });
  await call("table/{id}/declare", "a$new");

  const { location } = await call("table/{id}/describe", "a$written");
  const [manifest] = await keysOf(server.storage, `${keyOf(location)}/_versions/`);
  const manifest_path = `${keyOf(declared.location)}/_versions/1.manifest-${crypto.randomUUID()}`;
  await server.storage.put(manifest_path, await server.storage.get(manifest));
  for (const id of ["a$new", "a$absent"])
    await call("table/{id}/version/create", id, { version: 1, manifest_path });

  const rows = tableToIPC(tableFromArrays({ id: [1] }));
  for (const _twice of [1, 2]) {
    await call("table/{id}/create", "a$served", rows, `?properties=${JSON.stringify(properties)}`);
    await call("table/{id}/tags/create", "a$served", { tag: "first", version: 1 });
  }
  for (const id of ["a$served", "a$absent"]) {
    await call("table/{id}/insert", id, rows);
    await call("table/{id}/merge_insert", id, rows, "?on=id&when_matched_update_all=true");
    await call("table/{id}/delete", id, { predicate: "id = 1" });
    const [tag, version] = ["first", 1];
    for (const [action, body] of [
      ["count_rows", { version }],
      ["stats"],
      ["restore", { version }],
      ["tags/list"],
      ["tags/version", { tag }],
      ["tags/update", { tag, version }],
      ["tags/delete", { tag }],
    ])
      await call(`table/{id}/${action}`, id, body);
  }
  await call("table/{id}/query", "a$absent", { k: 1, vector: {} });
  await call("table/batch-commit", "", { operations: [{ declare_table: { id: ["a", "batched"] } }] });
  await call("table/version/batch-create", "", { entries: [] });

  await call("table", "", undefined, "?limit=1");
  for (const id of ["$", "a", "absent"]) {
    for (const list of ["list", "table/list"])
      await call(`namespace/{id}/${list}`, id, undefined, "?limit=1");
    for (const action of ["describe", "exists"]) await call(`namespace/{id}/${action}`, id);
  }
  for (const id of ["a$written", "a$absent"]) {
    await call("table/{id}/describe", id, {
      load_detailed_metadata: true,
      check_declared: true,
      with_table_uri: true,
    });
    for (const action of ["exists", "version/list", "version/describe"])
      await call(`table/{id}/${action}`, id);
    await call("table/{id}/version/delete", id, { ranges: [{ start_version: 5, end_version: 6 }] });
    await call("table/{id}/deregister", id);
  }
  for (const _twice of [1, 2]) {
    await call("table/{id}/register", "a$again", { location: location.slice(`${ROOT}/`.length), properties });
    await call("table/{id}/rename", "a$new", { new_table_name: "renamed" });
    await call("table/{id}/drop", "a$renamed");
    await call("namespace/{id}/drop", "b");
  }
  return replies;
}

describe("the Lance Namespace spec", await needs(LANCEDBS[0]), () => {
  let routes;
  let replies;
  before(async () => {
    [routes, replies] = await Promise.all([spec("routes"), exercise()]);
  });

  test("every reply has a status and a body that its operation allows", async () => {
    const bodies = replies.flatMap(({ path, status, body }) => {
      const model = routes.find((route) => route.path === path).replies[status];
      assert.ok(model, `${path} may not answer ${status}`);
      return model === "None" || (model === "int" && Number.isInteger(body)) ? [] : [[model, body]];
    });
    const control = ["ListTablesResponse", { tables: [1] }];
    assert.deepEqual(await spec("validate", [...bodies, control]), [
      "ListTablesResponse: ('tables', 0) Input should be a valid string",
    ]);
  });

  test("every operation either succeeded there or answers Unsupported", async () => {
    const served = new Set(replies.filter(({ status }) => status === 200).map(({ path }) => path));
    assert.equal(served.size, 32);
    // Its answer is Arrow, which other tests read.
    served.add("/v1/table/{id}/query");
    const others = routes.filter(({ path }) => !served.has(path));
    assert.ok(others.length > 15);
    const { request } = catalog();
    for (const { method, path } of others) {
      const { status, body } = await request(method, path.replace(/\{\w+\}/g, "x"));
      assert.deepEqual([status, body.code], [406, 0], path);
    }
  });
});
