import type { SweepProgress } from "lakepath";
import { useState } from "preact/hooks";
import type { Answered } from "../../engine.js";
import { Button, Card, CopyButton, Notice, Prose, Table, Waiting } from "../../ui/controls.js";
import { Form, SelectField, Toggle } from "../../ui/fields.js";
import { bytes, count } from "../../ui/format.js";
import { useJob } from "../../ui/use-job.js";
import type { Inputs } from "../../worker/audit.js";
import type { Source } from "../../worker/orphans.js";
import { More } from "./orphans-result.js";
import { Stopped } from "./stopped.js";

type Preview = Answered<"previewSweep">;

const SHARES = { "": "The default share", "+50": "50% of the bytes", "+100": "Any share" };

const COMMAND_HINTS = {
  sample: "The sample's files are invented, so this command only shows the form.",
  folder: "With `--yes` it sweeps this folder itself, and not a bucket that it was copied from.",
  bucket: "It takes its keys from the `AWS_*` variables.",
};

function Outcome({
  preview: { stopped, moved, restored, emptied, kept, damaged, warnings },
}: {
  preview: Preview;
}) {
  const remarks = [
    restored.total > 0 && `It would put back ${count(restored.total, "file")} that tables need.`,
    emptied.total > 0 && `It would delete ${bytes(emptied.bytes)} of old trash for good.`,
    kept.total > 0 && `${bytes(kept.bytes)} of ${count(kept.total, "earlier run")} would stay in the trash.`,
    damaged.total > 0 && `${count(damaged.total, "damaged table")}: ${damaged.first.join(", ")}`,
    ...warnings,
  ];
  return (
    <Notice severity={stopped ? "warning" : "note"}>
      <p class="message">
        {stopped ? (
          <Prose text={`It would stop, and move nothing: ${stopped}`} />
        ) : (
          `It would move ${bytes(moved.bytes)} in ${count(moved.total, "file")} into the trash.`
        )}
      </p>
      {remarks.map(
        (text) =>
          text && (
            <p key={text} class="hint">
              <Prose text={text} />
            </p>
          ),
      )}
    </Notice>
  );
}

function FileList({ title, list }: { title: string; list: Preview["moved"] | Preview["left"] }) {
  return list.total > 0 ? (
    <details>
      <summary class="toolbar">
        {title}: {count(list.total, "file")}
      </summary>
      <Table label={title} columns={["File", "Size"]}>
        {list.first.map((file) => (
          <tr key={file.location}>
            <td class="wraps">
              <code>{file.location}</code> {"explanation" in file && <Prose text={file.explanation} />}
            </td>
            <td class="number">{bytes(file.bytes)}</td>
          </tr>
        ))}
      </Table>
      <More list={list} />
    </details>
  ) : null;
}

interface SweepProps {
  inputs: Inputs;
  /** Gives the files as they are now. */
  source(): Promise<Source>;
  kind: Source["kind"];
  olderThan: string;
}

/** It searches afresh, as the command does, so it starts only when asked. */
export function Sweep({ inputs, source, kind, olderThan }: SweepProps) {
  const [unclaimed, setUnclaimed] = useState(false);
  const [share, setShare] = useState("");
  const [turn, setTurn] = useState(0);
  const choices = { olderThan, unclaimed, maxShare: share.slice(1) };
  const job = useJob<Preview, SweepProgress>(
    turn > 0
      ? async (call, onProgress) => call.previewSweep(inputs, await source(), choices, onProgress)
      : undefined,
    [inputs, olderThan, unclaimed, share, turn],
  );
  return (
    <Card title="What a sweep would take" hint="A dry run: nothing is written">
      <Form onSubmit={() => setTurn(turn + 1)}>
        <SelectField label="Stop past" options={SHARES} value={share} onChange={setShare} />
        <Toggle label="Also unclaimed folders" checked={unclaimed} onChange={setUnclaimed} />
        <div class="actions">
          <Button primary icon="play">
            Rehearse a sweep
          </Button>
        </div>
      </Form>
      {job?.stage === "running" && (
        <Waiting label="Searching afresh…" fraction={job.progress?.fraction} onCancel={job.worker.stop} />
      )}
      {job?.stage === "failed" && (
        <Stopped what="rehearsal" failure={job.failure} onAgain={() => setTurn(turn + 1)} />
      )}
      {job?.stage === "done" && (
        <>
          <Outcome preview={job.result} />
          {!job.result.stopped && <FileList title="To the trash" list={job.result.moved} />}
          <FileList title="Left in place" list={job.result.left} />
          <footer>
            <code>{job.result.command}</code>
            <CopyButton text={() => job.result.command}>Copy the command</CopyButton>
            <p class="hint">
              <Prose
                text={`Run it where your files are. It writes only once you add \`--yes\`. ${COMMAND_HINTS[kind]}`}
              />
            </p>
          </footer>
        </>
      )}
    </Card>
  );
}
