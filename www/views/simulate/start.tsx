import { useEffect, useRef, useState } from "preact/hooks";
import { type Engine, engine, startEngine } from "../../engine.js";
import type { Scenario } from "../../state/state.js";
import { Button, Dialog, Failed, Waiting } from "../../ui/controls.js";
import { Form, TextField, Toggle } from "../../ui/fields.js";
import { FileDrop } from "../../ui/file-drop.js";
import { useAnswer, useTask } from "../../ui/hooks.js";

interface StartProps {
  /** The text of the Layout view. */
  profile: string;
  warehouse: number;
  release: string | undefined;
  /** Steps that have no snapshot yet. */
  waiting: Scenario | undefined;
  onStart(scenario: Scenario, remark?: string): void;
  onClose(): void;
}

const OLD_RELEASE = { "lakekeeper-version": "0.12" };
const SET_ASIDE = "The steps that were waiting were made on another snapshot. Undo brings them back.";

export function StartDialog({ profile, warehouse, release, waiting, onStart, onClose }: StartProps) {
  const { value: empty, failure } = useAnswer(
    () => engine.fromLayout(profile, warehouse, "", release),
    [profile, warehouse, release],
  );
  const [ticked, setSoft] = useState<boolean>();
  const isSoft = ticked ?? empty?.["delete-profile"]?.type === "soft";
  const [isOld, setOld] = useState(false);
  const [server, setServer] = useState({ url: "", warehouse: "", project: "", token: "" });
  const [progress, setProgress] = useState<{ done: number; known: number }>();
  const task = useTask();
  const walker = useRef<Engine>(undefined);
  useEffect(() => () => walker.current?.stop(), []);

  async function fromFile(file: Blob): Promise<void> {
    const { scenario, isSnapshot, remark } = await engine.openStart(file);
    if (!isSnapshot || !waiting?.steps.length) onStart(scenario, remark);
    else if (await engine.isMadeOn(waiting.name, scenario.name)) onStart({ ...waiting, name: scenario.name });
    else onStart(scenario, SET_ASIDE);
  }
  async function fromServer(): Promise<void> {
    const given = Object.entries(server).flatMap(([name, value]) =>
      value.trim() ? [[name, value.trim()]] : [],
    );
    const { url, ...settings } = Object.fromEntries(given);
    walker.current?.stop();
    walker.current = startEngine();
    setProgress({ done: 0, known: 0 });
    await fromFile(
      await walker.current.call
        .takeSnapshot(url, settings, setProgress)
        .finally(() => setProgress(undefined)),
    );
  }
  const field = (name: keyof typeof server) => ({
    value: server[name],
    onChange: (value: string) => setServer({ ...server, [name]: value }),
  });

  return (
    <Dialog title="Start from" onClose={onClose}>
      <h3>An empty warehouse with the Layout view's profile</h3>
      <Form
        onSubmit={() =>
          empty &&
          onStart({
            ...empty,
            "delete-profile": { type: isSoft ? "soft" : "hard" },
            ...(isOld && OLD_RELEASE),
          })
        }
      >
        <Toggle label="Soft deletion" checked={isSoft} onChange={setSoft} />
        <Toggle label="Before 0.13" checked={isOld} onChange={setOld} />
        <Button disabled={task.busy || !empty}>Start empty</Button>
      </Form>
      <Failed failure={failure} />
      <h3>A file</h3>
      <FileDrop
        label="Drop or choose a snapshot or a scenario"
        hint="It may be gzipped. It is read here, and never uploaded"
        accepts="file"
        onFiles={([file]) => file && task.run(() => fromFile(file))}
      />
      <div class="toolbar">
        <Button onClick={() => task.run(async () => fromFile((await engine.auditSample()).catalog))}>
          Use a sample snapshot
        </Button>
      </div>
      <h3>A live Lakekeeper, which is only read</h3>
      <Form onSubmit={() => task.run(fromServer)}>
        <TextField label="URL" placeholder="http://localhost:8181" required {...field("url")} />
        <TextField label="Warehouse" placeholder="Its name" {...field("warehouse")} />
        <TextField label="Project id" placeholder="The default project" {...field("project")} />
        <TextField label="Bearer token" secret {...field("token")} />
        <div class="actions">
          <Button primary disabled={task.busy}>
            Take a snapshot
          </Button>
        </div>
      </Form>
      {task.busy && progress && (
        <Waiting
          label={`${progress.done} requests answered`}
          fraction={progress.done / progress.known || undefined}
          onCancel={() => walker.current?.stop()}
        />
      )}
      <Failed failure={task.failure} />
    </Dialog>
  );
}
