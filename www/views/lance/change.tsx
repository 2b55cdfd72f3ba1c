import { useState } from "preact/hooks";
import { Button, Dialog, Failed, Form, Notice, TextField } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { useTask } from "../../ui/hooks.js";
import type { Change } from "../../worker/lance.js";

export const ACTIONS: Record<Change["action"], string> = {
  "create-namespace": "New namespace",
  "create-table": "New table",
  add: "Add rows",
  rename: "Rename",
  "drop-table": "Drop table",
  "drop-namespace": "Drop namespace",
};

const SAMPLE_ROWS = `{"id": 1, "text": "hello", "vector": [0.1, 0.9]}
{"id": 2, "text": "world", "vector": [0.8, 0.2]}`;

interface ChangeProps {
  action: Change["action"];
  /** The selected table or namespace. */
  path: string[];
  onChange(change: Change): Promise<void>;
  onClose(): void;
}

export function ChangeDialog({ action, path, onChange, onClose }: ChangeProps) {
  const [name, setName] = useState("");
  const [rows, setRows] = useState(SAMPLE_ROWS);
  const task = useTask();
  const creates = action.startsWith("create");
  const submit = () =>
    task.run(() => onChange({ action, id: creates ? [...path, name] : path, name, rows }).then(onClose));
  return (
    <Dialog
      title={`${ACTIONS[action]}${creates ? " in" : ":"} ${path.join("/") || "the root"}`}
      onClose={onClose}
    >
      <Form onSubmit={submit}>
        {(creates || action === "rename") && (
          <TextField label="Name" required value={name} onChange={setName} />
        )}
        {(action === "create-table" || action === "add") && (
          <Editor label="Rows as JSON Lines" class="short" text={rows} onChange={setRows} />
        )}
        {action === "drop-table" && (
          <Notice severity="warning">This deletes the table's files. There is no undo.</Notice>
        )}
        <Failed failure={task.failure} />
        <div class="actions">
          <Button primary disabled={task.busy}>
            {creates ? "Create" : ACTIONS[action]}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
