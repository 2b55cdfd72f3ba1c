import type { Answered } from "../../engine.js";
import { Notice, Prose, Table } from "../../ui/controls.js";
import { bytes, count } from "../../ui/format.js";

const SIZES = {
  "current-bytes": "Current",
  "ref-bytes": "Branches and tags",
  "history-bytes": "History",
  "orphan-bytes": "Orphans",
} as const;

export function More({ list: { total, first } }: { list: { total: number; first: unknown[] } }) {
  return total > first.length ? (
    <p class="empty">
      These are the first {first.length} of {total.toLocaleString("en")}.
    </p>
  ) : null;
}

interface Place {
  location: string;
  bytes: number;
  explanation?: string;
}

function Places({ title, list }: { title: string; list: { total: number; first: Place[] } }) {
  if (list.total === 0) return null;
  return (
    <details>
      <summary class="toolbar">
        {title} ({list.total.toLocaleString("en")})
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the list scrolls */}
      <ol class="sentences" tabIndex={0}>
        {list.first.map((place, index) => (
          <li key={index}>
            <code>{place.location}</code> <span class="hint">{bytes(place.bytes)}</span>
            {place.explanation && (
              <p class="hint">
                <Prose text={place.explanation} />
              </p>
            )}
          </li>
        ))}
      </ol>
      <More list={list} />
    </details>
  );
}

export function OrphansResult({ result }: { result: Answered<"findOrphans"> }) {
  const { summary, incomplete, caveats, warnings, missing, unreadable, tabulars, orphans } = result;
  const { warehouse, asOf, hasUncountedVersions, truncated, unclaimed, unknown } = result;
  return (
    <>
      <Notice severity={incomplete ? "warning" : "note"}>
        <p class="hint">
          Warehouse <bdi>{warehouse}</bdi>
          {asOf && `, as of ${asOf.slice(0, 16).replace("T", " ")}Z`}
        </p>
        {incomplete ? (
          <p class="message">Delete nothing: what could not be read may need any file.</p>
        ) : (
          <p class="message">
            Could be freed: {bytes(summary.orphans.bytes)} in {count(summary.orphans.objects, "orphan")},{" "}
            {bytes(summary.unclaimed.bytes)} in dropped tables' and other unclaimed folders, and{" "}
            {bytes(summary.history.bytes)} by expiring history.{" "}
            {summary.unknown.objects > 0 &&
              `Unknown, and not safe to delete: ${count(summary.unknown.objects, "file")}.`}
          </p>
        )}
        {hasUncountedVersions && (
          <p class="message">
            The bucket keeps old versions, which are not counted. Deleting frees nothing until they expire.
          </p>
        )}
        {[...warnings, ...caveats].map((text) => (
          <p key={text} class="hint">
            <Prose text={text} />
          </p>
        ))}
      </Notice>
      {unreadable.total > 0 && (
        <Notice severity="warning">
          {unreadable.first.map(({ table, cause }) => (
            <p key={table}>
              <strong>{table}</strong> could not be read: {cause}
            </p>
          ))}
          <More list={unreadable} />
        </Notice>
      )}
      {missing.total + truncated.total > 0 && (
        <Notice severity="error">
          {missing.first.map(({ table, location }) => (
            <p key={table + location}>
              <strong>{table}</strong> is missing <code>{location}</code>
            </p>
          ))}
          <More list={missing} />
          {truncated.first.map((file) => (
            <p key={file.table + file.location}>
              <strong>{file.table}</strong> needs <code>{file.location}</code>, which is{" "}
              {file.bytes === 0 ? "empty" : "cut short"}
            </p>
          ))}
          <More list={truncated} />
        </Notice>
      )}
      <Table
        label="Bytes by table"
        columns={[
          "Table",
          ...Object.values(SIZES).map((title) => (
            <th key={title} class="number">
              {title}
            </th>
          )),
        ]}
      >
        {tabulars.first.map((table, index) => (
          <tr key={index}>
            <td class="wraps">
              <bdi>{table.name}</bdi>
            </td>
            {Object.keys(SIZES).map((size) => (
              <td key={size} class="number">
                {bytes(table[size as keyof typeof SIZES])}
              </td>
            ))}
          </tr>
        ))}
      </Table>
      <More list={tabulars} />
      <Places title="Show the orphans" list={orphans} />
      <Places
        title="Show the unclaimed folders"
        list={{
          ...unclaimed,
          first: unclaimed.first.map(({ prefix, bytes }) => ({ location: prefix, bytes })),
        }}
      />
      {unknown.map((list) => (
        <Places
          key={list.reason}
          title={`Show what is unknown: ${list.reason.replaceAll("-", " ")}`}
          list={list}
        />
      ))}
    </>
  );
}
