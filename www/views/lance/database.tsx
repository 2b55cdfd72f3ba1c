import { useState } from "preact/hooks";
import { engine } from "../../engine.js";
import { findRow } from "../../packed-tree.js";
import { Button, Card, Confirm, Failed, Notice, Prose, Waiting } from "../../ui/controls.js";
import { Toggle } from "../../ui/fields.js";
import { count } from "../../ui/format.js";
import { Tree } from "../../ui/tree.js";
import type { Action } from "../../worker/lance-changes.js";
import { ACTIONS, actionsFor, ChangeDialog } from "./change.js";
import { Details } from "./details.js";
import { OpenDatabase, type Typed } from "./open.js";
import { RequestLog } from "./requests.js";
import { type Opened, useDatabase } from "./use-database.js";

const DEMO_TABLE = "table:prod/search/passages";

function titleOf(opened: Opened | undefined): string {
  if (opened?.place.kind === "demo") return "Demo database";
  return opened?.place.kind === "folder" && !opened.readOnly ? "Copy of the database" : "Database";
}

export function Database() {
  const [selected, setSelected] = useState(DEMO_TABLE);
  const [dialog, setDialog] = useState<"open" | { action: Action; path: string[] } | { discard(): void }>();
  const [typed, setTyped] = useState<Typed>({ uri: "", keys: {} });
  const close = (): void => setDialog(undefined);
  const { opened, log, remark, opening, saving, listing, record, open, refresh, change } = useDatabase(close);
  const catalog = opened?.catalog;
  const row = catalog && (findRow(catalog.tree, selected) ?? findRow(catalog.tree, ""));
  const leave = (discard: () => void): void => (opened?.edits ? setDialog({ discard }) : discard());
  const wait = (opening.busy && "Opening…") || (saving.busy && "Saving…") || (listing.busy && "Listing…");

  return (
    <div class="thirds">
      <Card
        title={titleOf(opened)}
        hint={catalog && !catalog.doubt && count(catalog.tables, "table")}
        actions={
          <>
            <Button disabled={!opened || !!wait} onClick={refresh}>
              Refresh
            </Button>
            <Button disabled={!opened} onClick={() => setSelected("")}>
              Doctor
            </Button>
            <Button
              primary
              icon="folder"
              disabled={opening.busy || saving.busy}
              onClick={() => leave(() => setDialog("open"))}
            >
              Open…
            </Button>
          </>
        }
      >
        {!dialog && <Failed failure={opening.failure} />}
        {!dialog && (
          <Failed
            failure={saving.failure && { message: `The change was not confirmed: ${saving.failure.message}` }}
          />
        )}
        <Failed
          failure={listing.failure && { message: `This list may be out of date: ${listing.failure.message}` }}
        />
        {catalog?.doubt && (
          <Notice severity="warning">
            <Prose text={catalog.doubt} />
          </Notice>
        )}
        {catalog && (
          <Tree
            label="Namespaces and tables"
            tree={catalog.tree}
            selected={row?.id}
            onSelect={({ id }) => setSelected(id)}
          />
        )}
        {wait && !dialog && <Waiting label={wait} onCancel={() => engine.cancelRequests()} />}
        {remark && <Notice severity="note">{remark}</Notice>}
        {opened && (
          <footer>
            <Toggle
              label="Read-only"
              checked={opened.readOnly}
              onChange={(readOnly) => leave(() => open(opened.place, readOnly))}
            />
            {opened.place.kind === "folder" && (
              <p class="hint">
                Changes go to a copy in this tab, never to your folder: a browser cannot lock it against
                LanceDB's own writes.
              </p>
            )}
          </footer>
        )}
      </Card>
      <Card title={row?.path.join("/") || "Doctor's findings"}>
        {row && (
          <div class="toolbar">
            {actionsFor(row).map((action) => (
              <Button
                key={action}
                disabled={opened?.readOnly || saving.busy}
                onClick={() => {
                  saving.clear();
                  void engine.chooseTable(row.icon === "table" ? row.path : []);
                  setDialog({ action, path: row.path });
                }}
              >
                {ACTIONS[action].title}
              </Button>
            ))}
          </div>
        )}
        {catalog && row && <Details catalog={catalog} row={row} record={record} />}
      </Card>
      <RequestLog actions={log} />
      {dialog === "open" && (
        <OpenDatabase typed={typed} onType={setTyped} task={opening} onOpen={open} onClose={close} />
      )}
      {typeof dialog === "object" && "action" in dialog && (
        <ChangeDialog {...dialog} task={saving} onChange={change} onClose={close} />
      )}
      {typeof dialog === "object" && "discard" in dialog && (
        <Confirm title="Leave the copy?" action="Discard" onConfirm={dialog.discard} onClose={close}>
          Your {count(opened?.edits ?? 0, "change")} went to a copy in this tab, and will be lost.
        </Confirm>
      )}
    </div>
  );
}
