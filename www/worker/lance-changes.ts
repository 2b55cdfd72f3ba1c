import { type Connection, LakepathError } from "lakepath/slim";
import { count } from "../ui/format.js";

export type Action =
  | "create-namespace"
  | "move-namespace"
  | "drop-namespace"
  | "create-table"
  | "add"
  | "rename"
  | "move-table"
  | "drop-table"
  | "tag"
  | "restore";

export interface Change {
  action: Action;
  id: string[];
  /** What was typed beside it: a name, a path with slashes, a tag or a version. */
  name: string;
  /** Rows as JSON Lines, or properties as `key=value` lines. */
  text: string;
}

export const split = (id: string[]): [name: string, namespace: string[]] => [
  id.at(-1) ?? "",
  id.slice(0, -1),
];

const pathOf = (text: string): string[] => text.split("/").filter(Boolean);

function propertiesOf(text: string): Record<string, string> {
  const pairs = text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => line.split(/=(.*)/s).map((part) => part.trim()));
  if (pairs.some(([key, value]) => !key || value === undefined))
    throw new Error("Write each property as `key=value`, on a line of its own.");
  return Object.fromEntries(pairs);
}

/** The tables' versions before an add that got no answer, and so may have landed. */
const unanswered = new WeakMap<Connection, Map<string, number>>();

async function add(db: Connection, { id, text }: Change): Promise<string | undefined> {
  const [table, attempts] = [await db.openTable(...split(id)), unanswered.get(db) ?? new Map()];
  const [key, version] = [JSON.stringify([id, text]), await table.version()];
  const before = attempts.get(key) ?? version;
  unanswered.set(db, attempts);
  attempts.delete(key);
  if (version > before)
    return `The rows were not added again: the table has a new version since the try that got no answer, and now ${count(await table.countRows(), "row")}.`;
  await table.add(new TextEncoder().encode(text)).catch((thrown) => {
    if (thrown instanceof LakepathError && thrown.kind === "storage") attempts.set(key, version);
    throw thrown;
  });
  return undefined;
}

/** May give a remark for the user. */
export async function apply(db: Connection, change: Change): Promise<unknown> {
  const [{ id, text, name: given }, [name, namespace]] = [change, split(change.id)];
  switch (change.action) {
    case "create-namespace":
      return db.createNamespace(id, { properties: propertiesOf(text) });
    case "move-namespace":
      return db.namespaceClient().moveNamespace({ id, new_id: pathOf(given) });
    case "drop-namespace":
      return db.dropNamespace(id);
    case "create-table":
      return db.createTable(name, new TextEncoder().encode(text), namespace);
    case "add":
      return add(db, change);
    case "rename":
      return db.renameTable(name, given, { namespacePath: namespace });
    case "move-table":
      return db.renameTable(name, name, { namespacePath: namespace, newNamespacePath: pathOf(given) });
    case "drop-table":
      return db.dropTable(name, namespace);
    case "tag": {
      const table = await db.openTable(name, namespace);
      return (await table.tags()).create(given, text.trim() ? Number(text) : await table.version());
    }
    case "restore": {
      const table = await db.openTable(name, namespace);
      await table.checkout(/^\d+$/.test(given) ? Number(given) : given);
      return table.restore();
    }
  }
}
