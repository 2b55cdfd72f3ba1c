import type { OrphansProgress } from "lakepath";
import { useRef, useState } from "preact/hooks";
import type { Answered } from "../../engine.js";
import { BucketFields, type BucketKeys } from "../../ui/bucket-fields.js";
import { Button, Card, Dialog, Notice, Waiting } from "../../ui/controls.js";
import { Form, SelectField } from "../../ui/fields.js";
import { FileDrop } from "../../ui/file-drop.js";
import { canBeListedAgain, listedAgain } from "../../ui/folder.js";
import { download } from "../../ui/format.js";
import { useJob } from "../../ui/use-job.js";
import type { Inputs } from "../../worker/audit.js";
import type { Source } from "../../worker/orphans.js";
import { Growth } from "./growth.js";
import { OrphansResult } from "./orphans-result.js";
import { Stopped } from "./stopped.js";
import { Sweep } from "./sweep.js";

const AGES = {
  "3d": "3 days",
  "1d": "1 day",
  "7d": "7 days",
  "30d": "30 days",
  "0": "Any age (unsafe beside writers)",
};
const STAGES = {
  listing: "objects listed",
  catalog: "requests made",
  metadata: "metadata files read",
  comparing: "objects compared",
};
const SAMPLE: Source = { kind: "sample" };

export function Orphans({ inputs, isSample }: { inputs: Inputs; isSample: boolean }) {
  // A folder or keys were given for one catalog, and are not used on the next.
  const [given, setGiven] = useState<{ catalog: File; source: Source; time: Date }>();
  const [keys, setKeys] = useState<BucketKeys>({});
  const [isAsking, setAsking] = useState(false);
  const [olderThan, setOlderThan] = useState("3d");
  const [turn, setTurn] = useState(0);
  const source = isSample ? SAMPLE : given?.catalog === inputs.catalog ? given.source : undefined;
  const searched = useRef<Source>(undefined);
  /** A second search of a folder must not take the first one's files for today's. */
  async function current(source: Source): Promise<Source> {
    const isAgain = searched.current === source;
    searched.current = source;
    return isAgain && source.kind === "folder" ? { ...source, ...(await listedAgain(source)) } : source;
  }
  const job = useJob<Answered<"findOrphans">, OrphansProgress>(
    source &&
      (async (call, onProgress) => call.findOrphans(inputs, await current(source), olderThan, onProgress)),
    [inputs, source, olderThan, turn],
  );
  const give = (source: Source): void => {
    setGiven({ catalog: inputs.catalog, source, time: new Date() });
    setAsking(false);
  };
  const isFixed = source?.kind === "folder" && !canBeListedAgain(source);
  const canExport = job?.stage === "done" && !job.result.incomplete;
  return (
    <>
      <Card
        title="Orphans, missing files and history"
        hint="by the tables' own metadata"
        actions={
          <>
            {job?.stage === "done" && !isSample && !isFixed && (
              <Button icon="play" onClick={() => setTurn(turn + 1)}>
                Search again
              </Button>
            )}
            {!isSample && <Button onClick={() => setAsking(true)}>From the bucket…</Button>}
            <Button
              icon="download"
              disabled={!canExport}
              onClick={async () => download("orphans.csv", (await job?.worker.call.orphansCsv()) ?? "")}
            >
              Orphans as CSV
            </Button>
          </>
        }
      >
        {!isSample && (
          <FileDrop
            label={
              source?.kind === "folder" ? `Folder: ${source.name}` : "Drop or choose the warehouse's folder"
            }
            hint="A copy of the bucket or of the warehouse's folder in it. It is listed and read here"
            accepts="folder"
            onFolder={(folder) => give({ kind: "folder", ...folder })}
          />
        )}
        <div class="fields">
          <SelectField
            label="An orphan is older than"
            options={AGES}
            value={olderThan}
            onChange={setOlderThan}
          />
        </div>
        {job?.stage === "running" && (
          <Waiting
            label={
              job.progress
                ? `${job.progress.done.toLocaleString("en")} ${STAGES[job.progress.stage]}`
                : "Starting…"
            }
            fraction={job.progress?.fraction}
            onCancel={job.worker.stop}
          />
        )}
        {job?.stage === "failed" && (
          <Stopped what="search" failure={job.failure} onAgain={() => setTurn(turn + 1)} />
        )}
        {job?.stage === "done" && source?.kind === "folder" && (
          <Notice severity="note">
            The folder is taken as a copy of <code>{job.result.base}</code>.{" "}
            {isFixed &&
              `These are its files as of ${given?.time.toLocaleTimeString("en-GB")}: choose it again to see later ones.`}
          </Notice>
        )}
        {job?.stage === "done" && source?.kind === "bucket" && inputs.listing.length > 0 && (
          <Notice severity="note">
            These are the files of your listing. Clear it to list the bucket as it is now.
          </Notice>
        )}
        {job?.stage === "done" && <OrphansResult result={job.result} />}
        {isAsking && (
          <Dialog title="Read the catalog's bucket" onClose={() => setAsking(false)}>
            <Form onSubmit={() => give({ kind: "bucket", keys })}>
              <BucketFields keys={keys} onChange={setKeys} />
              <div class="actions">
                <span class="hint">It is only read, and listed unless you gave a listing.</span>
                <Button primary>Read</Button>
              </div>
            </Form>
          </Dialog>
        )}
      </Card>
      {job?.stage === "done" && source && (
        <Sweep inputs={inputs} source={() => current(source)} kind={source.kind} olderThan={olderThan} />
      )}
      <Growth search={job?.stage === "done" ? job.worker.call : undefined} />
    </>
  );
}
