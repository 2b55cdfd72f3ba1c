import type { Step, StorageLayout, TabularKind } from "lakepath";
import { useState } from "preact/hooks";
import type { Layout } from "../../state/state.js";
import { Button, Dialog } from "../../ui/controls.js";
import { Form, SelectField, TextField } from "../../ui/fields.js";
import { LayoutFields } from "../../ui/layout-fields.js";
import { fullName } from "../../ui/warehouse.js";
import type { CatalogRow } from "../../worker/trees.js";
import { createStep, renameStep } from "./steps.js";

interface StepDialogProps {
  onStep(step: Step): void;
  onClose(): void;
}

const KINDS = { table: "Table", view: "View", "generic-table": "Generic table" };

export function NameDialog({
  action,
  row,
  onStep,
  onClose,
}: StepDialogProps & { action: "namespace" | "table" | "rename"; row: CatalogRow }) {
  const isRename = action === "rename";
  const [name, setName] = useState(isRename ? row.label : "");
  const [kind, setKind] = useState<TabularKind>("table");
  const title = isRename
    ? `Rename ${fullName(row)}`
    : `New ${action} in ${row.namespace.join(".") || "the warehouse"}`;
  return (
    <Dialog title={title} onClose={onClose}>
      <Form
        onSubmit={() =>
          onStep(
            isRename
              ? renameStep(row, name)
              : createStep(action === "table" ? kind : "namespace", row.namespace, name),
          )
        }
      >
        <TextField label="Name" value={name} onChange={setName} />
        {action === "table" && (
          <SelectField
            label="Kind"
            value={kind}
            options={KINDS}
            onChange={(kind) => setKind(kind as TabularKind)}
          />
        )}
        <div class="actions">
          <Button primary>{isRename ? "Rename" : "Create"}</Button>
        </div>
      </Form>
    </Dialog>
  );
}

export function LayoutDialog({ current, onStep, onClose }: StepDialogProps & { current: Layout }) {
  const [layout, setLayout] = useState(current);
  return (
    <Dialog title="Change the layout" onClose={onClose}>
      <Form onSubmit={() => onStep({ op: "set-layout", "storage-layout": layout as StorageLayout })}>
        <LayoutFields layout={layout} onChange={setLayout} />
        <div class="actions">
          <Button primary>Change</Button>
        </div>
      </Form>
    </Dialog>
  );
}
