import { engine } from "../../engine.js";
import { BucketFields, type BucketKeys } from "../../ui/bucket-fields.js";
import { Button, Dialog, Failed, Notice, Waiting } from "../../ui/controls.js";
import { Form, TextField } from "../../ui/fields.js";
import { FileDrop } from "../../ui/file-drop.js";
import type { Task } from "../../ui/hooks.js";
import type { Place } from "../../worker/lance.js";

export interface Typed {
  uri: string;
  keys: BucketKeys;
}

interface OpenProps {
  /** It outlives the dialog, so that a failure costs no typing. */
  typed: Typed;
  onType(typed: Typed): void;
  task: Task;
  onOpen(place: Place): void;
  onClose(): void;
}

export function OpenDatabase({ typed: { uri, keys }, onType, task, onOpen, onClose }: OpenProps) {
  return (
    <Dialog title="Open a LanceDB database" onClose={onClose}>
      <FileDrop
        label="Drop or choose its folder"
        hint="It is read in place, and never uploaded"
        accepts="folder"
        onFolder={(folder) => onOpen({ kind: "folder", chosenAt: new Date(), ...folder })}
      />
      <h3>Or in a bucket</h3>
      <Form onSubmit={() => onOpen({ kind: "s3", uri: uri.trim(), keys })}>
        <TextField
          label="Location"
          placeholder="s3://bucket/db"
          required
          value={uri}
          onChange={(uri) => onType({ uri, keys })}
        />
        <BucketFields keys={keys} onChange={(keys) => onType({ uri, keys })} />
        <Failed failure={task.failure} />
        <div class="actions">
          <Button disabled={task.busy} onClick={() => onOpen({ kind: "demo" })}>
            Open the demo
          </Button>
          <Button primary disabled={task.busy}>
            Open read-only
          </Button>
        </div>
      </Form>
      {task.busy && <Waiting label="Opening…" onCancel={() => engine.cancelRequests()} />}
    </Dialog>
  );
}

export function ChooseAgain({
  name,
  task,
  onOpen,
  onClose,
}: { name: string } & Omit<OpenProps, "typed" | "onType">) {
  return (
    <Dialog title={`Refresh ${name}`} onClose={onClose}>
      <Notice severity="note">
        A browser hands over a folder's files as they were when you chose it. To see them as they are now,
        choose it again.
      </Notice>
      <FileDrop
        label="Drop or choose the folder again"
        hint="It opens read-only"
        accepts="folder"
        onFolder={(folder) => onOpen({ kind: "folder", chosenAt: new Date(), ...folder })}
      />
      <Failed failure={task.failure} />
      {task.busy && <Waiting label="Opening…" onCancel={() => engine.cancelRequests()} />}
    </Dialog>
  );
}
