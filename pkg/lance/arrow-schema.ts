/** Reads apache-arrow's objects by their shape, so that lakepath need not depend on that package. */

export interface ArrowType {
  readonly typeId: number;
  readonly children?: readonly ArrowField[] | null;
}

/** The properties that only some types have. */
export interface TypeDetails extends ArrowType {
  readonly bitWidth?: number;
  readonly isSigned?: boolean;
  readonly precision?: number;
  readonly scale?: number;
  readonly byteWidth?: number;
  readonly unit?: number;
  readonly timezone?: string | null;
  readonly listSize?: number;
  readonly dictionary?: ArrowType;
  readonly indices?: TypeDetails;
}

export interface ArrowField {
  readonly name: string;
  readonly type: ArrowType;
  readonly nullable: boolean;
  readonly metadata?: ReadonlyMap<string, string>;
}

export interface ArrowSchema {
  readonly fields: readonly ArrowField[];
  readonly metadata?: ReadonlyMap<string, string>;
}

/** Arrow's type names, by `typeId`. */
const TYPE_NAMES = (
  "none null int float binary utf8 bool decimal date time timestamp interval list struct union " +
  "fixed_size_binary fixed_size_list map duration large_binary large_utf8 large_list run_end_encoded binary utf8"
).split(" ");
const UNITS = ["s", "ms", "us", "ns"];

export const typeNameOf = ({ typeId }: ArrowType): string => TYPE_NAMES[typeId] ?? "unknown";

function typeJson(type: TypeDetails): object {
  if (type.dictionary && type.indices)
    return {
      type: "dictionary",
      fields: [type.dictionary, type.indices].map((part) => ({ type: typeJson(part) })),
    };
  const name = typeNameOf(type);
  switch (name) {
    case "int":
      return { type: `${type.isSigned ? "int" : "uint"}${type.bitWidth}` };
    case "float":
      return { type: `float${16 << (type.precision ?? 0)}` };
    case "date":
      return { type: type.unit ? "date64" : "date32" };
    case "timestamp":
      return { type: name, unit: UNITS[type.unit ?? 0], timezone: type.timezone || undefined };
    case "time":
      return { type: `time${type.bitWidth}`, unit: UNITS[type.unit ?? 0] };
    case "duration":
      return { type: name, unit: UNITS[type.unit ?? 0] };
    case "decimal":
      return { type: `decimal${type.bitWidth}(${type.precision}, ${type.scale})` };
    default:
      return { type: name, length: type.listSize ?? type.byteWidth, fields: type.children?.map(fieldJson) };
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
