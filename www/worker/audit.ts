// Each audit has a worker of its own, which keeps the report and hands out what is on screen.
import {
  type AuditProgress,
  type AuditReport,
  audit,
  auditCsv,
  type TabularState,
  type Tally,
  which,
} from "lakepath/slim";
import { auditSample } from "./audit-sample.js";
import { group, place, tiles } from "./treemap.js";

export interface AuditRow extends Tally {
  name: string;
  state: TabularState | "unclaimed" | "unknown";
  /** A table's location, or why a folder is unknown. */
  note: string;
}

export interface Order {
  by: "name" | "state" | "objects" | "bytes" | "newest";
  descending: boolean;
}

const MOST_LISTED = 20;
const STATES: string[] = ["live", "soft-deleted", "unclaimed", "unknown"] satisfies AuditRow["state"][];

let catalog: { catalog: Uint8Array; catalogName: string; base: string | undefined } | undefined;
let report: AuditReport | undefined;
let rows: AuditRow[] = [];
const areas = group("", "");

function remember(finished: AuditReport): void {
  report = finished;
  rows = [];
  for (const { namespace, location, name, state, objects, bytes, newest, empty } of finished.tabulars) {
    rows.push({
      name,
      state,
      objects,
      bytes,
      newest,
      note: `${empty ? "no files at " : ""}${location ?? "an unknown location"}`,
    });
    const label = name.slice(namespace.join(".").length).replace(/^\./, "");
    place(areas, namespace, "live", { label, name, state, bytes });
  }
  for (const state of ["unclaimed", "unknown"] as const) {
    for (const { prefix: name, objects, bytes, newest, ...folder } of finished[state]) {
      rows.push({
        name,
        state,
        objects,
        bytes,
        newest,
        note: "explanation" in folder ? String(folder.explanation) : "",
      });
      const label = name.split("/").findLast(Boolean) ?? name;
      place(areas, [`(${state})`], state, { label, name, state, bytes });
    }
  }
}

export const auditMethods = {
  auditSample,

  async audit(
    file: File,
    listing: File[],
    base: string | undefined,
    onProgress: (progress: AuditProgress) => void,
  ) {
    const finished = await audit({ catalog: file, listing, base, onProgress });
    catalog = { catalog: new Uint8Array(await file.arrayBuffer()), catalogName: file.name, base };
    remember(finished);
    const { totals, summary, caveats, warnings, overlaps, listing: notes } = finished;
    return {
      totals,
      summary,
      caveats,
      warnings,
      overlaps: { count: overlaps.length, first: overlaps.slice(0, MOST_LISTED) },
      unreadable: { count: notes["unreadable-lines"], first: notes.unreadable.slice(0, MOST_LISTED) },
    };
  },

  auditTiles: (path: string[], width: number, height: number) => tiles(areas, path, width, height),

  auditRows(filter: string, { by, descending }: Order, start: number, count: number) {
    const needle = filter.toLowerCase();
    // A live table named `unclaimed_funds` must not be listed among the unclaimed.
    const isState = STATES.includes(needle);
    const found = rows.filter(({ name, state, note }) =>
      isState ? state === needle : `${name} ${state} ${note}`.toLowerCase().includes(needle),
    );
    found.sort((a, b) => {
      const [left, right] = [a[by] ?? "", b[by] ?? ""];
      return (Number(left > right) - Number(left < right)) * (descending ? -1 : 1);
    });
    return { total: found.length, rows: found.slice(start, start + count) };
  },

  auditCsv: () => (report ? auditCsv(report) : ""),

  which: (path: string) => which(path, catalog),
};
