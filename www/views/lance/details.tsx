import type { StorageRequest } from "lakepath/testing";
import { type Answered, engine } from "../../engine.js";
import { Facts, Failed, Notice, Waiting } from "../../ui/controls.js";
import { Findings } from "../../ui/findings.js";
import { useAnswer } from "../../ui/hooks.js";
import type { LanceRow } from "../../worker/lance.js";
import { Unlistable } from "./change.js";
import { TableDetails } from "./table.js";

interface DetailsProps {
  catalog: Answered<"listDatabase">;
  row: LanceRow;
  record(title: string): (requests: StorageRequest[]) => void;
}

/** A table, a namespace's properties or, for the database itself, doctor's findings. */
export function Details({ catalog, row: { id, icon, path }, record }: DetailsProps) {
  const { value, failure, busy } = useAnswer(async () => {
    const listener = record(icon === "warehouse" ? "Doctor" : `Describe ${path.join("/")}`);
    if (icon === "table") return { id, table: await engine.describeTable(path, listener) };
    if (icon === "namespace")
      return { id, properties: Object.entries(await engine.describeNamespace(path, listener)) };
    return { id, findings: await engine.doctor(listener) };
  }, [catalog, id]);
  const { table, properties, findings } = (!failure && value?.id === id && value) || {};
  return (
    <>
      {busy && !table && !properties && !findings && (
        <Waiting label="Reading…" onCancel={() => engine.cancelRequests()} />
      )}
      <Failed failure={failure} />
      {table && <TableDetails table={table} />}
      {properties && <Unlistable path={path} />}
      {properties &&
        (properties.length > 0 ? <Facts rows={properties} /> : <p class="empty">It has no properties.</p>)}
      {findings?.length === 0 &&
        (catalog.doubt ? (
          <p class="empty">There is no database to check.</p>
        ) : (
          <Notice severity="check">Nothing is wrong.</Notice>
        ))}
      {findings && (
        <Findings
          diagnostics={findings.map((finding) => ({
            ...finding,
            span: null,
            message: `${finding.location ?? finding.id?.join("/") ?? "the database"}: ${finding.message}`,
          }))}
        />
      )}
    </>
  );
}
