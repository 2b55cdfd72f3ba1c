// The edge handler per call, against the limits of Cloudflare's free plan: 10 ms of CPU, 50 subrequests and
// 128 MB. The catalog has 100, 10,000 or 100,000 tables in namespaces of 100, and lies in a memory adapter.
// Each call runs in a Node process of its own, which has the same engine as workerd. CPU is that whole
// process's, as the median of 9 runs after 5 unmeasured ones; the first request of an instance is measured
// once, with the compiling of the module. Memory is the WebAssembly heap at its highest, plus every byte
// that the call moved to or from storage.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { catalog, ok } from "../tests/edge/client.mjs";
import { readTree, succeed, tempDir } from "../tests/support/index.mjs";
import { median, report } from "./measure.mjs";

const SIZES = [100, 10_000, 100_000];
const PER_NAMESPACE = 100;
const FIRST = "first request";
const BURST = "32 declares at once, in all";

/** @type {Record<string, (server: ReturnType<typeof catalog>, run: number) => Promise<unknown>>} */
const CALLS = {
  [FIRST]: ({ post }) => ok(post("table/team0$table7/describe")),
  describe: ({ post }) => ok(post("table/team0$table7/describe")),
  "list 100": async ({ get }) =>
    assert.equal((await ok(get("namespace/team0/table/list"))).tables.length, PER_NAMESPACE),
  declare: ({ post }, run) => ok(post(`table/team0$new${run}/declare`)),
  [BURST]: ({ post }, run) =>
    Promise.all(Array.from({ length: 32 }, (_, index) => ok(post(`table/team0$new${run}_${index}/declare`)))),
};

/**
 * A folder that holds the `__manifest` of a catalog with `size` tables.
 * @param {number} size
 */
async function buildCatalog(size) {
  const storage = memory();
  const db = await connect("s3://lake/db", { manifestEnabled: true, storage });
  const operations = [];
  for (let index = 0; index < size; index++) {
    const namespace = `team${Math.floor(index / PER_NAMESPACE)}`;
    if (index % PER_NAMESPACE === 0)
      operations.push({ action: "createNamespace", request: { id: [namespace] } });
    operations.push({
      action: "declareTable",
      request: { id: [namespace, `table${index % PER_NAMESPACE}`] },
    });
  }
  while (operations.length > 0)
    await db.namespaceClient().batch({ operations: operations.splice(0, 10_000) });
  const { objects } = await storage.list("db/__manifest/");
  return tempDir(Object.fromEntries(objects.map(({ key }) => [key, storage.get(key)])));
}

/**
 * The files of `folder` in memory, behind an adapter that adds to `used`.
 * @param {string} folder
 * @param {{ requests: number, bytes: number }} used
 */
function meteredStorage(folder, used) {
  const storage = memory();
  for (const [key, bytes] of Object.entries(readTree(folder))) storage.put(key, bytes);
  const metered = ["get", "head", "list", "put", "delete"].map((method) => [
    method,
    async (...args) => {
      const result = await storage[method](...args);
      used.requests++;
      used.bytes += (method === "put" ? args[1] : result)?.byteLength ?? 0;
      return result;
    },
  ]);
  return Object.fromEntries(metered);
}

/** Gives a function that tells the size of the next WebAssembly instance's heap. */
function watchHeap() {
  let heap;
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(module, imports) {
      super(module, imports);
      heap ??= this.exports.memory;
    }
  };
  return () => heap.buffer.byteLength;
}

/**
 * @param {string} folder
 * @param {string} name
 */
async function measure(folder, name) {
  // Node loads these classes on first use, where workerd has them built in.
  await new Response(await new Request("http://catalog.test", { method: "POST", body: "x" }).text()).text();
  const heapBytes = watchHeap();
  const used = { requests: 0, bytes: 0 };
  const storage = meteredStorage(folder, used);
  const cpu = [];
  let server;
  for (let run = 0; run < (name === FIRST ? 1 : 14); run++) {
    Object.assign(used, { requests: 0, bytes: 0 });
    const start = process.cpuUsage();
    server ??= catalog({ storage });
    await CALLS[name](server, run);
    const { user, system } = process.cpuUsage(start);
    cpu.push((user + system) / 1000);
  }
  return { cpu: median(cpu.slice(-9)), requests: used.requests, megabytes: (heapBytes() + used.bytes) / 1e6 };
}

const [folder, name] = process.argv.slice(2);
if (folder) console.log(JSON.stringify(await measure(folder, name)));
for (const size of folder ? [] : SIZES) {
  const built = await buildCatalog(size);
  for (const call of Object.keys(CALLS)) {
    const used = (await succeed(process.execPath, [fileURLToPath(import.meta.url), built, call])).json();
    const work = `Edge, ${size.toLocaleString("en-US")} tables, ${call}`;
    // The CPU limit is per request, and a burst's time is spread over many.
    const target = call === BURST ? undefined : { atMost: 10 };
    report({ work: `${work}: CPU`, unit: "ms", lakepath: used.cpu, target });
    report({ work: `${work}: storage`, unit: "requests", lakepath: used.requests, target: { atMost: 50 } });
    report({ work: `${work}: memory`, unit: "MB", lakepath: used.megabytes, target: { atMost: 128 } });
  }
}
