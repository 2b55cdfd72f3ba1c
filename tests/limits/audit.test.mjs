// Listings and catalogs: docs/audit.md.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { audit, which } from "lakepath";
import { boundaries, capped, MIB, refusals, times } from "./capped.mjs";
import { gzipBomb } from "./forged.mjs";

const CATALOG = "name,location\nt,gs://lake/wh/t\n";
const KEY = "wh/t/file\n";

const run = (content, options) => audit({ catalog: CATALOG, listing: { name: "keys", content }, ...options });
const csv = (locations) =>
  `name,location\n${locations.map((path, n) => `t${n},gs://lake/${path}\n`).join("")}`;

async function* endless(head, filler) {
  yield head;
  for (const chunk = Buffer.alloc(MIB, filler); ; ) yield chunk;
}

const LONG_LINE = /^InvalidInput: keys: line \d+ starts a value over the limit of 1 MiB/;
const MANIFEST_HEAD = '{"sourceBucket": "lake", "fileFormat": "CSV", "fileSchema": "Bucket, Key", "files": [';

refusals([
  ["an endless line", () => run(endless(KEY, "x")), LONG_LINE],
  ["an endless line of UTF-16", () => run(endless(Buffer.from(`\ufeff${KEY}`, "utf16le"), "x\0")), LONG_LINE],
  ["an endless JSON string", () => run(endless('{"Contents": [{"Key": "', "x")), LONG_LINE],
  ["an endless quoted CSV cell", () => run(endless('key,size\na,1\n"', "x")), LONG_LINE],
  ["a gzip bomb of one line", () => run(gzipBomb(KEY, "x")), LONG_LINE],
  [
    "JSON nested a million deep",
    () => run(`{"Contents": [{"Key": "a", "Owner": ${"[".repeat(MIB)}`),
    /^InvalidInput: keys.*nested too deeply/,
  ],
  [
    "an endless inventory manifest",
    () => run(endless(MANIFEST_HEAD, " ")),
    /^InvalidInput: keys: .*limit of 64 MiB/,
    { module: 256 },
  ],
  [
    "a gzip bomb as the catalog",
    () => run(KEY, { catalog: gzipBomb(CATALOG, "x") }),
    /^InvalidInput: catalog is over the limit of 512 MiB/,
    { host: 768 },
  ],
  [
    "a catalog over 512 MiB that is given as bytes",
    () => run(KEY, { catalog: new Uint8Array(512 * MIB + 1) }),
    /^InvalidInput: catalog.*limit of 512 MiB/,
  ],
  [
    "a catalog that names over 8 million folders",
    () => run(KEY, { catalog: csv(times(1001, (n) => `${n}${"/a".repeat(8000)}`)) }),
    /^InvalidInput: .*more than 8000000 folders/,
    { module: 1024 },
  ],
  [
    "a gzip file that lies about its length",
    () => run(gzipSync(KEY).fill(0xff, gzipSync(KEY).length - 4)),
    /^InvalidInput: keys is a damaged or truncated gzip file/,
  ],
]);

boundaries([
  ["bytes of a path", 16_384, (size) => which("gs://lake/".padEnd(size, "x")), /longer than 16 KiB/],
  [
    "bytes of a catalog's location",
    16_384,
    (size) => run(KEY, { catalog: csv(["x".repeat(size - "gs://lake/".length)]) }),
    /^InvalidInput: .*t0.*longer than 16 KiB/,
  ],
]);

capped("a gzipped listing of twice the module's memory is streamed", async () => {
  const member = gzipSync(`${"wh/t/".padEnd(1023, "x")}\n`.repeat(1024));
  const { totals } = await run(Buffer.concat(Array(128).fill(member)));
  assert.equal(totals.objects, 128 * 1024);
});

capped("a key may have 16 KiB", async () => {
  const { totals, listing } = await run([16_384, 16_385].map((n) => `${"wh/t/".padEnd(n, "x")}\n`).join(""));
  assert.equal(totals.objects, 1);
  assert.equal(listing.unreadable[0].line, 2);
  assert.match(listing.unreadable[0].cause, /16 KiB/);
});

capped("of 200,000 unreadable lines, all are counted and 1,000 listed", async () => {
  const { listing } = await run(`key,size\n${"a,1\n".repeat(100)}${"a,many\n".repeat(200_000)}`);
  assert.deepEqual([listing["unreadable-lines"], listing.unreadable.length], [200_000, 1000]);
});

capped("of 12 million overlaps, 100,000 are listed", async () => {
  const { overlaps, warnings } = await run(KEY, { catalog: csv(Array(5000).fill("wh/t")) });
  assert.equal(overlaps.length, 100_000);
  assert.match(warnings.join("\n"), /overlaps/);
});

for (const [count, nameBytes] of [
  [250_000, 8],
  [5000, 16_000],
]) {
  const body = async () => {
    async function* keys() {
      for (let first = 0; first < count; first += 100) {
        yield times(100, (n) => `wh/${String(first + n).padEnd(nameBytes, "x")}/file\n`).join("");
      }
    }
    const { summary, unclaimed, unknown } = await run(keys());
    assert(unclaimed.length <= 200_000);
    assert(unknown.some(({ reason }) => reason === "too-many-folders"));
    assert.equal(summary.unclaimed.objects + summary.unknown.objects, count);
  };
  capped(`${count} folders of ${nameBytes} bytes: those past the limit count as unknown`, body, {
    module: 384,
    heap: 256,
  });
}
