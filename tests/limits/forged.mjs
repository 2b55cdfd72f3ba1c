// Files that no honest writer makes. Each builder takes its lengths and counts as given.
import { gzipSync } from "node:zlib";

const MIB = 2 ** 20;

const join = (...parts) => Buffer.concat(parts.flat().map((part) => Buffer.from(part)));
const padded = (bytes) => join(bytes, Buffer.alloc(-bytes.length & 7));

/** A little-endian integer. */
export function uint(value, width) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
  return bytes.subarray(0, width);
}

export const sized = (bytes) => join(uint(bytes.length, 4), bytes);

/** 4 MB that unpack to `head` and 4 GiB of `filler`. */
export function gzipBomb(head, filler) {
  return Buffer.concat([gzipSync(head), ...Array(4096).fill(gzipSync(Buffer.alloc(MIB, filler)))]);
}

/** A ZSTD frame of `size` times "a", which asks for a window of `2 ** windowLog` bytes. */
export function zstd(size, windowLog = 17) {
  const [MAGIC, RUN, BLOCK] = [0xfd2fb528, 2, 2 ** 17];
  const blocks = [];
  for (let left = size; left > 0; left -= BLOCK) {
    blocks.push(uint((Math.min(left, BLOCK) << 3) | RUN | (left <= BLOCK), 3), "a");
  }
  return join(uint(MAGIC, 5), uint((windowLog - 10) << 3, 1), blocks);
}

/** An LZ4 block of `size` times "a": one literal, one long match, and the five literals that must end it. */
export function lz4(size) {
  const extra = size - 25;
  const length = [Buffer.alloc(Math.floor(extra / 255), 255), uint(extra % 255, 1)];
  return join("\x1fa", uint(1, 2), length, "\x50aaaaa");
}

export const lz4Frame = (size) => join(uint(0x184d2204, 4), uint(0xdf7040, 3), sized(lz4(size)), uint(0, 4));

function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** Protocol Buffers, from values by field number. An array is a repeated field. */
export function protobuf(message) {
  const field = (number, value) => {
    if (typeof value === "number") return [varint(number << 3), varint(value)];
    const bytes = typeof value === "string" || Buffer.isBuffer(value) ? Buffer.from(value) : protobuf(value);
    return [varint((number << 3) | 2), varint(bytes.length), bytes];
  };
  const entries = Object.entries(message).filter(([, value]) => value !== undefined);
  return join(entries.flatMap(([number, values]) => [values].flat().flatMap((one) => field(number, one))));
}

export const versionFile = (manifest, position = 0) => join(manifest, uint(position, 8), "\0\0\x02\0LANC");

/** A Lance 2.1 data file with one page, `{ layout, buffers, sizes }`, for each column. */
export function dataFile(rows, pages, columnCount = pages.length) {
  const parts = [];
  let end = 0;
  const append = (bytes) => {
    parts.push(bytes);
    end += bytes.length;
    return end - bytes.length;
  };
  const columns = pages.flatMap(({ layout, buffers, sizes = buffers.map(({ length }) => length) }) => {
    const page = { 1: buffers.map(append), 2: sizes, 3: rows, 4: { 2: { 1: { 2: layout } } } };
    const metadata = protobuf({ 2: page });
    return [uint(append(metadata), 8), uint(metadata.length, 8)];
  });
  return join(
    parts,
    columns,
    uint(0, 8),
    uint(end, 8),
    Buffer.alloc(12),
    uint(columnCount, 4),
    "\x02\0\x01\0LANC",
  );
}

const FLAT_32 = { 1: { 1: 32 } };
const PLAIN = { 2: { 1: FLAT_32 } };
const offsetsOf = (text) => [uint(0, 4), uint(text.length, 4)];
const fullZipPage = (encoding, row) => ({
  layout: { 3: { 4: 32, 7: encoding, 8: 1 } },
  buffers: [sized(row)],
});

export const constantPage = (text) => ({
  layout: { 2: { 5: 1 } },
  buffers: [join(uint(2, 4), uint(8, 4), uint(text.length, 4), offsetsOf(text), text)],
});

export const lz4Page = (claimed, block) =>
  fullZipPage({ 10: { 1: { 1: 1 }, 3: PLAIN } }, join(uint(claimed, 4), block));

