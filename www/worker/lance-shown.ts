// A name can pass to another table while a dialog is open, so a change is checked against what the page showed.
import type { Connection } from "lakepath/slim";
import { type Change, split } from "./lance-changes.js";

interface Seen {
  location?: string;
  /** Of its latest version, if it could be read. */
  mark?: Promise<string | undefined>;
}

const keyOf = (id: string[]): string => JSON.stringify(id);

type Versions = { version: number; timestamp: Date }[];

const markOf = ([latest]: Versions): string => JSON.stringify([latest?.version, latest?.timestamp]);

export class Shown {
  #tables = new Map<string, Seen>();
  #chosen: Seen | undefined;

  listed(tables: { id: string[]; location?: string }[]): void {
    const earlier = this.#tables;
    this.#tables = new Map(
      tables.map(({ id, location }) => [keyOf(id), { ...earlier.get(keyOf(id)), location }]),
    );
  }

  described(id: string[], newestFirst: Promise<Versions>): void {
    const mark = newestFirst.then(markOf, () => undefined);
    this.#tables.set(keyOf(id), { ...this.#tables.get(keyOf(id)), mark });
  }

  /** As a dialog opens. */
  choose(id: string[]): void {
    this.#chosen = this.#tables.get(keyOf(id));
  }

  async check(db: Connection, { action, id }: Change): Promise<void> {
    if (!this.#chosen) return;
    const { location, mark } = this.#chosen;
    const refusal = (cause: string): Error =>
      new Error(`Nothing was done: ${cause}. Close this and look at it again.`);
    const now = (await db.namespaceClient().listAll()).tables.find((table) => keyOf(table.id) === keyOf(id));
    if (!now) throw refusal("the table is no longer there, perhaps by an earlier try");
    if (now.location !== location) throw refusal("another table has this name now");
    if (action !== "drop-table" || !mark) return;
    const seen = await mark;
    const latest = db.openTable(...split(id)).then((table) => table.listVersions({ limit: 1 }));
    // A damaged table can be dropped, but not one that could not be shown and can be read now.
    if (seen !== (await latest.then(markOf, seen ? undefined : () => undefined)))
      throw refusal("the table has changed since it was shown");
  }
}
