/** Reads apache-arrow's objects by their shape, so that lakepath need not depend on that package. */

import { Instant, MILLISECOND } from "./rows-wire.js";

interface ArrowType {
  readonly typeId: number;
  readonly children?: readonly ArrowField[] | null;
}

/** The properties that only some types have. */
interface TypeDetails extends ArrowType {
  readonly bitWidth?: number;
  readonly isSigned?: boolean;
  readonly precision?: number;
  readonly unit?: number;
  readonly timezone?: string | null;
  readonly listSize?: number;
  readonly dictionary?: ArrowType;
}

interface ArrowField {
  readonly name: string;
  readonly type: ArrowType;
  readonly nullable: boolean;
  readonly metadata?: ReadonlyMap<string, string>;
}

export interface ArrowSchema {
  readonly fields: readonly ArrowField[];
  readonly metadata?: ReadonlyMap<string, string>;
}

interface ArrowChunk {
  readonly length: number;
  readonly values: ArrayBufferView;
  getValid(index: number): boolean;
}

interface ArrowVector extends Iterable<unknown> {
  readonly type: ArrowType;
  readonly data: readonly ArrowChunk[];
  readonly nullCount: number;
  toArray(): unknown;
}

/** An apache-arrow `Table` or `RecordBatch`. */
export interface ArrowTable {
  readonly schema: ArrowSchema;
  readonly numRows: number;
  getChildAt(index: number): ArrowVector | null;
}

/** Arrow's type names, by `typeId`. */
const TYPE_NAMES = (
  "none null int float binary utf8 bool decimal date time timestamp interval list struct union " +
  "fixed_size_binary fixed_size_list map duration large_binary large_utf8 list run_end_encoded binary utf8"
).split(" ");
const UNITS = ["s", "ms", "us", "ns"];
const SINGLE_PRECISION = 1;
const MS_PER_DAY = 86_400_000n;

export function isArrowTable(value: unknown): value is ArrowTable {
  return typeof (value as Partial<ArrowTable> | null | undefined)?.getChildAt === "function";
}

function typeJson(type: TypeDetails): object {
  if (type.dictionary) return typeJson(type.dictionary);
  const name = TYPE_NAMES[type.typeId] ?? "unknown";
  switch (name) {
    case "int":
      return { type: `${type.isSigned ? "int" : "uint"}${type.bitWidth}` };
    case "float":
      return { type: `float${16 << (type.precision ?? 0)}` };
    case "date":
      return { type: type.unit === MILLISECOND ? "date64" : "date32" };
    case "timestamp":
      return { type: name, unit: UNITS[type.unit ?? 0], timezone: type.timezone || undefined };
    case "fixed_size_list":
      return { type: name, length: type.listSize, fields: type.children?.map(fieldJson) };
    default:
      return { type: name };
  }
}

function metadataJson(metadata: object | undefined): object | undefined {
  return metadata instanceof Map ? Object.fromEntries(metadata) : metadata;
}

function fieldJson(field: ArrowField): object {
  if (typeof field?.type?.typeId !== "number") return field;
  const { name, nullable, type, metadata } = field;
  return { name, nullable, type: typeJson(type), metadata: metadataJson(metadata) };
}

/** The JSON form of an Arrow schema. Whatever is JSON already passes through. */
export function schemaJson(schema: object): object {
  const { fields, metadata } = (Array.isArray(schema) ? { fields: schema } : schema) as ArrowSchema;
  return Array.isArray(fields) ? { fields: fields.map(fieldJson), metadata: metadataJson(metadata) } : schema;
}

/** Reads the stored counts, since apache-arrow's own getters round them to milliseconds. */
function* instants(vector: ArrowVector, unit: number, days: boolean): Generator<unknown> {
  for (const chunk of vector.data) {
    const view = new DataView(chunk.values.buffer, chunk.values.byteOffset, chunk.values.byteLength);
    for (let index = 0; index < chunk.length; index++) {
      if (!chunk.getValid(index)) yield null;
      else if (days) yield new Instant(MILLISECOND, BigInt(view.getInt32(index * 4, true)) * MS_PER_DAY);
      else yield new Instant(unit, view.getBigInt64(index * 8, true));
    }
  }
}

function* lists(vector: ArrowVector): Generator<unknown> {
  for (const list of vector as Iterable<ArrowVector | null>) {
    const item: TypeDetails | undefined = list?.type;
    const packed = item && TYPE_NAMES[item.typeId] === "float" && item.precision === SINGLE_PRECISION;
    yield list && (packed && list.nullCount === 0 ? list.toArray() : [...list]);
  }
}

/** An integer column's values as bigints, so that they stay integers for the core. */
function* integers(vector: ArrowVector): Generator<unknown> {
  for (const value of vector) yield typeof value === "number" ? BigInt(value) : value;
}

function values(vector: ArrowVector): Iterator<unknown> {
  const { typeId, unit = 0 }: TypeDetails = vector.type;
  const name = TYPE_NAMES[typeId];
  if (name === "timestamp" || name === "date")
    return instants(vector, unit, name === "date" && unit !== MILLISECOND);
  if (name === "list" || name === "fixed_size_list") return lists(vector);
  return name === "int" ? integers(vector) : vector[Symbol.iterator]();
}

/** Each column's name, and its values in a form that the row writer takes. */
export function arrowColumns(table: ArrowTable): { name: string; values: Iterator<unknown> }[] {
  return table.schema.fields.flatMap(({ name }, index) => {
    const vector = table.getChildAt(index);
    return vector ? [{ name, values: values(vector) }] : [];
  });
}
