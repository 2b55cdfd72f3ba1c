import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { connect, connectNamespace } from "lakepath";
import { memory } from "lakepath/adapters";
import { createHandler } from "lakepath/edge";
import { seeded } from "../support/index.mjs";
import {
  allPages,
  catalog,
  client,
  keyOf,
  keysOf,
  NAMED,
  ok,
  ROOT,
  refused,
  UUID,
  watched,
} from "./client.mjs";

const bytes = (text) => new TextEncoder().encode(text);

async function withTable(options) {
  const server = catalog(options);
  await ok(server.post("namespace/prod/create"));
  const { location } = await ok(server.post("table/prod$items/declare"));
  return { ...server, location, folder: keyOf(location) };
}

describe("operations", () => {
  test("a table is declared, described, renamed and dropped", async () => {
    const { post, get, location, folder, storage } = await withTable();
    assert.match(location, /^s3:\/\/lake\/db\/[0-9a-f]{8}_prod\$items$/);
    await ok(
      post("table/prod%24items/rename?delimiter=%24", { id: ["prod", "items"], new_table_name: "goods" }),
    );
    const described = await ok(post("table/prod$goods/describe?check_declared=true"));
    assert.deepEqual([described.location, described.is_only_declared], [location, true]);
    assert.deepEqual(await ok(get("namespace/prod/table/list?include_declared=false")), { tables: [] });
    await ok(post("table/prod$goods/drop"));
    assert.deepEqual(await keysOf(storage, folder), []);
  });

  test("refusals have the spec's status and code", async () => {
    const { post } = await withTable();
    await refused(post("namespace/absent/describe"), 404, 1);
    await refused(post("namespace/prod/create"), 409, 2);
    await refused(post("namespace/prod/drop"), 409, 3);
    await refused(post("table/prod$absent/exists"), 404, 4);
    await refused(post("table/prod$items/declare"), 409, 5);
    await refused(post("table/prod$items/version/describe", { version: 7 }), 404, 11);
    await refused(post("table/prod$items/describe", { branch: "dev" }), 406, 0);
    await refused(post("table/prod$items/update", "x".repeat(2 << 20)), 406, 0);
  });

  test("a GET never writes", async () => {
    const { get, post } = await withTable();
    const reply = await get("table/prod$items/drop");
    assert.deepEqual([reply.status, reply.headers.get("allow")], [405, "POST"]);
    await ok(post("table/prod$items/exists"));
  });

  test("reads make no write, also before a catalog exists", async () => {
    const methods = new Set();
    const { get, post } = catalog({
      storage: watched(memory(), (method) => methods.add(method)),
      layout: NAMED,
    });
    await ok(get("namespace/$/table/list"));
    await ok(get("table"));
    await refused(post("table/items/describe"), 404, 4);
    assert.deepEqual([methods.has("list"), methods.has("put"), methods.has("delete")], [true, false, false]);
  });

  test("another delimiter lets a name hold a dollar", async () => {
    const { post, get } = await withTable();
    await ok(post("namespace/prod::us$d/create?delimiter=::"));
    await ok(post("table/prod::us$d::rates/declare?delimiter=::"));
    assert.deepEqual((await ok(get("namespace/::/list?delimiter=::"))).namespaces, ["prod"]);
    assert.deepEqual((await ok(get("table?delimiter=::"))).tables, ["prod::items", "prod::us$d::rates"]);
  });

  test("it reads what Lance's clients send: + for a space, and null for no body", async () => {
    const { post, get } = catalog();
    await ok(post("namespace/a+b%2Bc/create", "null"));
    assert.deepEqual(await ok(get("namespace/$/list")), { namespaces: ["a b+c"] });
  });

  test("a staged version is published once", async () => {
    const { post, folder, storage } = await withTable({ managedVersioning: true });
    assert.equal((await ok(post("table/prod$items/describe"))).managed_versioning, true);
    const create = async (version, content) => {
      const manifest_path = `${folder}/_versions/${version}.manifest-${crypto.randomUUID()}`;
      await storage.put(manifest_path, bytes(content));
      return post("table/prod$items/version/create", { version, manifest_path, naming_scheme: "V1" });
    };
    for (const version of [1, 2, 3]) await ok(create(version, "first"));
    await refused(create(3, "second"), 409, 14);
    await ok(post("table/prod$items/version/delete", { ranges: [{ start_version: 1, end_version: 2 }] }));
    const versions = await allPages(
      post,
      "table/prod$items/version/list?limit=1&descending=true",
      "versions",
    );
    assert.deepEqual(
      versions.map(({ manifest_path }) => manifest_path),
      [3, 2].map((version) => `${folder}/_versions/${version}.manifest`),
    );
  });

  test("lakepath's own REST client works against it, under a base path", async () => {
    const { handler } = catalog({ basePath: "/lake/" });
    const fetch = (url, init) => handler(new Request(url, init));
    const db = await connectNamespace("rest", { uri: "http://catalog.test/lake" }, { fetch });
    await db.createNamespace(["prod"]);
    await db.namespaceClient().declareTable({ id: ["prod", "items"] });
    assert.deepEqual(await db.tableNames(["prod"]), ["items"]);
    await assert.rejects(db.createNamespace(["prod"]), { code: "NamespaceAlreadyExists" });
    for (const base of ["http://catalog.test", "http://catalog.test/lakes"]) {
      await refused(client(handler, { base }).get("table"), 404, 0);
    }
  });

  test("without a root it says that there is no catalog", async () => {
    assert.match(await refused(client(createHandler()).get("table"), 406, 0), /no Lance catalog/);
  });
});

