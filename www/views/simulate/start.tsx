import { useEffect, useRef, useState } from "preact/hooks";
import { type Engine, engine, startEngine } from "../../engine.js";
import type { Scenario } from "../../state/state.js";
import { Button, Dialog, Failed, Form, TextField, Toggle } from "../../ui/controls.js";
import { FileDrop } from "../../ui/file-drop.js";
import { useTask } from "../../ui/hooks.js";

interface StartProps {
  /** The text of the Layout view. */
  profile: string;
  /** A snapshot stays in the worker, and comes with no scenario. */
  onStart(scenario: Scenario | undefined): void;
  onClose(): void;
}

const SOFT_DELETION = { "delete-profile": { type: "soft", "expiration-seconds": 604800 } } as const;
const OLD_RELEASE = { "lakekeeper-version": "0.12" };

export function StartDialog({ profile, onStart, onClose }: StartProps) {
  const [isSoft, setSoft] = useState(false);
  const [isOld, setOld] = useState(false);
  const [server, setServer] = useState({ url: "", warehouse: "", project: "", token: "" });
  const [progress, setProgress] = useState<{ done: number; known: number }>();
  const task = useTask();
  const walker = useRef<Engine>(undefined);
  useEffect(() => () => walker.current?.stop(), []);

  async function fromProfile(): Promise<void> {
    const scenario = await engine.openStart(new Blob([profile]));
    onStart(scenario && { ...(isSoft && SOFT_DELETION), ...(isOld && OLD_RELEASE), ...scenario });
  }
  async function fromServer(): Promise<void> {
    const { url, ...settings } = server;
    const given = Object.entries(settings).filter(([, value]) => value !== "");
    walker.current?.stop();
    walker.current = startEngine();
    onStart(
      await engine.openStart(
        await walker.current.call.takeSnapshot(url.trim(), Object.fromEntries(given), setProgress),
      ),
    );
  }
  const field = (name: keyof typeof server) => ({
    value: server[name],
    onChange: (value: string) => setServer({ ...server, [name]: value }),
  });

  return (
    <Dialog title="Start from" onClose={onClose}>
      <h3>An empty warehouse with the Layout view's profile</h3>
      <Form onSubmit={() => task.run(fromProfile)}>
        <Toggle label="Soft deletion" checked={isSoft} onChange={setSoft} />
        <Toggle label="Before 0.13" checked={isOld} onChange={setOld} />
        <Button disabled={task.busy}>Start empty</Button>
      </Form>
      <h3>A file</h3>
      <FileDrop
        label="Drop or choose a snapshot or a scenario"
        hint="It is read here, and never uploaded"
        accepts="file"
        onFiles={([file]) => file && task.run(async () => onStart(await engine.openStart(file)))}
      />
      <h3>A live Lakekeeper, which is only read</h3>
      <Form onSubmit={() => task.run(fromServer)}>
        <TextField label="URL" placeholder="http://localhost:8181" required {...field("url")} />
        <TextField label="Warehouse" placeholder="Its name" {...field("warehouse")} />
        <TextField label="Project id" placeholder="The default project" {...field("project")} />
        <TextField label="Bearer token" secret {...field("token")} />
        <div class="actions">
          {task.busy && progress && (
            <progress aria-label="Requests answered" value={progress.done} max={progress.known} />
          )}
          <Button primary disabled={task.busy}>
            Take a snapshot
          </Button>
        </div>
      </Form>
      <Failed failure={task.failure} />
    </Dialog>
  );
}
