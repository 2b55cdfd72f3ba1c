import { type Answered, engine } from "../../engine.js";
import { Button, Facts, Failed, Notice, Waiting } from "../../ui/controls.js";
import { Findings } from "../../ui/findings.js";
import { useAnswer } from "../../ui/hooks.js";
import type { LanceRow } from "../../worker/lance.js";
import type { Shown } from "../../worker/lance-shown.js";
import { type Failure, toFailure } from "../../worker/protocol.js";
import { Unlistable } from "./change.js";
import type { Recorder } from "./requests.js";
import { TableDetails } from "./table.js";

interface Described {
  shown?: Shown;
  table?: Answered<"describeTable">["table"];
  properties?: [string, string][];
  findings?: Answered<"doctor">;
  failure?: Failure;
}

async function describe({ icon, path, detail }: LanceRow, record: Recorder): Promise<Described> {
  const listener = record(icon === "warehouse" ? "Doctor" : `Describe ${path.join("/")}`);
  if (icon === "table") return engine.describeTable(path, detail ?? "", listener);
  if (icon === "namespace")
    return { properties: Object.entries(await engine.describeNamespace(path, listener)) };
  return { findings: await engine.doctor(listener) };
}

/** Nothing until the row has been read for this very listing, so that no change is reported over older figures. */
export function useDetails(
  catalog: Answered<"listDatabase"> | undefined,
  row: LanceRow | undefined,
  record: Recorder,
): Described | undefined {
  const { value } = useAnswer(async () => {
    if (!catalog || !row) return undefined;
    const described = await describe(row, record).catch((thrown) => ({ failure: toFailure(thrown) }));
    return { catalog, id: row.id, described };
  }, [catalog, row?.id]);
  return value?.catalog === catalog && value?.id === row?.id ? value?.described : undefined;
}

interface DetailsProps {
  details: Described | undefined;
  path: string[];
  isDatabase: boolean;
  /** Absent while the database is read-only. */
  onFinishDrop: ((id: string[], location: string) => void) | undefined;
}

/** A table, a namespace's properties or, for the database itself, doctor's findings. */
export function Details({ details, path, isDatabase, onFinishDrop }: DetailsProps) {
  if (!details) return <Waiting label="Reading…" onCancel={() => engine.cancelRequests()} />;
  const { table, properties, findings, failure } = details;
  return (
    <>
      <Failed failure={failure} />
      {table && <TableDetails table={table} />}
      {properties && <Unlistable path={path} />}
      {properties &&
        (properties.length > 0 ? <Facts rows={properties} /> : <p class="empty">It has no properties.</p>)}
      {findings?.length === 0 &&
        (isDatabase ? (
          <Notice severity="check">Nothing is wrong.</Notice>
        ) : (
          <p class="empty">There is no database to check.</p>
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
      {findings?.map(
        ({ code, id, location }) =>
          code === "unfinished-drop" &&
          id &&
          location && (
            <div key={location} class="toolbar">
              <Button disabled={!onFinishDrop} onClick={() => onFinishDrop?.(id, location)}>
                Finish dropping {id.join("/")}
              </Button>
            </div>
          ),
      )}
    </>
  );
}
