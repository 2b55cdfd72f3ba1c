import { memory, type StorageAdapter } from "lakepath/adapters";
import { type Connection, connect, route, typeName } from "lakepath/slim";
import { type StorageRequest, withLog } from "lakepath/testing";
import { type Branch, pack, type Row } from "../packed-tree.js";
import type { BucketKeys } from "../ui/bucket-fields.js";
import type { Folder } from "../ui/folder.js";
import { parsedJson } from "../ui/format.js";
import { Bucket } from "./bucket.js";
import { apply, type Change, split } from "./lance-changes.js";
import { DEMO_URI, fillDemo } from "./lance-demo.js";
import { FOLDER_URI, LanceFolder } from "./lance-folder.js";
import { type RowsQuestion, readRows } from "./lance-rows.js";
import { keep, latestFile, type Shown, tableOf } from "./lance-shown.js";
import { toFailure } from "./protocol.js";

export type Place =
  | { kind: "demo" }
  | ({ kind: "folder"; chosenAt: Date } & Folder)
  | { kind: "s3"; uri: string; keys: BucketKeys };

export interface LanceRow extends Row {
  path: string[];
}

/** Hears the storage requests that a call made, also if it fails. */
type Listener = (requests: StorageRequest[]) => void;

/** Storage whose waits can be cancelled. */
type Source = Bucket | LanceFolder;

interface Database {
  name: string;
  uri: string;
  storage: ReturnType<typeof withLog>;
  source: Source | undefined;
  db: Connection;
}

const LATEST_VERSIONS = 100;

const demo = memory();
let demoFilled: Promise<void> | undefined;
let open: Database | undefined;
let opening: Source | undefined;

async function reach(
  place: Place,
): Promise<{ name: string; uri: string; storage: StorageAdapter; source?: Source }> {
  if (place.kind === "folder") {
    const source = new LanceFolder(place);
    return { name: place.name, uri: FOLDER_URI, storage: source.storage, source };
  }
  if (place.kind === "s3") {
    const source = new Bucket(place.uri, place.keys);
    return { name: place.uri, uri: place.uri, storage: source.storage, source };
  }
  demoFilled ??= fillDemo(demo);
  await demoFilled;
  return { name: DEMO_URI, uri: DEMO_URI, storage: demo };
}

async function logged<T>(
  listener: Listener,
  work: (database: Database) => Promise<T>,
  database = open,
): Promise<T> {
  if (!database) throw new Error("No database is open.");
  database.source?.resume();
  try {
    return await work(database);
  } finally {
    listener(database.storage.requests.splice(0));
  }
}

/** LanceDB takes any place for an empty database, so a mistyped one would look healthy. */
async function doubtAbout({ uri, storage }: Database): Promise<string | undefined> {
  const folder = decodeURIComponent(new URL(uri).pathname).replace(/\/*$/, "/").slice(1);
  const has = async (name: string): Promise<boolean> =>
    (await storage.list(folder + name, { limit: 1 })).objects.length > 0;
  if (await has("__manifest/")) return undefined;
  if (await has("_versions/")) return "This is one table's folder, not a database. Open the folder above it.";
  return (await has(""))
    ? "This is no LanceDB database: it has no `__manifest` and no `*.lance` folder."
    : "Nothing is stored here. Check the location for a typing mistake.";
}

async function catalogTree(database: Database) {
  const { db, name } = database;
  const { namespaces, tables } = await db.namespaceClient().listAll();
  const root: Branch<LanceRow> = { row: { id: "", label: name, icon: "warehouse", path: [] }, children: [] };
  const branches = new Map([["", root]]);
  const add = (path: string[], icon: Row["icon"], detail?: string): Branch<LanceRow> => {
    const [label, parent] = split(path);
    const branch = { row: { id: `${icon}:${path.join("/")}`, label, icon, detail, path }, children: [] };
    (branches.get(parent.join("/")) ?? root).children.push(branch);
    return branch;
  };
  for (const path of namespaces) branches.set(path.join("/"), add(path, "namespace"));
  for (const { id, location } of tables) add(id, "table", location);
  return {
    tree: pack([root]),
    tables: tables.length,
    doubt: tables.length + namespaces.length > 0 ? undefined : await doubtAbout(database),
  };
}

async function describeTable({ db, name, uri }: Database, id: string[]) {
  const table = await db.openTable(...split(id));
  const columns = (await table.schema()).fields.map((field) => ({ ...field, type: typeName(field.type) }));
  const [rows, versions, tags] = await Promise.all([
    table.countRows(),
    table.listVersions({ limit: LATEST_VERSIONS + 1 }),
    (await table.tags()).list(),
  ]);
  // A browser does not tell where a folder is.
  const location =
    uri === FOLDER_URI ? `${name}/${decodeURIComponent(table.location.slice(uri.length))}` : table.location;
  return {
    read: { handle: keep(table), version: await table.version(), rows },
    location,
    columns,
    tags,
    versions: versions.reverse().slice(0, LATEST_VERSIONS),
    hasOlder: versions.length > LATEST_VERSIONS,
  };
}

export const lanceMethods = {
  route(uri: string, options: string) {
    const given = parsedJson(options);
    if (given === undefined) throw new Error("The options are not valid JSON.");
    return route(uri, { ...Object(given), maskSecrets: true });
  },

  /** If it fails, the database that was open stays so. */
  async openDatabase(place: Place, readOnly: boolean, listener: Listener) {
    const { name, uri, source, ...reached } = await reach(place);
    const storage = withLog(reached.storage);
    const database = {
      name,
      uri,
      source,
      storage,
      db: await connect(uri, { manifestEnabled: true, storage, readOnly }),
    };
    opening = source;
    const catalog = await logged(listener, catalogTree, database);
    open?.db.close();
    open = database;
    return catalog;
  },

  cancelRequests(): void {
    for (const source of [opening, open?.source]) source?.cancel();
  },

  listDatabase: (listener: Listener) => logged(listener, catalogTree),

  changeDatabase: (change: Change, listener: Listener) =>
    logged(listener, async ({ db }) => {
      const remark = await apply(db, change);
      return typeof remark === "string" ? remark : undefined;
    }),

  /** A table that cannot be read is shown too, so that it can be dropped. */
  describeTable: (id: string[], location: string, listener: Listener) =>
    logged(listener, async (database) => {
      const shown: Shown = { location };
      try {
        // First, so that a drop never goes by a later version than the details show.
        shown.file = await latestFile(database.db, id);
        const { read, ...table } = await describeTable(database, id);
        return { shown: { ...shown, read }, table: { ...table, rows: read.rows } };
      } catch (thrown) {
        return { shown, failure: toFailure(thrown) };
      }
    }),

  tableRows: (shown: Shown, question: RowsQuestion, listener: Listener) =>
    logged(listener, () => readRows(tableOf(shown), question)),

  describeNamespace: (id: string[], listener: Listener) =>
    logged(listener, async ({ db }) => (await db.describeNamespace(id)).properties ?? {}),

  doctor: (listener: Listener) =>
    logged(listener, async ({ db }) => (await db.namespaceClient().doctor()).findings),
};