describe("paging", () => {
  const names = [...Array.from({ length: 15 }, (_, index) => `t${index + 10}`), "users", "users-old"];

  test("every limit gives every table once", async () => {
    const { post, get } = catalog();
    await ok(post("namespace/a/create"));
    await Promise.all(
      names.flatMap((name) => [name, `a$${name}`]).map((id) => ok(post(`table/${id}/declare`))),
    );
    for (let limit = 1; limit <= names.length + 1; limit++) {
      for (const id of ["$", "a"]) {
        assert.deepEqual(await allPages(get, `namespace/${id}/table/list?limit=${limit}`, "tables"), names);
      }
      const all = await allPages(get, `table?limit=${limit}`, "tables");
      assert.deepEqual(all, [...names.map((name) => `a$${name}`), ...names]);
    }
  });

  test("a page never exceeds the server's size", async () => {
    const { post, get } = catalog({ limits: { pageSize: 2 } });
    for (const name of ["a", "b", "c"]) await ok(post(`namespace/${name}/create`));
    for (const query of ["", "?limit=1000"]) {
      assert.deepEqual(await ok(get(`namespace/$/list${query}`)), {
        namespaces: ["a", "b"],
        page_token: "b",
      });
    }
    for (const limit of ["-1", "1.5", "ten"]) await refused(get(`namespace/$/list?limit=${limit}`), 400, 13);
  });
});

