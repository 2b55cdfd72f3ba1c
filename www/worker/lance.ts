import { memory, type StorageAdapter, s3 } from "lakepath/adapters";
import { type Connection, connect, route } from "lakepath/slim";
import { type StorageRequest, withLog } from "lakepath/testing";
import { type Branch, pack, type Row } from "../packed-tree.js";
import { folderCopy } from "./folder-copy.js";
import { DEMO_URI, fillDemo } from "./lance-demo.js";

export type Place =
  | { kind: "demo" }
  | { kind: "folder"; name: string; files: [path: string, file: File][] }
  | { kind: "s3"; uri: string; options: Record<string, string> };

export interface LanceRow extends Row {
  path: string[];
}

export type Change =
  | { action: "create-namespace" | "drop-namespace" | "drop-table"; id: string[] }
  | { action: "create-table" | "add"; id: string[]; rows: string }
  | { action: "rename"; id: string[]; name: string };

/** Hears the storage requests that a call made, also if it fails. */
type Listener = (requests: StorageRequest[]) => void;

const demo = memory();
let demoFilled: Promise<void> | undefined;
let open: { name: string; db: Connection; requests: StorageRequest[] } | undefined;

async function reach(place: Place): Promise<{ name: string; uri: string; storage: StorageAdapter }> {
  switch (place.kind) {
    case "demo":
      demoFilled ??= fillDemo(demo);
      await demoFilled;
      return { name: DEMO_URI, uri: DEMO_URI, storage: demo };
    case "folder":
      return { name: place.name, uri: "file:///", storage: folderCopy(place.files) };
    case "s3": {
      const bucket = /^s3a?:\/\/([^/]+)/.exec(place.uri)?.[1];
      if (!bucket) throw new Error("The location must look like `s3://bucket/folder`.");
      return { name: place.uri, uri: place.uri, storage: s3({ ...place.options, bucket }) };
    }
  }
}

async function logged<T>(listener: Listener, work: (db: Connection, name: string) => Promise<T>): Promise<T> {
  if (!open) throw new Error("No database is open.");
  const { db, name, requests } = open;
  try {
    return await work(db, name);
  } finally {
    listener(requests.splice(0));
  }
}

const split = (id: string[]): [name: string, namespace: string[]] => [id.at(-1) ?? "", id.slice(0, -1)];

async function catalogTree(db: Connection, name: string) {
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
  return { tree: pack([root]), namespaces: namespaces.length, tables: tables.length };
}

async function describeTable(db: Connection, id: string[]) {
  const table = await db.openTable(...split(id));
  const [schema, rows, versions] = [
    await table.schema(),
    await table.countRows(),
    await table.listVersions(),
  ];
  return { location: table.location, schema, rows, versions };
}

async function apply(db: Connection, change: Change): Promise<unknown> {
  const [name, namespace] = split(change.id);
  const rows = new TextEncoder().encode("rows" in change ? change.rows : "");
  switch (change.action) {
    case "create-namespace":
      return db.createNamespace(change.id);
    case "drop-namespace":
      return db.dropNamespace(change.id);
    case "create-table":
      return db.createTable(name, rows, namespace);
    case "add":
      return (await db.openTable(name, namespace)).add(rows);
    case "rename":
      return db.renameTable(name, change.name, { namespacePath: namespace });
    case "drop-table":
      return db.dropTable(name, namespace);
  }
}

export const lanceMethods = {
  route(uri: string, options: string) {
    return route(uri, { ...parseOptions(options), maskSecrets: true });
  },

  async openDatabase(place: Place, readOnly: boolean, listener: Listener) {
    const { name, uri, storage } = await reach(place);
    const log = withLog(storage);
    open?.db.close();
    open = {
      name,
      db: await connect(uri, { manifestEnabled: true, storage: log, readOnly }),
      requests: log.requests,
    };
    return logged(listener, catalogTree);
  },

  changeDatabase: (change: Change, listener: Listener) =>
    logged(listener, async (db, name) => {
      await apply(db, change);
      return catalogTree(db, name);
    }),

  describeTable: (id: string[], listener: Listener) => logged(listener, (db) => describeTable(db, id)),

  doctor: (listener: Listener) =>
    logged(listener, async (db) => (await db.namespaceClient().doctor()).findings),
};

function parseOptions(text: string): object {
  try {
    return Object(JSON.parse(text.trim() || "{}"));
  } catch {
    // The parser's own message quotes the text, which may hold a key.
    throw new Error("The options are not valid JSON.");
  }
}
