import type { Answered } from "../../engine.js";
import { Facts, Table } from "../../ui/controls.js";

export function TableDetails({ table }: { table: NonNullable<Answered<"describeTable">["table"]> }) {
  const tags = Object.entries(table.tags);
  const tagsOf = (version: number): string[] =>
    tags.flatMap(([name, tag]) => (tag.version === version && !tag.branch ? name : []));
  const named = tags.map(
    ([name, { version, branch }]) => `${name} (version ${version}${branch ? ` of ${branch}` : ""})`,
  );
  return (
    <>
      <Facts
        rows={[
          ["Location", <code key="location">{table.location}</code>],
          ["Rows", table.rows.toLocaleString("en")],
          ["Tags", named.join(", ") || null],
        ]}
      />
      <Table label="Schema" columns={["Column", "Type", "Nullable"]}>
        {table.columns.map(({ name, type, nullable }) => (
          <tr key={name}>
            <td>{name}</td>
            <td>
              <code>{type}</code>
            </td>
            <td>{nullable ? "yes" : "no"}</td>
          </tr>
        ))}
      </Table>
      <Table label="History" columns={["Version", "Written", "Rows", "Tags"]}>
        {table.versions.map(({ version, timestamp, metadata }) => (
          <tr key={version}>
            <td>{version}</td>
            <td>{timestamp.toLocaleString()}</td>
            <td>{metadata.total_rows}</td>
            <td>{tagsOf(version).join(", ")}</td>
          </tr>
        ))}
      </Table>
      {table.hasOlder && (
        <footer class="hint">
          There are older versions: <code>lakepath lance history</code> lists all.
        </footer>
      )}
    </>
  );
}
