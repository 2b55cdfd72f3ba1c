import type { Answered } from "../../engine.js";
import { Facts, Table } from "../../ui/controls.js";

type Field = Answered<"describeTable">["schema"]["fields"][number];

const LATEST_VERSIONS = 100;

function typeName(column: Field): string {
  if (typeof column.type === "string") return column.type;
  const { type, length, fields, unit, timezone } = column.type;
  if (unit) return `${type}[${unit}${timezone ? `, ${timezone}` : ""}]`;
  const inner = fields?.map((field) => (type === "struct" ? `${field.name}: ` : "") + typeName(field));
  return `${type}${inner ? `<${inner.join(", ")}>` : ""}${length && inner ? `[${length}]` : ""}`;
}

export function TableDetails({ table }: { table: Answered<"describeTable"> }) {
  const versions = table.versions.toSorted((a, b) => b.version - a.version).slice(0, LATEST_VERSIONS);
  return (
    <>
      <Facts
        rows={[
          ["Location", <code key="location">{table.location}</code>],
          ["Rows", table.rows.toLocaleString("en")],
          ["Versions", table.versions.length.toLocaleString("en")],
        ]}
      />
      <Table label="Schema" columns={["Column", "Type", "Nullable"]}>
        {table.schema.fields.map((field) => (
          <tr key={field.name}>
            <td>{field.name}</td>
            <td>
              <code>{typeName(field)}</code>
            </td>
            <td>{field.nullable ? "yes" : "no"}</td>
          </tr>
        ))}
      </Table>
      <Table label="Latest versions" columns={["Version", "Written"]}>
        {versions.map(({ version, timestamp }) => (
          <tr key={version}>
            <td>{version}</td>
            <td>{timestamp.toLocaleString()}</td>
          </tr>
        ))}
      </Table>
    </>
  );
}
