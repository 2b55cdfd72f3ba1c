import type { AuditProgress } from "lakepath";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { Card, Waiting } from "../../ui/controls.js";
import { count } from "../../ui/format.js";
import { useJob } from "../../ui/use-job.js";
import type { Inputs } from "../../worker/audit.js";
import { Files, type Given, NOTHING } from "./files.js";
import { Folders } from "./folders.js";
import { Orphans } from "./orphans.js";
import { Stopped } from "./stopped.js";
import { Concerns, Summary } from "./summary.js";
import { Treemap } from "./treemap.js";
import { Which } from "./which.js";

function inputsOf({ catalog, listing, base, zone }: Given): Inputs | undefined {
  return (
    catalog && {
      catalog,
      listing,
      base: base.trim() || undefined,
      utcOffsetMinutes: zone ? Number(zone) : undefined,
    }
  );
}

export function AuditView() {
  const [given, setGiven] = useState(NOTHING);
  const [filter, setFilter] = useState("");
  const [path, setPath] = useState("");
  const [turn, setTurn] = useState(0);
  const inputs = useMemo(() => inputsOf(given), [given]);
  const run = useJob<Answered<"audit">, AuditProgress>(
    inputs?.listing.length ? (call, onProgress) => call.audit(inputs, onProgress) : undefined,
    [inputs, turn],
  );

  const folders = useRef<HTMLDivElement>(null);
  function showRows(filter: string): void {
    setFilter(filter);
    folders.current?.focus({ preventScroll: true });
    folders.current?.scrollIntoView({ block: "center" });
  }
  function give(next: Given): void {
    setGiven(next);
    setFilter("");
    if (given.isSample && !next.isSample) setPath("");
  }
  async function loadSample(): Promise<void> {
    const { catalog, listing, path } = await engine.auditSample();
    setPath(path);
    give({ ...NOTHING, catalog, listing: [listing], isSample: true });
  }
  useEffect(() => void loadSample().catch(() => {}), []);

  const progress = run?.stage === "running" ? run.progress : undefined;
  return (
    <div class="split results-first">
      <div class="stack">
        <Files given={given} onChange={give} onSample={loadSample} />
        <Which catalog={inputs?.catalog} base={inputs?.base} path={path} onPath={setPath} />
      </div>
      <div class="stack">
        {run?.stage === "done" ? (
          <>
            <Summary result={run.result} onChoose={showRows} />
            <Treemap call={run.worker.call} onChoose={showRows} />
            <Concerns result={run.result} />
            <Folders call={run.worker.call} filter={filter} onFilter={setFilter} top={folders} />
          </>
        ) : (
          <Card title="Audit">
            {!run && !inputs?.listing.length && (
              <p class="empty">Add {inputs ? "a listing of the bucket" : "the catalog"} to start.</p>
            )}
            {run?.stage === "running" && (
              <Waiting
                label={count(progress?.objects ?? 0, "object")}
                fraction={progress?.bytesTotal && progress.bytesRead / progress.bytesTotal}
                onCancel={run.worker.stop}
              />
            )}
            {run?.stage === "failed" && (
              <Stopped what="audit" failure={run.failure} onAgain={() => setTurn(turn + 1)} />
            )}
          </Card>
        )}
        {inputs && <Orphans inputs={inputs} isSample={!!given.isSample} />}
      </div>
    </div>
  );
}
