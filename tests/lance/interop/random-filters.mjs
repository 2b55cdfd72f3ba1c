// Tables and filters that draw on the same few awkward values, so that conditions often hold.

import * as arrow from "apache-arrow";

const ROWS = 24;
const SECOND = 1_000_000_000n;
const DAY = 86_400n * SECOND;
const NEW_YEAR = 20_454n * DAY;
const UNITS = { 0: SECOND, 3: 1_000_000n, 6: 1000n, 9: 1n };
const UNIT_NAMES = { 3: "Millisecond", 6: "Microsecond", 9: "Nanosecond" };
const LETTERS = ["a", "a", "b", "A", "é", "😀", "\n", "%", "_", "\\", "'", " "];

const quoted = (text) => `'${text.replaceAll("'", "''")}'`;
const field = (name, type) => new arrow.Field(name, type, true);
const rarely = (random, odd, usual) => random.pick(random.chance(0.04) ? odd : usual);

// A kind has its Arrow `type`, a `stored` value, and a `literal`: its SQL, and a `value` if a parameter can hold it.

function integers(type) {
  const bits = BigInt(type.bitWidth);
  const ends = type.isSigned ? [1n - 2n ** (bits - 1n), -1n, 2n ** (bits - 1n) - 1n] : [2n ** bits - 1n];
  const values = [0n, 1n, 2n, 3n, ...ends, ...(bits === 64n ? [2n ** 53n, 2n ** 53n + 1n] : [])];
  return {
    type,
    stored: (random) => (bits === 64n ? BigInt : Number)(random.pick(values)),
    literal(random) {
      const value = rarely(random, [1.5, -1n, 300n, 2n ** 63n], values);
      return { sql: String(value), value };
    },
  };
}

function floats(type) {
  const values = [0, -0, 0.1, -0.1, 0.5, 1, 2048, 2049, 1 / 3, 6e-8];
  if (type.precision !== arrow.Precision.HALF) values.push(2 ** 24, 2 ** 24 + 1, 1e-60, 1e39);
  return {
    type,
    stored: (random) => random.pick([...values, Number.NaN, Infinity, -Infinity]),
    literal(random) {
      const value = random.pick(values);
      // As a parameter, -0 is the integer 0.
      return Object.is(value, -0) ? { sql: "-0.0" } : { sql: String(value), value };
    },
  };
}

function strings(type) {
  const stored = (random) => random.text(random.pick([0, 1, 1, 2, 4]), LETTERS);
  const literal = (random, value = stored(random)) => ({ sql: quoted(value), value });
  return { type, stored, literal, isText: true };
}

function bytes(type) {
  const stored = (random) =>
    Uint8Array.from({ length: type.byteWidth ?? random.int(3) }, () => random.pick([0, 97, 255]));
  const literal = (random, value = stored(random)) => ({
    sql: `X'${Buffer.from(value).toString("hex")}'`,
    value,
  });
  return { type, stored, literal };
}

const booleans = {
  type: new arrow.Bool(),
  stored: (random) => random.chance(0.5),
  literal: (random, value = random.chance(0.5)) => ({ sql: String(value), value }),
};

const CENTS = [0n, 1n, -1n, 100n, 110n, -100n, 99_999n];
const decimals = {
  type: new arrow.Decimal(2, 5, 128),
  stored(random) {
    const cents = random.pick(CENTS);
    return new Uint32Array(BigInt64Array.of(cents, cents >> 64n).buffer);
  },
  literal(random) {
    const value = Number(random.pick(CENTS)) / 100;
    if (Number.isInteger(value) && random.chance(0.5)) return { sql: String(value), value };
    return { sql: `decimal(${rarely(random, ["2, 1", "6, 0"], ["5, 2", "9, 4", "38, 20"])}) '${value}'` };
  },
};

