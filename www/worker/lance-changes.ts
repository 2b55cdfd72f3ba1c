import { type Connection, LakepathError } from "lakepath/slim";
import { count } from "../ui/format.js";
import { type Shown, sameTable, tableOf, unchanged } from "./lance-shown.js";
import { MAY_HAVE_LANDED } from "./lance-words.js";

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
  /** The table as the dialog showed it. */
  shown: Shown | undefined;
  /** Adds the rows although an earlier add may have landed. */
  anyway?: boolean;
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

/** By location, each table's state before an add that got no answer. */
const unanswered = new Map<string, { version: number; rows: number }>();

async function add(db: Connection, { id, text, shown, anyway }: Change): Promise<void> {
  const table = tableOf(shown);
  const latest = await db.openTable(...split(id));
  const now = { version: await latest.version(), rows: await latest.countRows() };
  const before = unanswered.get(table.location);
  if (before && now.version > before.version && !anyway)
    throw new Error(
      `${MAY_HAVE_LANDED} The table had ${count(before.rows, "row")} before it, and has ${count(now.rows, "row")} now, but another writer may have added those.`,
    );
  const { version } = await table.add(new TextEncoder().encode(text)).catch((thrown) => {
    if (!(thrown instanceof LakepathError) || thrown.kind === "storage") unanswered.set(table.location, now);
    throw thrown;
  });
  if (version <= now.version) throw new Error("There are no rows to add. Write one JSON object a line.");
  unanswered.delete(table.location);
}

async function tag({ name, text, shown }: Change): Promise<void> {
  if (!/^\d*$/.test(text.trim())) throw new Error("A version is a whole number, as in the history.");
  await (await tableOf(shown).tags()).create(name, Number(text.trim() || shown?.read?.version));
}

async function restore({ id, name: given, shown }: Change): Promise<string> {
  const table = tableOf(shown);
  const [, kind, name = ""] = given.match(/^(?:(tag|version) +)?(.*)$/s) ?? [];
  const isVersion = kind !== "tag" && /^\d+$/.test(name);
  if (isVersion && !kind && Object.hasOwn(await (await table.tags()).list(), name))
    throw new Error(`There is also a tag named ${name}. Write \`version ${name}\` or \`tag ${name}\`.`);
  await table.checkout(isVersion ? Number(name) : name);
  const version = await table.version();
  await table.restore();
  return `Saved: ${id.join("/")} is as it was in version ${version}.`;
}

/** May give a remark for the user. */
export async function apply(db: Connection, change: Change): Promise<unknown> {
  const { id, text, shown, name: given } = change;
  const [name, namespace] = split(id);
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
      return db.renameTable(name, given, { namespacePath: namespace, expected: sameTable(shown) });
    case "move-table":
      if (pathOf(given).length === 0) throw new Error("Name a namespace: no table can move to the root.");
      return db.renameTable(name, name, {
        namespacePath: namespace,
        newNamespacePath: pathOf(given),
        expected: sameTable(shown),
      });
    case "drop-table":
      return db.dropTable(name, namespace, { expected: unchanged(shown) });
    case "tag":
      return tag(change);
    case "restore":
      return restore(change);
  }
}
