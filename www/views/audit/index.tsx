import type { AuditProgress } from "lakepath";
import { useEffect, useState } from "preact/hooks";
import { type Answered, CANCELLED, type Engine, engine, startEngine } from "../../engine.js";
import { Button, Card, Failed, Notice, TextField } from "../../ui/controls.js";
import { FileDrop } from "../../ui/file-drop.js";
import { count } from "../../ui/format.js";
import { type Failure, toFailure } from "../../worker/protocol.js";
import { Folders } from "./folders.js";
import { Concerns, Summary } from "./summary.js";
import { Treemap } from "./treemap.js";
import { Which } from "./which.js";

interface Inputs {
  catalog?: File;
  listing?: File[];
  isSample?: boolean;
}

type Run = { worker: Engine } & (
  | { stage: "reading"; progress?: AuditProgress }
  | { stage: "done"; result: Answered<"audit"> }
  | { stage: "failed"; failure: Failure }
);

function useAudit({ catalog, listing }: Inputs, base: string): Run | undefined {
  const [run, setRun] = useState<Run>();
  useEffect(() => {
    if (!catalog || !listing) return setRun(undefined);
    const worker = startEngine();
    const advance = (next: Run): void => setRun((run) => (run?.worker === worker ? next : run));
    setRun({ worker, stage: "reading" });
    worker.call
      .audit(catalog, listing, base.trim() || undefined, (progress) =>
        advance({ worker, stage: "reading", progress }),
      )
      .then(
        (result) => advance({ worker, stage: "done", result }),
        (thrown) => advance({ worker, stage: "failed", failure: toFailure(thrown) }),
      );
    return worker.stop;
  }, [catalog, listing, base]);
  return run;
}

export function AuditView() {
  const [inputs, setInputs] = useState<Inputs>({});
  const [base, setBase] = useState("");
  const [filter, setFilter] = useState("");
  const [path, setPath] = useState("");
  const run = useAudit(inputs, base);

  const loadSample = async (): Promise<void> => {
    const { catalog, listing, path } = await engine.auditSample();
    setPath(path);
    setInputs({ catalog, listing: [listing], isSample: true });
  };
  useEffect(() => void loadSample().catch(() => {}), []);
  const give = (files: Inputs): void => {
    setInputs({ ...(inputs.isSample ? {} : inputs), ...files });
    setFilter("");
    if (inputs.isSample) setPath("");
  };

  const { catalog, listing, isSample } = inputs;
  return (
    <div class="split">
      <div class="stack">
        <Card
          title="Your files"
          hint={isSample && "Showing a sample"}
          actions={!isSample && <Button onClick={loadSample}>Use the sample</Button>}
        >
          <FileDrop
            label={`Catalog${catalog ? `: ${catalog.name}` : ""}`}
            hint="Drop a file from lakepath snapshot, or a name,location CSV"
            accepts="file"
            onFiles={([catalog]) => give({ catalog })}
          />
          <FileDrop
            label={`Listing${listing ? `: ${listing.length > 1 ? count(listing.length, "file") : listing[0]?.name}` : ""}`}
            hint="Drop the output of aws s3 ls, rclone or mc, an S3 Inventory with its manifest, or plain keys"
            accepts="files"
            onFiles={(listing) => give({ listing })}
          />
          <div class="fields">
            <TextField
              label="Relative keys start from"
              placeholder="The catalog's bucket"
              value={base}
              onChange={setBase}
            />
          </div>
        </Card>
        <Which call={run?.stage === "done" ? run.worker.call : engine} path={path} onPath={setPath} />
      </div>
      <div class="stack">
        {run?.stage === "done" ? (
          <>
            <Summary result={run.result} onChoose={setFilter} />
            <Treemap call={run.worker.call} onChoose={setFilter} />
            <Concerns result={run.result} />
            <Folders call={run.worker.call} filter={filter} onFilter={setFilter} />
          </>
        ) : (
          <Card title="Audit">
            {!run && <p class="empty">Add {catalog ? "a listing of the bucket" : "the catalog"} to start.</p>}
            {run?.stage === "reading" && <Progress progress={run.progress} onCancel={run.worker.stop} />}
            {run?.stage === "failed" &&
              (run.failure.code === CANCELLED ? (
                <Notice severity="note">The audit was cancelled.</Notice>
              ) : (
                <Failed failure={run.failure} />
              ))}
          </Card>
        )}
      </div>
    </div>
  );
}

function Progress({ progress, onCancel }: { progress: AuditProgress | undefined; onCancel(): void }) {
  const known = progress?.bytesTotal ? { value: progress.bytesRead, max: progress.bytesTotal } : {};
  return (
    <div class="progress">
      <progress aria-label="Listing read" {...known} />
      <span class="number">{count(progress?.objects ?? 0, "object")}</span>
      <Button onClick={onCancel}>Cancel</Button>
    </div>
  );
}
