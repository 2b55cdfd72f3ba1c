import { useState } from "preact/hooks";
import { engine } from "../../engine.js";
import { findRow } from "../../packed-tree.js";
import { Button, Card, Confirm, Failed, Notice, Prose, Waiting } from "../../ui/controls.js";
import { Toggle } from "../../ui/fields.js";
import { canBeListedAgain } from "../../ui/folder.js";
import { count } from "../../ui/format.js";
import { Tree } from "../../ui/tree.js";
import type { Action } from "../../worker/lance-changes.js";
import type { Shown } from "../../worker/lance-shown.js";
import { ACTIONS, actionsFor, ChangeDialog } from "./change.js";
import { Details, useDetails } from "./details.js";
import { ChooseAgain, OpenDatabase, type Typed } from "./open.js";
import { RequestLog } from "./requests.js";
import { Rows } from "./rows.js";
import { type Opened, useDatabase } from "./use-database.js";

type OpenDialog = "open" | "again" | { action: Action; path: string[]; shown?: Shown } | { discard(): void };

const DEMO_TABLE = "table:prod/search/passages";

function titleOf(opened: Opened | undefined): string {
  if (opened?.place.kind === "demo") return "Demo database";
  return opened?.place.kind === "folder" && !opened.readOnly ? "Copy of the database" : "Database";
}

export function Database() {
  const [selected, setSelected] = useState(DEMO_TABLE);
  const [dialog, setDialog] = useState<OpenDialog>();
  const [typed, setTyped] = useState<Typed>({ uri: "", keys: {} });
  const close = (): void => setDialog(undefined);
  const { opened, log, remark, opening, saving, listing, record, open, reopen, refresh, change } =
    useDatabase(close);
  const catalog = opened?.catalog;
  const row = catalog && (findRow(catalog.tree, selected) ?? findRow(catalog.tree, ""));
  const details = useDetails(listing.busy ? undefined : catalog, row, record);
  const folder = opened?.place.kind === "folder" ? opened.place : undefined;
  const begin = (action: Action, path: string[], shown?: Shown): void => {
    saving.clear();
    setDialog({ action, path, shown });
  };
  const leave = (discard: () => void): void => (opened?.edits ? setDialog({ discard }) : discard());
  const wait = (opening.busy && "Opening…") || (saving.busy && "Saving…") || (listing.busy && "Listing…");

  return (
    <div class="thirds">
      <Card
        title={titleOf(opened)}
        hint={catalog && !catalog.doubt && count(catalog.tables, "table")}
        actions={
          <>
            <Button
              disabled={!opened || !!wait}
              onClick={
                folder
                  ? () => leave(() => (canBeListedAgain(folder) ? reopen(folder) : setDialog("again")))
                  : refresh
              }
            >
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
            {folder && (
              <p class="hint">
                These are its files as of {folder.chosenAt.toLocaleString()}. Changes go to a copy in this
                tab, never to your folder: a browser cannot lock it against LanceDB's own writes.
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
                onClick={() => begin(action, row.path)}
              >
                {ACTIONS[action].title}
              </Button>
            ))}
          </div>
        )}
        {catalog && row && (
          <Details
            details={details}
            path={row.path}
            isDatabase={!catalog.doubt}
            onFinishDrop={
              opened?.readOnly ? undefined : (id, location) => begin("drop-table", id, { location })
            }
          />
        )}
      </Card>
      <RequestLog actions={log} />
      {row?.icon === "table" && !details?.failure && (
        <Rows
          key={`${opened?.number} ${row.id}`}
          name={row.path.join("/")}
          shown={details?.shown}
          record={record}
        />
      )}
      {dialog === "again" && folder && (
        <ChooseAgain name={folder.name} task={opening} onOpen={open} onClose={close} />
      )}
      {dialog === "open" && (
        <OpenDatabase typed={typed} onType={setTyped} task={opening} onOpen={open} onClose={close} />
      )}
      {typeof dialog === "object" && "action" in dialog && (
        <ChangeDialog
          {...dialog}
          shown={dialog.shown ?? (row?.path.join("/") === dialog.path.join("/") ? details?.shown : undefined)}
          task={saving}
          onChange={change}
          onClose={close}
        />
      )}
      {typeof dialog === "object" && "discard" in dialog && (
        <Confirm title="Leave the copy?" action="Discard" onConfirm={dialog.discard} onClose={close}>
          Your {count(opened?.edits ?? 0, "change")} went to a copy in this tab, and will be lost.
        </Confirm>
      )}
    </div>
  );
}