describe("bad requests", () => {
  test("each is refused with its cause", async () => {
    const { post } = await withTable();
    for (const [path, body, message] of [
      ["namespace/a/create", "{", /not JSON/],
      ["namespace/a/create", "[]", /JSON object/],
      ["namespace/a/create", "[".repeat(100_000), /not JSON/],
      ["namespace/a/create", { properties: { size: 1 } }, /properties must be an object of strings/],
      ["namespace/a/create", { id: ["b"] }, /differs/],
      ["namespace/%ff/create", {}, /UTF-8/],
      [`namespace/${"a$".repeat(32)}a/create`, {}, /at most 32 names/],
      [`namespace/${"a".repeat(256)}/create`, {}, /at most 255 bytes/],
      [`namespace/a/create?${"a".repeat(40_000)}`, {}, /URL is over the limit/],
      ["table/$/describe", {}, /not a table/],
      ["table/prod$items/rename", {}, /new_table_name must be given/],
      ["table/prod$items/version/delete", { ranges: [{ start_version: 1 }] }, /end_version/],
    ]) {
      assert.match(await refused(post(path, body), 400, 13), message);
    }
  });

  test("properties over 4 KiB are refused however they are written", async () => {
    const { post, storage } = await withTable();
    const db = await connect(ROOT, { storage, manifestEnabled: true });
    await db.createTable("old", [{ id: 1 }], ["prod"]);
    const location = keyOf((await ok(post("table/prod$old/deregister"))).location).slice("db/".length);
    const before = await keysOf(storage);
    const id = ["prod", "new"];
    const many = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [index, ""]));
    const rows = tableToIPC(tableFromArrays({ id: [1] }));
    for (const properties of [{ note: "x".repeat(4096) }, { ["é".repeat(2048)]: "" }, many]) {
      for (const [path, body] of [
        ["namespace/prod$new/create", { properties }],
        ["table/prod$new/declare", { properties }],
        ["table/prod$new/register", { properties, location }],
        [`table/prod$new/create?properties=${JSON.stringify(properties)}`, rows],
        ["table/batch-commit", { operations: [{ declare_table: { id, properties } }] }],
      ])
        assert.match(await refused(post(path, body), 400, 13), /4 KiB/);
      await assert.rejects(db.createNamespace(id, { properties }), /4 KiB/);
      await assert.rejects(db.namespaceClient().declareTable({ id, properties }), /4 KiB/);
    }
    assert.deepEqual(await keysOf(storage), before);
    await ok(
      post("namespace/prod$new/create", { properties: { note: "x".repeat(4096 - '{"note":""}'.length) } }),
    );
  });

  test("an endless body is read no further than the limit", async () => {
    const { handler } = catalog({ limits: { bodyBytes: 1000 } });
    let sent = 0;
    const pull = (controller) => {
      sent += 100;
      controller.enqueue(new Uint8Array(100));
    };
    const init = { method: "POST", body: new ReadableStream({ pull }), duplex: "half" };
    const response = await handler(new Request("http://catalog.test/v1/namespace/a/create", init));
    assert.equal(response.status, 413);
    assert.ok(sent < 1500);
  });

  test("random requests never get a 5xx", async () => {
    const { post } = await withTable({ layout: NAMED, managedVersioning: true });
    const { pick, int } = seeded(7);
    const names = ["prod", "items", "a b", "é", "", "..", "%", "x.lance", "__manifest", "n".repeat(250)];
    const values = [null, true, -1, 0, 1, 2 ** 53, 1e30, "", "x", "/", [], ["prod"], [{}], {}, { a: "b" }];
    const actions = {
      namespace: { create: "mode properties", drop: "mode behavior", move: "new_id", describe: "context" },
      table: {
        declare: "location properties",
        register: "location mode properties",
        rename: "new_table_name new_namespace_id",
        describe: "version tag branch",
        deregister: "context",
        drop: "force",
        "version/create": "version manifest_path naming_scheme branch",
        "version/delete": "ranges",
        "version/list": "page_token limit branch",
      },
    };
    for (let round = 0; round < 1500; round++) {
      const kind = pick(Object.keys(actions));
      const id = encodeURIComponent(Array.from({ length: 1 + int(2) }, () => pick(names)).join("$"));
      const [action, fields] = pick(Object.entries(actions[kind]));
      const body = Object.fromEntries(
        Array.from({ length: int(5) }, () => [pick(fields.split(" ")), pick(values)]),
      );
      const path = `${kind}/${id}/${action}`;
      assert.ok((await post(path, body)).status < 500, `${path} ${JSON.stringify(body)}`);
    }
  });
});

