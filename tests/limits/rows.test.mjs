// Rows and schemas that a caller hands in: docs/lance/format.md.
import assert from "node:assert/strict";
import { connect } from "lakepath";
import { boundaries, capped, MIB, refusals, times } from "./capped.mjs";
import { arrowBatch, arrowSchema, lz4Frame, packedBatch, uint, zstd } from "./forged.mjs";

const create = async (rows) => (await connect("memory://")).createTable("t", rows);
const createEmpty = async (schema) => (await connect("memory://")).createEmptyTable("t", schema);
const stream = (types, ...batches) => create(Buffer.concat([arrowSchema(types), ...batches]));
const numbers = (...batch) => stream(["uint32"], packedBatch(...batch));
const columns = (count, value) => Object.fromEntries(times(count, (n) => [`c${n}`, value]));

/** Rows that all point at the same MiB. */
function views(rows) {
  const view = Buffer.concat([uint(MIB, 8), uint(0, 8)]);
  return stream(["binaryView"], arrowBatch(rows, [Buffer.alloc(rows * 16, view), Buffer.alloc(MIB)]));
}

const TOO_LARGE = /^InvalidInput: .*more than 512 MiB/;
const MISMATCH = /^InvalidInput: .*does not match its stated length/;
const TOO_WIDE = /^Schema: .*more than 10000 columns/;

capped("the forged streams are sound while they do not lie", async () => {
  const tables = [numbers("lz4", 8, 32, lz4Frame(32)), numbers("zstd", 8, 32, zstd(32)), views(8)];
  for (const table of await Promise.all(tables)) assert.equal(await table.countRows(), 8);
});

capped("empty rows take no memory for null vectors that would make 4 GiB", async () => {
  const table = await createEmpty({ vector: `float32[${MIB}]` });
  await table.add(Array(1024).fill({}));
  assert.equal(await table.countRows(), 1024);
});

boundaries([
  ["columns of a row", 10_000, (count) => create([columns(count, 1)]), TOO_WIDE],
  ["columns of a schema", 10_000, (count) => createEmpty(columns(count, "int8")), TOO_WIDE],
  ["columns of an Arrow stream", 10_000, (count) => stream(Array(count).fill("uint32")), TOO_WIDE],
  [
    "numbers in a vector",
    MIB,
    (length) => create([{ vector: new Float32Array(length) }]),
    /^Schema: column "vector", row 1: .*1048576 numbers/,
  ],
  [
    "numbers in a declared vector",
    MIB,
    (length) => createEmpty({ vector: `float32[${length}]` }),
    /"vector".*1048576/,
  ],
]);

refusals([
  ["rows over 1 GiB without copying them", () => create(new Uint8Array(1024 * MIB + 1)), /limit of 1 GiB/],
  [
    "an endless iterable of rows",
    () => {
      const value = { blob: new Uint8Array(MIB) };
      return create({ [Symbol.iterator]: () => ({ next: () => ({ value }) }) });
    },
    /limit of 1 GiB/,
    { host: 2304 },
  ],
  [
    "JSON rows nested a million deep",
    () => create(Buffer.from(`{"a": ${"[".repeat(MIB)}`)),
    /^Schema: column "a" is nested more than 32 deep/,
  ],
  [
    "a row that holds itself twice",
    () => {
      const row = {};
      return create([Object.assign(row, { a: row, b: row })]);
    },
    /^InvalidInput: row 1 holds itself/,
  ],
  [
    "a batch that claims 2^32 + 1 rows",
    () => stream(["uint32"], arrowBatch(2 ** 32 + 1, [uint(0, 4)])),
    TOO_LARGE,
  ],
  [
    "a batch that claims more rows than it has",
    () => stream(["uint32"], arrowBatch(50e6, [uint(0, 4)])),
    /^InvalidInput: .*past the end/,
  ],
  [
    "a body's length past 2^32",
    () => stream(["uint32"], arrowBatch(1, [uint(0, 4)], { bodyLength: 2 ** 32 + 4 })),
    /^InvalidInput: .*past the end/,
  ],
  ["an LZ4 bomb", () => numbers("lz4", 1, 2 ** 30, lz4Frame(2 ** 30)), TOO_LARGE],
  ["an LZ4 bomb that claims to be small", () => numbers("lz4", 8, 32, lz4Frame(2 ** 30)), MISMATCH],
  ["a ZSTD bomb", () => numbers("zstd", 1, 2 ** 32 + 4, zstd(2 ** 32 + 4)), TOO_LARGE],
  ["a ZSTD bomb that claims to be small", () => numbers("zstd", 8, 32, zstd(2 ** 32)), MISMATCH],
  ["views that repeat one buffer to 4 GiB", () => views(4096), TOO_LARGE, { module: 1280 }],
  [
    "schema metadata that repeats one value to 4 GiB",
    () => create(arrowSchema(["uint32"], 4096)),
    /^InvalidInput: .*more than 64 MiB/,
    { module: 128 },
  ],
  [
    "a thousand batches of 100 million nulls",
    () => stream(["null"], ...Array(1000).fill(arrowBatch(1e8, []))),
    /more than 512 MiB|column "c0"/,
  ],
  [
    "a thousand columns of 100 million nulls",
    () => stream(Array(1000).fill("null"), arrowBatch(1e8, [], { columns: 1000 })),
    /more than 512 MiB|column "c0"/,
  ],
]);
