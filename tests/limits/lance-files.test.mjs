// Bombs and lying lengths in a catalog's version, data and deletion files: docs/lance/format.md.
import assert from "node:assert/strict";
import { connect } from "lakepath";
import { memory } from "lakepath/adapters";
import { assertRefused, capped, MIB, refusals } from "./capped.mjs";
import {
  arrowBatch,
  arrowSchema,
  constantPage,
  dataFile,
  fsstPage,
  lz4,
  lz4Frame,
  lz4Page,
  packedBatch,
  protobuf,
  runPage,
  sized,
  uint,
  versionFile,
  zstd,
  zstdPage,
} from "./forged.mjs";

const NAME = "a".repeat(32);
const FIELDS = ["object_id", "object_type", "location", "metadata"].map((name, id) => ({
  2: name,
  3: id,
  4: -1,
  5: "string",
  6: 1,
}));
const DATA_FILE = { 1: "rows.lance", 2: [0, 1] };

const manifest = (fragments) => protobuf({ 1: FIELDS, 2: fragments, 3: 1 });

/** Connects to a catalog of namespaces whose ids are in `page`. Any other option replaces a part of it. */
function open({
  rows = 1,
  page = constantPage(NAME),
  data = dataFile(rows, [page, constantPage("namespace")]),
  arrow,
  roaring,
  fragments = { 2: DATA_FILE, 3: (arrow ?? roaring) && { 1: roaring ? 1 : 0 }, 4: rows },
  version = versionFile(sized(manifest(fragments))),
}) {
  const storage = memory();
  const files = {
    "_versions/1.manifest": version,
    "data/rows.lance": data,
    "_deletions/0-0-0.arrow": arrow && Buffer.concat([arrowSchema(["uint32"]), arrow]),
    "_deletions/0-0-0.bin": roaring,
  };
  for (const [key, bytes] of Object.entries(files)) if (bytes) storage.put(`db/__manifest/${key}`, bytes);
  return connect("/db", { manifestEnabled: true, storage });
}

const list = async (options) => (await (await open(options)).listNamespaces()).namespaces;

/** A Roaring bitmap of `containers`, each one run of `length` rows. */
function bitmap(containers, length) {
  const each = (make) => Array.from({ length: containers }, (_, key) => make(key)).flat();
  return Buffer.concat([
    uint(12347, 2),
    uint(containers - 1, 2),
    Buffer.alloc(Math.ceil(containers / 8), 255),
    ...each((key) => [uint(key, 2), uint(length - 1, 2)]),
    Buffer.alloc(containers < 4 ? 0 : containers * 4),
    ...each(() => [uint(1, 2), uint(0, 2), uint(length - 1, 2)]),
  ]);
}

capped("the forged files are sound while they do not lie", async () => {
  const pages = [
    constantPage(NAME),
    lz4Page(32, lz4(32)),
    zstdPage(32, zstd(32)),
    fsstPage(32),
    runPage(NAME, 1),
  ];
  for (const page of pages) assert.deepEqual(await list({ page }), [NAME]);
  assert.deepEqual(await list({ arrow: arrowBatch(1, [uint(0, 4)]) }), []);
  assert.deepEqual(await list({ roaring: bitmap(1, 1) }), []);
});

capped(
  "a catalog of 255 MiB is read, and a write that would take it past the limit is refused",
  async () => {
    const db = await open({ rows: 255, page: constantPage("a".repeat(MIB)) });
    const count = async () => (await db.listNamespaces()).namespaces.length;
    assert.equal(await count(), 1);
    await assertRefused(() => db.createNamespace(["b"]), /(catalog|__manifest).*25[56] MiB/);
    assert.equal(await count(), 1);
  },
  { module: 1536 },
);

const corrupt = (file, cause) => new RegExp(`^Corrupt: .*db/__manifest/.*${file}: .*${cause}`);
const tooLarge = (file) => new RegExp(`^Unsupported: .*db/__manifest/.*${file}: .*more than 256 MiB`);
const PAST_THE_END = "past the end";
const MISMATCH = "does not match its stated length";

/** Rows of `[name, options of open, expected, caps]`, the options made only in the case's own process. */
const catalogs = (rows) => refusals(rows.map(([name, make, ...rest]) => [name, () => list(make()), ...rest]));

