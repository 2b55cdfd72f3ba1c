import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { LANCEDBS, needs, startMinio, startPython, startWorker } from "../../support/index.mjs";
import { client, NAMED, ok, UUID } from "../client.mjs";

const TOKEN = "write-token";
const CLIENTS = ["sync", "async", "node"];
const ODD_NAMES = ["Größe 表", "50%+a%20b", "a#b?c*{d}~"];
const SETUPS = {
  plain: {},
  managed: { managedVersioning: true },
  layout: { layout: NAMED },
  "managed-layout": { managedVersioning: true, layout: NAMED },
};

// One handler per setup. The clients have no working keys but the vended ones.
const WORKER = `
  import { createHandler } from "lakepath/edge";
  const handlers = {};
  export default {
    fetch(request, env, context) {
      const name = new URL(request.url).pathname.split("/")[1];
      handlers[name] ??= createHandler({
        root: "s3://lake/" + name,
        basePath: "/" + name,
        storageOptions: env.STORAGE,
        auth: [{ token: "${TOKEN}", access: "write" }],
        vend: () => env.STORAGE,
        ...env.SETUPS[name],
      });
      return handlers[name](request, env, context);
    },
  };`;

const rows = (...ids) => ids.map((id) => ({ id, vector: [id, 0] }));

/** What `work` of edge_clients.py does. */
async function workInNode({ uri, token, namespace }) {
  const lancedb = await import("@lancedb/lancedb");
  const db = await lancedb.connectNamespace("rest", { uri, headers: { Authorization: `Bearer ${token}` } });
  await db.createNamespace(namespace);
  for (const name of ["b", "c", "d"]) await db.createTable(name, rows(1), namespace);
  await (await db.createTable("a", rows(1, 2), namespace)).add(rows(3));
  const pages = [];
  let pageToken;
  do {
    const page = await db.listTables(namespace, { limit: 3, pageToken });
    pages.push(page.tables);
    pageToken = page.pageToken;
  } while (pageToken);
  await db.renameTable("a", "items", { namespacePath: namespace, newNamespacePath: namespace });
  await db.dropTable("b", namespace);
  const nearest = await (await db.openTable("items", namespace)).search([2.9, 0]).limit(2).toArray();
  return { pages, nearest: nearest.map(({ id }) => id) };
}

describe("real LanceDB through the handler in workerd, over MinIO", await needs("minio", LANCEDBS[0]), () => {
  let minio;
  let worker;
  let python;

  before(async () => {
    minio = await startMinio();
    // A client that loses its storage options must still stay on loopback, and be refused there.
    const env = { ...minio.env, AWS_SECRET_ACCESS_KEY: "wrong", AWS_EC2_METADATA_DISABLED: "true" };
    Object.assign(process.env, env);
    python = await startPython(LANCEDBS[0], [fileURLToPath(new URL("edge_clients.py", import.meta.url))], {
      env,
    });
    worker = await startWorker({ source: WORKER, bindings: { STORAGE: minio.storageOptions, SETUPS } });
  });
  after(() => Promise.all([worker, python, minio].map((server) => server?.stop())));

  for (const [name, { layout, managedVersioning }] of Object.entries(SETUPS)) {
    for (const kind of CLIENTS) {
      test(`${name}: the ${kind} client creates, adds, pages, renames, drops and searches`, async () => {
        const question = { uri: `${worker.url}/${name}`, token: TOKEN, namespace: [kind], client: kind };
        const seen = await (kind === "node"
          ? workInNode(question)
          : python.ask({ task: "work", ...question }));
        assert.deepEqual(seen, { pages: [["a", "b", "c"], ["d"]], nearest: [3, 2] });

        const { post } = client(fetch, { base: question.uri, token: TOKEN });
        const table = await ok(post(`table/${kind}$items/describe`));
        assert.match(table.location, new RegExp(layout ? `-${UUID}/a-${UUID}$` : `_${kind}\\$a$`));
        assert.equal(table.managed_versioning ?? false, managedVersioning ?? false);
      });
    }

    test(`${name}: Lance's own client sends rows, tags, restores and cascades`, async () => {
      const seen = await python.ask({ task: "rows", uri: `${worker.url}/${name}`, token: TOKEN });
      assert.deepEqual(seen, { counts: [2, 4, 5], tags: ["four"] });
    });

    test(`${name}: names that need encoding can be written to`, async () => {
      const question = { task: "names", uri: `${worker.url}/${name}`, token: TOKEN, names: ODD_NAMES };
      assert.deepEqual(await python.ask(question), {});
    });

    test(`${name}: a direct connection to the bucket sees the same catalog`, async () => {
      const seen = await python.ask({
        task: "look",
        root: `s3://lake/${name}`,
        storage: minio.storageOptions,
      });
      const rowCounts = [
        ...CLIENTS.map((kind) => ({ [`${kind}/c`]: 1, [`${kind}/d`]: 1, [`${kind}/items`]: 3 })),
        ...ODD_NAMES.map((odd) => ({ [`${odd}/items`]: 2, [`${odd}/${odd}`]: 1, [`top ${odd}`]: 1 })),
      ];
      assert.deepEqual(seen, Object.assign({}, ...rowCounts));
    });
  }
});
