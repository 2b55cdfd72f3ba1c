// Just enough Avro for the sample's manifests: uncompressed records of longs, strings and records.

export type Fields = [id: number, name: string, type: "long" | "string" | Fields][];
export type Values = (number | string | Values)[];

const SYNC = new Array<number>(16).fill(7);

function long(value: number): number[] {
  const rest = Math.floor(value / 64);
  const bytes = [(value % 64) * 2];
  for (let left = rest; left > 0; left = Math.floor(left / 128)) bytes.push(left % 128);
  return bytes.map((byte, at) => (at < bytes.length - 1 ? byte + 128 : byte));
}

const sized = (bytes: ArrayLike<number>): number[] => [...long(bytes.length), ...Array.from(bytes)];

function encode(value: Values[number]): number[] {
  if (Array.isArray(value)) return value.flatMap(encode);
  return typeof value === "number" ? long(value) : sized(new TextEncoder().encode(value));
}

const schema = (name: string, fields: Fields): object => ({
  type: "record",
  name,
  fields: fields.map(([id, name, type]) => ({
    "field-id": id,
    name,
    type: Array.isArray(type) ? schema(`r${id}`, type) : type,
  })),
});

export function avro(fields: Fields, rows: Values[]): Uint8Array {
  const header = encode([2, "avro.schema", JSON.stringify(schema("row", fields)), "avro.codec", "null", 0]);
  const block = rows.length > 0 ? [...long(rows.length), ...sized(encode(rows)), ...SYNC] : [];
  return Uint8Array.from([...new TextEncoder().encode("Obj\x01"), ...header, ...SYNC, ...block]);
}