catalogs([
  // A length of 2^32 + n is n if it is cut to the module's 32 bits.
  [
    "a manifest's position past 2^32",
    () => ({ version: versionFile(sized(manifest([])), 2 ** 32) }),
    corrupt("1.manifest", PAST_THE_END),
  ],
  [
    "a manifest that claims 4 GiB",
    () => ({ version: versionFile(Buffer.concat([uint(-1, 4), manifest([])])) }),
    corrupt("1.manifest", PAST_THE_END),
  ],
  [
    "a version file of 10 million empty fragments",
    () => ({ version: versionFile(sized(Buffer.concat([manifest([]), Buffer.alloc(20e6, "\x12\0")]))) }),
    /1\.manifest: .*limit/,
    { module: 1024, host: 512 },
  ],
  [
    "a version that names one data file 2,000 times",
    () => ({ page: constantPage("a".repeat(MIB)), fragments: Array(2000).fill({ 2: DATA_FILE, 4: 1 }) }),
    /db\/__manifest\/.*(256 MiB|twice)/,
    { module: 1024, host: 512 },
  ],
  [
    "a row count past 2^32",
    () => ({ fragments: { 2: DATA_FILE, 4: 2 ** 32 + 1 } }),
    corrupt("rows.lance", "row count"),
  ],
  ["2^40 rows in no file", () => ({ fragments: { 4: 2 ** 40 } }), /db\/__manifest\/.*more than 256 MiB/],
  ["a billion rows in a constant page", () => ({ rows: 1e9 }), tooLarge("rows.lance")],
  [
    "257 MiB from a constant page",
    () => ({ rows: 257, page: constantPage("a".repeat(MIB)) }),
    tooLarge("rows.lance"),
  ],
  [
    "4 GiB from a constant page",
    () => ({ rows: 4096, page: constantPage("a".repeat(MIB)) }),
    tooLarge("rows.lance"),
  ],
  [
    "4 GiB from a few runs",
    () => ({ rows: 4096, page: runPage("a".repeat(MIB), 4096) }),
    tooLarge("rows.lance"),
  ],
  [
    "a dictionary that claims 2^32 + 1 entries",
    () => ({ page: runPage(NAME, 1, 2 ** 32 + 1) }),
    corrupt("rows.lance", PAST_THE_END),
  ],
  [
    "a buffer's size past 2^32",
    () => ({ page: { ...constantPage(NAME), sizes: [2 ** 32 + 52] } }),
    corrupt("rows.lance", PAST_THE_END),
  ],
  [
    "a footer that claims 2^28 + 2 columns",
    () => ({ data: dataFile(1, [constantPage(NAME), constantPage("namespace")], 2 ** 28 + 2) }),
    corrupt("rows.lance", PAST_THE_END),
  ],
  ["an LZ4 bomb", () => ({ page: lz4Page(1024 * MIB, lz4(1024 * MIB)) }), tooLarge("rows.lance")],
  [
    "an LZ4 bomb that claims to be small",
    () => ({ page: lz4Page(32, lz4(1024 * MIB)) }),
    corrupt("rows.lance", MISMATCH),
  ],
  [
    "a few LZ4 bytes that claim 200 MiB",
    () => ({ page: lz4Page(200 * MIB, lz4(32)) }),
    corrupt("rows.lance", MISMATCH),
  ],
  ["a ZSTD bomb", () => ({ page: zstdPage(2 ** 32 + 32, zstd(2 ** 32 + 32)) }), tooLarge("rows.lance")],
  [
    "a ZSTD bomb that claims to be small",
    () => ({ page: zstdPage(32, zstd(2 ** 32)) }),
    corrupt("rows.lance", MISMATCH),
  ],
  [
    "a few ZSTD bytes that claim 200 MiB",
    () => ({ page: zstdPage(200 * MIB, zstd(32)) }),
    corrupt("rows.lance", MISMATCH),
  ],
  [
    "a ZSTD bomb with a window of 2 GiB",
    () => ({ page: zstdPage(32, zstd(2 ** 32, 31)) }),
    corrupt("rows.lance", MISMATCH),
  ],
  ["an FSST bomb", () => ({ page: fsstPage(264 * MIB) }), tooLarge("rows.lance"), { module: 768 }],
  [
    "a deletion file that claims 2^32 + 1 rows",
    () => ({ arrow: arrowBatch(2 ** 32 + 1, [uint(0, 4)]) }),
    tooLarge(".arrow"),
  ],
  [
    "a ZSTD bomb in a deletion file",
    () => ({ arrow: packedBatch("zstd", 1, 2 ** 32, zstd(2 ** 32)) }),
    tooLarge(".arrow"),
  ],
  [
    "an LZ4 bomb in a deletion file",
    () => ({ arrow: packedBatch("lz4", 1, 2 ** 30, lz4Frame(2 ** 30)) }),
    tooLarge(".arrow"),
  ],
  [
    "a bitmap that deletes 2^32 rows",
    () => ({ roaring: bitmap(65_536, 65_536) }),
    corrupt(".bin", "deletes a row"),
  ],
  [
    "a bitmap that claims 2^32 - 1 containers",
    () => ({ roaring: Buffer.concat([uint(12346, 4), uint(-1, 4)]) }),
    corrupt(".bin", "not a Roaring bitmap"),
  ],
]);