function timeLiteral(random, nanoseconds, isZoned) {
  const rest = ((nanoseconds % SECOND) + SECOND) % SECOND;
  const iso = new Date(Number((nanoseconds - rest) / 1_000_000n)).toISOString().slice(0, 19);
  const fitting = Object.keys(UNITS).filter((digits) => nanoseconds % UNITS[digits] === 0n);
  if (isZoned || random.chance(0.25)) {
    const digits = fitting.find((digits) => digits > 0);
    const count = nanoseconds / UNITS[digits];
    const sql = `arrow_cast(${count}, 'Timestamp(${UNIT_NAMES[digits]}, Some("UTC"))')`;
    return digits === "3" ? { sql, value: new Date(Number(count)) } : { sql };
  }
  if (nanoseconds % DAY === 0n && random.chance(0.5)) return { sql: `date '${iso.slice(0, 10)}'` };
  const type = rarely(
    random,
    ["timestamp"],
    fitting.map((digits) => `timestamp(${digits})`),
  );
  const fraction = rest ? `.${String(rest).padStart(9, "0")}` : "";
  const text = `'${iso.replace("T", random.pick("T "))}${fraction}${random.pick(["", "Z", "+00:00"])}'`;
  return { sql: random.chance(0.2) ? `CAST(${text} AS ${type})` : `${type} ${text}` };
}

function times(type, tick) {
  const near = (random, steps) =>
    random.pick([0n, NEW_YEAR]) + random.pick([-1n, 0n, 1n]) * random.pick(steps);
  const isZoned = type.timezone && type.timezone !== "UTC";
  return {
    type,
    ticks: (random) => near(random, [tick, DAY]) / tick,
    literal: (random) =>
      timeLiteral(random, near(random, rarely(random, [[1n, SECOND]], [[tick, DAY]])), isZoned),
  };
}

const KINDS = {
  i8: integers(new arrow.Int8()),
  u16: integers(new arrow.Uint16()),
  i32: integers(new arrow.Int32()),
  u32: integers(new arrow.Uint32()),
  i64: integers(new arrow.Int64()),
  u64: integers(new arrow.Uint64()),
  f16: floats(new arrow.Float16()),
  f32: floats(new arrow.Float32()),
  f64: floats(new arrow.Float64()),
  text: strings(new arrow.Utf8()),
  large: strings(new arrow.LargeUtf8()),
  coded: strings(new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())),
  bytes: bytes(new arrow.Binary()),
  pair: bytes(new arrow.FixedSizeBinary(2)),
  flag: booleans,
  price: decimals,
  day: times(new arrow.DateDay(), DAY),
  day64: times(new arrow.DateMillisecond(), UNITS[3]),
  s: times(new arrow.TimestampSecond(), SECOND),
  ms: times(new arrow.TimestampMillisecond(), UNITS[3]),
  us: times(new arrow.TimestampMicrosecond("UTC"), UNITS[6]),
  ns: times(new arrow.TimestampNanosecond(), 1n),
  paris: times(new arrow.TimestampMicrosecond("Europe/Paris"), UNITS[6]),
};
const IN_STRUCT = ["i32", "u64", "f32", "text", "flag", "price", "ns"];
const IN_LISTS = ["text", "i32", "u32", "flag"];
const ALIKE = [
  ["i8", "u16", "i32", "u32", "i64"],
  ["f16", "f32", "f64"],
  ["text", "large", "coded"],
  ["ns", "meta.ns"],
  ["price", "meta.price"],
  ["flag", "meta.flag"],
];

function validity(random) {
  const isValid = Array.from({ length: ROWS }, () => random.chance(0.8));
  return {
    length: ROWS,
    nullBitmap: arrow.util.packBools(isValid),
    nullCount: isValid.filter((is) => !is).length,
  };
}

function column(random, { type, stored, ticks }) {
  if (stored) {
    const values = Array.from({ length: ROWS }, () => (random.chance(0.8) ? stored(random) : null));
    return arrow.vectorFromArray(values, type).data[0];
  }
  const counts = BigInt64Array.from({ length: ROWS }, () => ticks(random));
  const data = type.ArrayType === BigInt64Array ? counts : Int32Array.from(counts, Number);
  return arrow.makeData({ type, data, ...validity(random) });
}

