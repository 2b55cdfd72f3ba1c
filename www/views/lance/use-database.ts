import type { StorageRequest } from "lakepath/testing";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { type Folder, listedAgain } from "../../ui/folder.js";
import { useTask } from "../../ui/hooks.js";
import type { Place } from "../../worker/lance.js";
import type { Change } from "../../worker/lance-changes.js";
import { ACTIONS } from "./change.js";
import type { LoggedAction } from "./requests.js";

export interface Opened {
  /** Tells it from those that were open before. */
  number: number;
  place: Place;
  readOnly: boolean;
  catalog: Answered<"listDatabase">;
  /** How many changes exist only in this tab's copy of a folder. */
  edits: number;
}

const LOGGED_ACTIONS = 30;

/** The open database and the work on it. `onDone` is called when an opening or a change has succeeded. */
export function useDatabase(onDone: () => void) {
  const [opened, setOpened] = useState<Opened>();
  const [log, setLog] = useState<LoggedAction[]>([]);
  const [remark, setRemark] = useState<string>();
  const [opening, saving, listing] = [useTask(), useTask(), useTask()];
  const openings = useRef(0);

  const record = (title: string) => (requests: StorageRequest[]) =>
    setLog((log) =>
      [{ number: (log[0]?.number ?? 0) + 1, title, requests }, ...log].slice(0, LOGGED_ACTIONS),
    );

  async function connect(place: Place, readOnly: boolean): Promise<void> {
    setOpened({
      place,
      readOnly,
      edits: 0,
      catalog: await engine.openDatabase(place, readOnly, record("Open and list")),
      number: ++openings.current,
    });
    setRemark(undefined);
    for (const task of [saving, listing]) task.clear();
    onDone();
  }

  const open = (place: Place, readOnly = place.kind !== "demo") =>
    opening.run(() => connect(place, readOnly));

  const reopen = (folder: Folder) =>
    opening.run(async () => {
      onDone();
      const place = { kind: "folder", chosenAt: new Date(), ...(await listedAgain(folder)) } as const;
      await connect(place, opened?.readOnly ?? true);
    });

  /** A listing that is under way may be older than the last change, so another follows it. */
  const isStale = useRef(false);
  function refresh(): Promise<void> {
    isStale.current = true;
    return listing.run(async () => {
      while (isStale.current) {
        isStale.current = false;
        const before = openings.current;
        const catalog = await engine.listDatabase(record("List")).catch((thrown) => {
          // The old list stays, but what is selected in it is read again.
          setOpened((opened) => opened && { ...opened, catalog: { ...opened.catalog } });
          throw thrown;
        });
        if (openings.current === before) setOpened((opened) => opened && { ...opened, catalog });
      }
    });
  }

  /** The listing is a task of its own, so that its failure cannot pass for that of the change. */
  const change = (change: Change) =>
    saving.run(async () => {
      const title = `${ACTIONS[change.action].title} ${change.id.join("/")}`;
      setRemark(undefined);
      // One that got no answer may have landed too.
      const remark = await engine.changeDatabase(change, record(title)).finally(() => void refresh());
      setRemark(remark ?? `Saved: ${title}.`);
      setOpened(
        (opened) => opened && { ...opened, edits: opened.edits + Number(opened.place.kind === "folder") },
      );
      onDone();
    });

  useEffect(() => void open({ kind: "demo" }), []);

  useEffect(() => {
    const ask = (event: Event): void => event.preventDefault();
    if (opened?.edits || saving.busy) addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [opened?.edits, saving.busy]);

  return { opened, log, remark, opening, saving, listing, record, open, reopen, refresh, change };
}
