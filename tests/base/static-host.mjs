// A static host on loopback, with the habits that real ones have.
import { cp, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { connect } from "lakepath";
import { writeListing } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { listen, tempDir } from "../support/index.mjs";

const PAGE = Buffer.from(`<!doctype html><title>app</title>${" ".repeat(2 ** 20)}`);

/** `absent` is a status, or "page" for index.html. Gives `{ url, stop, requests }`. */
export async function startStaticHost(folder, { ranges = true, absent = 404, cors = true, hidesRange } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://127.0.0.1").pathname);
    const file = await readFile(join(folder, path)).catch(() => undefined);
    const whole = file ?? (absent === "page" ? PAGE : Buffer.alloc(0));
    const [, from, to] =
      (ranges && whole.length > 0 && request.headers.range?.match(/^bytes=(\d+)-(\d+)$/)) || [];
    const body = from ? whole.subarray(Number(from), Number(to) + 1) : whole;
    const status = !file && absent !== "page" ? absent : from ? 206 : 200;
    requests.push({ method: request.method, path, status, bytes: body.length });
    response.writeHead(status, {
      "content-type": file ? "application/octet-stream" : "text/html",
      "cache-control": "max-age=600",
      ...(cors && { "access-control-allow-origin": "*" }),
      ...(from &&
        !hidesRange && {
          "content-range": `bytes ${from}-${Number(from) + body.length - 1}/${whole.length}`,
        }),
    });
    response.end(body);
  });
  return { ...(await listen(server)), requests };
}

export const rowsFrom = (first, count) =>
  Array.from({ length: count }, (_, index) => ({
    id: first + index,
    text: `${first + index} `.repeat(200),
    vector: [first + index, 1],
  }));

async function makeDatabase() {
  const root = tempDir();
  const db = await connect(root);
  await (await db.createTable("items", rowsFrom(0, 2000))).delete("id = 5");
  await db.createNamespace(["a"]);
  await db.createTable("b", rowsFrom(0, 3), ["a"]);
  await writeListing(fileSystem(root));
  return root;
}

let original;

/** A site with a copy of one database in `my data/`: the tables `items` and `a/b`, and their listing. */
export async function makeSite() {
  original ??= makeDatabase();
  const site = tempDir();
  const root = join(site, "my data");
  await cp(await original, root, { recursive: true });
  const db = await connect(root);
  return {
    site,
    root,
    db,
    table: await db.openTable("items"),
    publish: () => writeListing(fileSystem(root)),
  };
}
