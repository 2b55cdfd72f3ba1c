import type { StorageRequest } from "lakepath/testing";
import { useEffect, useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { findRow } from "../../packed-tree.js";
import { Button, Card, Failed, Notice, Toggle } from "../../ui/controls.js";
import { Findings } from "../../ui/findings.js";
import { count } from "../../ui/format.js";
import { useAnswer, useTask } from "../../ui/hooks.js";
import { Tree } from "../../ui/tree.js";
import type { Change, LanceRow, Place } from "../../worker/lance.js";
import { ACTIONS, ChangeDialog } from "./change.js";
import { OpenDatabase } from "./open.js";
import { type LoggedAction, RequestLog } from "./requests.js";
import { TableDetails } from "./table.js";

interface Opened {
  place: Place;
  readOnly: boolean;
  catalog: Answered<"openDatabase">;
}

const LOGGED_ACTIONS = 30;
const DEMO_TABLE = "table:prod/search/passages";

function actionsFor({ icon }: LanceRow): Change["action"][] {
  if (icon === "table") return ["add", "rename", "drop-table"];
  return ["create-namespace", "create-table", ...(icon === "namespace" ? (["drop-namespace"] as const) : [])];
}

function titleOf(opened: Opened | undefined): string {
  if (opened?.place.kind === "demo") return "Demo database";
  return opened?.place.kind === "folder" && !opened.readOnly ? "Copy of the database" : "Database";
}

export function Database() {
  const [opened, setOpened] = useState<Opened>();
  const [selected, setSelected] = useState(DEMO_TABLE);
  const [dialog, setDialog] = useState<"open" | Change["action"]>();
  const [log, setLog] = useState<LoggedAction[]>([]);
  const opening = useTask();

  const record = (title: string) => (requests: StorageRequest[]) =>
    setLog((log) =>
      [{ number: (log[0]?.number ?? 0) + 1, title, requests }, ...log].slice(0, LOGGED_ACTIONS),
    );

  const open = (chosen: Place | Promise<Place>, writable?: boolean) =>
    opening.run(async () => {
      setDialog(undefined);
      setOpened(undefined);
      const place = await chosen;
      const readOnly = !(writable ?? place.kind === "demo");
      setOpened({
        place,
        readOnly,
        catalog: await engine.openDatabase(place, readOnly, record("Open and list")),
      });
    });
  useEffect(() => void open({ kind: "demo" }), []);

  async function change(change: Change): Promise<void> {
    const catalog = await engine.changeDatabase(
      change,
      record(`${ACTIONS[change.action]} ${change.id.join("/")}, and list`),
    );
    setOpened((opened) => opened && { ...opened, catalog });
  }

  const catalog = opened?.catalog;
  const row = catalog && (findRow(catalog.tree, selected) ?? findRow(catalog.tree, ""));
  const name = row?.path.join("/");
  const details = useAnswer(async () => {
    if (row?.icon === "table")
      return { id: row.id, table: await engine.describeTable(row.path, record(`Describe ${name}`)) };
    return row?.icon === "warehouse"
      ? { id: row.id, findings: await engine.doctor(record("Doctor")) }
      : undefined;
  }, [catalog, row?.id]);
  const shown = details.failure || details.value?.id !== row?.id ? undefined : details.value;

  return (
    <div class="thirds">
      <Card
        title={titleOf(opened)}
        hint={catalog && count(catalog.tables, "table")}
        actions={
          <>
            <Button disabled={!opened} onClick={() => setSelected("")}>
              Doctor
            </Button>
            <Button primary icon="folder" disabled={opening.busy} onClick={() => setDialog("open")}>
              Open…
            </Button>
          </>
        }
      >
        <Failed failure={opening.failure} />
        {opening.busy && <p class="empty">Opening…</p>}
        {catalog && (
          <Tree
            label="Namespaces and tables"
            tree={catalog.tree}
            selected={row?.id}
            onSelect={({ id }) => setSelected(id)}
          />
        )}
        {opened && (
          <footer>
            <Toggle
              label="Read-only"
              checked={opened.readOnly}
              onChange={(readOnly) => open(opened.place, !readOnly)}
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
      <Card title={name || "Doctor's findings"}>
        {row && (
          <div class="toolbar">
            {actionsFor(row).map((action) => (
              <Button key={action} disabled={opened?.readOnly} onClick={() => setDialog(action)}>
                {ACTIONS[action]}
              </Button>
            ))}
          </div>
        )}
        <Failed failure={details.failure} />
        {shown?.table && <TableDetails table={shown.table} />}
        {shown?.findings?.length === 0 && <Notice severity="check">Nothing is wrong.</Notice>}
        {shown?.findings && (
          <Findings
            diagnostics={shown.findings.map((finding) => ({
              ...finding,
              span: null,
              message: `${finding.location ?? finding.id?.join("/") ?? "the database"}: ${finding.message}`,
            }))}
          />
        )}
      </Card>
      <RequestLog actions={log} />
      {dialog === "open" && <OpenDatabase onOpen={open} onClose={() => setDialog(undefined)} />}
      {dialog && dialog !== "open" && row && (
        <ChangeDialog
          action={dialog}
          path={row.path}
          onChange={change}
          onClose={() => setDialog(undefined)}
        />
      )}
    </div>
  );
}