describe("nothing reaches outside the root, into __manifest or into another table", () => {
  async function guarded() {
    const server = await withTable({ managedVersioning: true });
    for (const key of ["other/t.lance", "db/old.lance", server.folder]) {
      await server.storage.put(`${key}/_versions/1.manifest`, bytes("kept"));
    }
    const own = keyOf((await ok(server.post("table/prod$own/declare"))).location);
    const before = await keysOf(server.storage);
    return { ...server, own, unchanged: async () => assert.deepEqual(await keysOf(server.storage), before) };
  }
  const isRefusal = ({ status, body }, what) =>
    assert.ok([400, 409].includes(status), `${what}: ${JSON.stringify(body)}`);

  test("an id", async () => {
    const { post, unchanged } = await guarded();
    for (const name of ["../other/t", "..\\other\\t", "__manifest/data", "prod$..", "prod$", "a\0"]) {
      for (const action of ["declare", "describe", "drop"]) {
        await refused(post(`table/${encodeURIComponent(name)}/${action}`), 400, 13);
      }
    }
    await refused(post("table/prod$items/rename", { new_table_name: "../t" }), 400, 13);
    await unchanged();
  });

  test("a location", async () => {
    const { post, folder, location: taken, unchanged } = await guarded();
    const relative = folder.slice("db/".length);
    const outside = [
      "../other/t.lance",
      "a/../../other",
      "/other/t.lance",
      "s3://lake/other/t.lance",
      "s3://lake/db2/t",
    ];
    const reserved = ["", ".", ROOT, "__manifest", "./__manifest", "__manifest/data", `${ROOT}/__manifest`];
    const claimed = [relative, `${relative}/`, `${relative}/data`, taken, "old.lance", "old.lance/data"];
    for (const location of [...outside, ...reserved, ...claimed]) {
      for (const action of ["register", "declare"]) {
        isRefusal(await post(`table/prod$new/${action}`, { location }), `${action} ${location}`);
      }
    }
    await unchanged();
  });

  test("a manifest path", async () => {
    const { post, folder, own, storage, unchanged } = await guarded();
    for (const manifest_path of [
      "other/t.lance/_versions/1.manifest",
      `${folder}/_versions/1.manifest`,
      `${own}/_versions/../../old.lance/_versions/1.manifest`,
      `${own}/_versions/%2E%2E/%2E%2E/old.lance/_versions/1.manifest`,
      `${own}/.lance-reserved`,
      ...(await keysOf(storage, "db/__manifest/_versions/")),
    ]) {
      isRefusal(await post("table/prod$own/version/create", { version: 1, manifest_path }), manifest_path);
    }
    await unchanged();
  });
});

describe("layouts", () => {
  test("child tables follow the templates and root tables stay at NAME.lance", async () => {
    const { post, location } = await withTable({ layout: NAMED });
    assert.match(location, new RegExp(`^${ROOT}/prod-${UUID}/items-${UUID}$`));
    assert.equal((await ok(post("table/top/declare"))).location, `${ROOT}/top.lance`);
  });

  test("a layout may be a file's bytes", async () => {
    const { location } = await withTable({ layout: Buffer.from(JSON.stringify(NAMED)) });
    assert.match(location, new RegExp(`^${ROOT}/prod-${UUID}/items-${UUID}$`));
  });

  test("an instance that was given no layout obeys the stored one", async () => {
    const { storage, location } = await withTable({ layout: NAMED });
    const second = await ok(catalog({ storage }).post("table/prod$second/declare"));
    assert.match(
      second.location,
      new RegExp(`^${location.slice(0, location.lastIndexOf("/"))}/second-${UUID}$`),
    );
  });

  test("a first segment that LanceDB would take for its own is refused", async () => {
    const { post } = catalog({ layout: { type: "full-hierarchy", namespace: "{name}", tabular: "{uuid}" } });
    for (const name of ["__manifest", "logs.lance"]) await refused(post(`namespace/${name}/create`), 400, 13);
  });

  test("a rename keeps the folder, so its old name cannot be placed there again", async () => {
    const layout = { type: "full-hierarchy", namespace: "{uuid}", tabular: "{name}" };
    const { post, location } = await withTable({ layout });
    await ok(post("table/prod$items/rename", { new_table_name: "goods" }));
    assert.equal((await ok(post("table/prod$goods/describe"))).location, location);
    assert.notEqual((await post("table/prod$items/declare")).status, 200);
    await refused(post("table/prod$items/exists"), 404, 4);
  });

  test("the move table guards namespace moves", async () => {
    const move = ({ post }) => post("namespace/prod/move", { new_id: ["live"] });
    const named = await withTable({ layout: NAMED });
    assert.match((await move(named)).body.error, /layout/);
    await ok(named.post("table/prod$items/exists"));
    const anonymous = await withTable({ layout: { ...NAMED, namespace: "{uuid}" } });
    await ok(move(anonymous));
    assert.equal((await ok(anonymous.post("table/live$items/describe"))).location, anonymous.location);
  });

  test("an invalid layout stops the start", () => {
    assert.throws(() => catalog({ layout: { type: "nested" } }), { code: "InvalidInput" });
  });
});
