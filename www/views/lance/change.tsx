import { useRef, useState } from "preact/hooks";
import { engine } from "../../engine.js";
import { Button, Dialog, Failed, Notice, Waiting } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { Form, TextField } from "../../ui/fields.js";
import { count } from "../../ui/format.js";
import type { Task } from "../../ui/hooks.js";
import type { LanceRow } from "../../worker/lance.js";
import type { Action, Change } from "../../worker/lance-changes.js";
import type { Shown } from "../../worker/lance-shown.js";
import { MAY_HAVE_LANDED } from "../../worker/lance-words.js";

/** `field` is the label of what it asks for. */
export const ACTIONS: Record<Action, { title: string; field?: string; placeholder?: string }> = {
  "create-namespace": { title: "New namespace", field: "Name" },
  "create-table": { title: "New table", field: "Name" },
  "move-namespace": { title: "Move namespace", field: "New path", placeholder: "archive/eu" },
  "drop-namespace": { title: "Drop namespace" },
  add: { title: "Add rows" },
  rename: { title: "Rename", field: "Name" },
  "move-table": { title: "Move table", field: "Into namespace", placeholder: "prod/search" },
  tag: { title: "Tag", field: "Name" },
  restore: { title: "Restore", field: "Version or tag" },
  "drop-table": { title: "Drop table" },
};

export function actionsFor({ icon, path }: LanceRow): Action[] {
  // As in LanceDB, a root table's name is that of its folder.
  if (icon === "table")
    return [
      "add",
      ...(path.length > 1 ? (["rename", "move-table"] as const) : []),
      "tag",
      "restore",
      "drop-table",
    ];
  return [
    "create-namespace",
    "create-table",
    ...(icon === "namespace" ? (["move-namespace", "drop-namespace"] as const) : []),
  ];
}

export function Unlistable({ path }: { path: string[] }) {
  return path.some((name) => /[^\w.-]/.test(name)) ? (
    <Notice severity="warning">
      LanceDB cannot list the tables of a namespace whose path has a space, or anything but ASCII letters,
      digits and <code>-_.</code>
    </Notice>
  ) : null;
}

const SAMPLE_ROWS = `{"id": 1, "text": "hello", "vector": [0.1, 0.9]}
{"id": 2, "text": "world", "vector": [0.8, 0.2]}`;

interface ChangeProps {
  action: Action;
  /** The selected table or namespace. */
  path: string[];
  /** The table that the page shows, once it is read. */
  shown: Shown | undefined;
  /** It outlives the dialog, so that a late failure is still shown. */
  task: Task;
  onChange(change: Change): void;
  onClose(): void;
}

export function ChangeDialog({ action, path, shown: current, task, onChange, onClose }: ChangeProps) {
  // The page goes on to the latest table after each try, but the dialog stays with the one that it began on.
  const first = useRef(current);
  first.current ??= current;
  const shown = first.current;
  const isWaiting = !shown && action !== "create-table" && !action.endsWith("namespace");
  const takesRows = action === "create-table" || action === "add";
  const [name, setName] = useState("");
  const [text, setText] = useState(action === "create-table" ? SAMPLE_ROWS : "");
  const [{ title, field, placeholder }, creates] = [ACTIONS[action], action.startsWith("create")];
  const id = creates ? [...path, name.trim()] : path;
  return (
    <Dialog title={`${title}${creates ? " in" : ":"} ${path.join("/") || "the root"}`} onClose={onClose}>
      <Form onSubmit={() => onChange({ action, id, name: name.trim(), text, shown })}>
        {shown?.read && (
          <span class="hint wide">
            At version {shown.read.version}, with {count(shown.read.rows, "row")}
          </span>
        )}
        {field && (
          <TextField label={field} placeholder={placeholder} required value={name} onChange={setName} />
        )}
        {action === "tag" && (
          <TextField
            label="Version"
            placeholder={shown?.read?.version.toString()}
            value={text}
            onChange={setText}
          />
        )}
        {takesRows && <Editor label="Rows as JSON Lines" class="short" text={text} onChange={setText} />}
        {action === "create-namespace" && (
          <>
            <span class="hint wide">Properties, as key=value, one a line</span>
            <Editor label="Properties" class="short" syntax="text" text={text} onChange={setText} />
            <Unlistable path={id} />
          </>
        )}
        {action.startsWith("move") && <Unlistable path={name.trim().split("/")} />}
        {action === "restore" && (
          <Notice severity="note">It becomes the next version. Those in between stay.</Notice>
        )}
        {action === "drop-table" && (
          <Notice severity="warning">This deletes the table's files. There is no undo.</Notice>
        )}
        <Failed failure={task.failure} />
        {task.failure?.message.includes("Cancelled") && (
          <Notice severity="warning">The change may have been saved all the same.</Notice>
        )}
        <div class="actions">
          <Button primary disabled={task.busy || isWaiting}>
            {creates ? "Create" : title}
          </Button>
        </div>
      </Form>
      {task.failure?.message.startsWith(MAY_HAVE_LANDED) && (
        <div class="actions">
          <Button onClick={() => onChange({ action, id, name, text, shown, anyway: true })}>
            Add anyway
          </Button>
        </div>
      )}
      {(task.busy || isWaiting) && (
        <Waiting label={isWaiting ? "Reading…" : "Saving…"} onCancel={() => engine.cancelRequests()} />
      )}
    </Dialog>
  );
}
