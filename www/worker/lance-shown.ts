// A name can pass to another table while a dialog is open. So a change names the table that the page showed, and
// the core checks that in its commit.
import type { Connection, Table } from "lakepath/slim";

export interface Shown {
  location: string;
  /** The file of its latest version, which even a damaged table has. */
  file?: { version: number; eTag: string };
  /** Absent if it could not be read. */
  read?: { handle: number; version: number; rows: number };
}

const HANDLES_KEPT = 100;

const handles = new Map<number, Table>();
let lastHandle = 0;

export function keep(table: Table): number {
  handles.set(++lastHandle, table);
  handles.delete(lastHandle - HANDLES_KEPT);
  return lastHandle;
}

/** The handle through which it was read. That refuses to write to any other table. */
export function tableOf(shown: Shown | undefined): Table {
  const table = shown?.read && handles.get(shown.read.handle);
  if (!table) throw new Error("Nothing was done: the table was not read. Close this and look at it again.");
  return table;
}

export async function latestFile(db: Connection, id: string[]): Promise<Shown["file"]> {
  const { versions } = await db.namespaceClient().listTableVersions({ id, descending: true, limit: 1 });
  const latest = versions?.[0];
  return latest && { version: latest.version, eTag: latest.e_tag ?? "" };
}

/** A drop would take rows that nobody saw, so it allows no later version. */
export const unchanged = (shown: Shown | undefined) => ({
  location: shown?.location ?? "",
  eTag: shown?.file?.eTag,
});

export const sameTable = (shown: Shown | undefined) => ({
  ...unchanged(shown),
  version: shown?.file?.version,
});