export function randomTable(random) {
  const columns = { id: arrow.makeVector(Int32Array.from({ length: ROWS }, (_, id) => id)) };
  for (const [name, kind] of Object.entries(KINDS)) columns[name] = arrow.makeVector(column(random, kind));
  for (const name of IN_LISTS) {
    const { type, stored } = KINDS[name];
    const items = () =>
      Array.from({ length: random.int(4) }, () => (random.chance(0.8) ? stored(random) : null));
    const lists = Array.from({ length: ROWS }, () => (random.chance(0.8) ? items() : null));
    columns[`${name}_list`] = arrow.vectorFromArray(lists, new arrow.List(field("item", type)));
  }
  const type = new arrow.Struct(IN_STRUCT.map((name) => field(name, KINDS[name].type)));
  const children = IN_STRUCT.map((name) => column(random, KINDS[name]));
  columns.meta = arrow.makeVector(arrow.makeData({ type, children, ...validity(random) }));
  return new arrow.Table(columns);
}

/** A filter as plain `sql`, and as `text` with `parameters`. */
export function randomFilter(random) {
  const literals = [];
  const slot = (literal) => `{${literals.push(literal) - 1}}`;
  const not = () => random.pick(["", "", "NOT ", "not "]);
  const sign = () => random.pick(["=", "=", "==", "!=", "<>", "<", "<=", ">", ">="]);
  // Conditions on one column are what a planner merges.
  const favourite = random.pick(Object.keys(KINDS));

  function test() {
    const key = random.chance(0.7) ? favourite : random.pick(Object.keys(KINDS));
    const spellings = [key, key, key.toUpperCase(), `\`${key}\``, `"${key}"`];
    const name = IN_STRUCT.includes(key) && random.chance(0.4) ? `meta.${key}` : random.pick(spellings);
    const value = (kind = KINDS[key]) =>
      slot(random.chance(0.04) ? { sql: "NULL", value: null } : kind.literal(random));
    const list = () =>
      `${name} ${not()}IN (${Array.from({ length: random.pick([1, 2, 3, 5]) }, () => value())})`;
    const pattern = () => KINDS.text.literal(random, random.text(random.int(6), [...LETTERS, ..."%%%%%__"]));
    const like = () => `${name} ${not()}LIKE ${slot(pattern())}`;
    const item = random.pick(IN_LISTS);
    const alike = random.pick(ALIKE);
    return random.pick([
      () => `${name} ${sign()} ${value()}`,
      () => `${name}${sign()}${value()}`,
      () => `${value()} ${sign()} ${name}`,
      () => `${name} ${not()}BETWEEN ${value()} AND ${value()}`,
      list,
      list,
      () => `${random.pick([name, name, "meta", `${item}_list`])} IS ${not()}NULL`,
      () => `${random.pick(alike)} ${sign()} ${random.pick(alike)}`,
      () =>
        `${random.pick(["array_has", "ARRAY_CONTAINS", "list_has"])}(${item}_list, ${value(KINDS[item])})`,
      () => random.pick(["flag", "meta.flag", "true", "FALSE", "1 = 1"]),
      ...(KINDS[key].isText ? Array(8).fill(like) : []),
    ])();
  }

  function condition(depth) {
    if (depth === 0) return test();
    const inner = () => condition(random.int(depth));
    return random.pick([
      () => `${inner()} AND ${inner()}`,
      () => `${inner()} or ${inner()}`,
      () => `(${inner()} OR ${inner()})`,
      () => `NOT (${inner()})`,
      () => `NOT (${inner()} AND ${inner()})`,
      () => `(${inner()}) IS ${not()}${random.pick(["NULL", "TRUE", "FALSE"])}`,
    ])();
  }

  const template = condition(random.int(4));
  const filled = (write) => template.replace(/\{(\d+)\}/g, (_, position) => write(literals[position]));
  const parameters = [];
  const text = filled(({ sql, value }) => (value === undefined ? sql : `$${parameters.push(value)}`));
  return { sql: filled(({ sql }) => sql), text, parameters };
}