export const zstdPage = (claimed, frame) =>
  fullZipPage({ 10: { 1: { 1: 2 }, 3: PLAIN } }, join(uint(claimed, 8), frame));

/** One row of `size` times "a", eight to a code. */
export const fsstPage = (size) =>
  fullZipPage({ 6: { 1: join(uint(0x01000001, 8), "aaaaaaaa\x08"), 2: PLAIN } }, Buffer.alloc(size / 8));

/** `rows` times `text`, in runs of a byte's length, from a dictionary that claims to have `items` entries. */
export function runPage(text, rows, items = 1) {
  const runs = Math.ceil(rows / 255);
  const lengths = Buffer.from(Array.from({ length: runs }, (_, run) => Math.min(255, rows - run * 255)));
  const header = join(uint(0, 2), uint(runs * 4, 2), uint(runs, 2));
  const chunk = join([header, Buffer.alloc(runs * 4), lengths].map(padded));
  return {
    layout: { 1: { 3: { 8: { 1: FLAT_32, 2: { 1: { 1: 8 } } } }, 4: PLAIN, 5: items, 6: 1, 7: 2 } },
    buffers: [
      uint((chunk.length / 8 - 1) << 4, 2),
      chunk,
      join(uint(32, 4), uint(16, 4), offsetsOf(text), text),
    ],
  };
}

/** FlatBuffers slots, then the objects that they point to. An object that is given twice is stored once. */
function slots(items, width) {
  const [positions, objects] = [new Map(), []];
  let end = items.length * width;
  const values = items.map((item = 0, index) => {
    if (typeof item === "number") return uint(item, width);
    if (!positions.has(item)) {
      positions.set(item, end + (item.start ?? 0));
      objects.push(item.bytes);
      end += item.bytes.length;
    }
    return uint(positions.get(item) - index * width, width);
  });
  return join(values, objects);
}

function table(...fields) {
  const places = fields.map((field, index) => (field === undefined ? 0 : 4 + index * 8));
  const vtable = join([4 + fields.length * 2, 4 + fields.length * 8, ...places].map((n) => uint(n, 2)));
  return { bytes: join(vtable, uint(vtable.length, 4), slots(fields, 8)), start: vtable.length };
}

const text = (value) => ({ bytes: sized(value) });
const tables = (items) => ({ bytes: join(uint(items.length, 4), slots(items, 4)) });
const pairs = (items) => ({
  bytes: join(
    uint(items.length, 4),
    items.flat().map((n) => uint(n, 8)),
  ),
});

function arrowMessage(kind, header, body = "", bodyLength = body.length) {
  return join(uint(-1, 4), sized(padded(slots([table(4, kind, header, bodyLength)], 4))), body);
}

const ARROW_TYPES = { null: [1, table()], uint32: [2, table(32, 0)], binaryView: [23, table()] };

/** An Arrow stream's schema, whose metadata points `copies` times at one value of 1 MiB. */
export function arrowSchema(types, copies = 0) {
  const fields = types.map((type, n) => table(text(`c${n}`), 1, ...ARROW_TYPES[type]));
  const metadata = copies ? Array(copies).fill(table(text("key"), text("x".repeat(MIB)))) : [];
  return arrowMessage(1, table(0, tables(fields), tables(metadata)));
}

/** A batch with no nulls. With a `codec`, a buffer starts with the length that it claims to unpack to. */
export function arrowBatch(rows, buffers, { columns = 1, codec, bodyLength } = {}) {
  let end = 0;
  const places = [Buffer.alloc(0), ...buffers].map(({ length }) => {
    end += length;
    return [end - length, length];
  });
  const compression = codec && table(["lz4", "zstd"].indexOf(codec));
  const viewBuffers = { bytes: join(uint(1, 4), uint(1, 8)) };
  const header = table(rows, pairs(Array(columns).fill([rows, 0])), pairs(places), compression, viewBuffers);
  return arrowMessage(3, header, join(buffers), bodyLength);
}

/** A batch of one `uint32` column, whose values are compressed. */
export const packedBatch = (codec, rows, claimed, packed) =>
  arrowBatch(rows, [join(uint(claimed, 8), packed)], { codec });
