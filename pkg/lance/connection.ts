import { then } from "../base/async.js";
import { invalidInput } from "../base/error.js";
import { optionsObject } from "../base/options.js";
import { type CleanupTablesOptions, cleanupCall, type OptimizeTablesOptions, optimizeCall } from "./care.js";
import { type NamespaceClient, namespaceClient } from "./client.js";
import type {
  CareCall,
  CareReport,
  CloneTableOptions,
  CreateNamespaceOptions,
  DropNamespaceOptions,
  DropTableOptions,
  LanceCall,
  OpenTableOptions,
  PageOptions,
  RenameTableOptions,
  TableNamesOptions,
  TablePlace,
} from "./generated.js";
import type { TableState } from "./handle.js";
import { type Call, type Link, type Mode, noMore, type Result, type Work } from "./link.js";
import type { CreateTableOptions, Properties } from "./options.js";
import { addRefusals, CONNECTION } from "./refusals.js";
import { cargoOf, encodeSchema, type Rows, type SchemaLike } from "./rows.js";
import { Table } from "./table.js";

/** Writes a Lance dataset at `target.location` with another engine. */
export type TableWriter = (target: TablePlace & { mode: "create" | "overwrite" }) => unknown;

export interface NamespaceResponse {
  properties?: Properties;
  transactionId?: string | string[];
  /** After a cascade: the folders of deregistered tables, which stay. */
  keptFolders?: string[];
}

type Path = string[];
type TableData = Rows | TableWriter;
type TablePage = { tables: string[]; pageToken?: string };
type NamespacePage = { namespaces: string[]; pageToken?: string };

type KeysOf<Union> = Union extends object ? keyof Union : never;
type Method = KeysOf<LanceCall>;
/** A call's arguments as a caller gave them. The core checks their values. */
type Given<Name extends Method> = { [Key in keyof Extract<LanceCall, Record<Name, unknown>>[Name]]: unknown };
type Beside = Pick<Call, "bytes" | "callbacks">;

/** LanceDB lets the options take the namespace path's place. */
function withPath([first, ...rest]: unknown[]): unknown[] {
  return first === undefined || first === null || Array.isArray(first)
    ? [first, ...rest]
    : [[], first, ...rest];
}

/** A LanceDB database. Methods have the names and signatures of `@lancedb/lancedb`. */
export class Connection<M extends Mode = "async"> {
  readonly #link: Link<M>;
  readonly #label: string;
  #client: NamespaceClient<M> | undefined;
  #open = true;

  static {
    addRefusals(Connection, CONNECTION, (db) => db.#link.mode === "async");
  }

  constructor(link: Link<M>, label: string) {
    this.#link = link;
    this.#label = label;
  }

  isOpen(): boolean {
    return this.#open;
  }

  /** Optional: it frees cached catalogs sooner. Tables that are open stay usable. */
  close(): void {
    this.#open = false;
    this.#link.release();
  }

  display(): string {
    return `Connection(${this.#label})`;
  }

  /** The Lance Namespace spec's operations, and lakepath's own, on this database. */
  namespaceClient(): NamespaceClient<M> {
    this.#client ??= namespaceClient(this.#link);
    return this.#client;
  }

  tableNames(options?: TableNamesOptions): Result<M, string[]>;
  tableNames(namespacePath?: Path, options?: TableNamesOptions): Result<M, string[]>;
  tableNames(...given: unknown[]): unknown {
    return this.#inNamespace("tableNames", withPath(given));
  }

  listTables(options?: PageOptions): Result<M, TablePage>;
  listTables(namespacePath?: Path, options?: PageOptions): Result<M, TablePage>;
  listTables(...given: unknown[]): unknown {
    return this.#inNamespace("listTables", withPath(given));
  }

  listNamespaces(namespacePath?: Path, options?: PageOptions): Result<M, NamespacePage>;
  listNamespaces(...given: unknown[]): unknown {
    return this.#inNamespace("listNamespaces", given);
  }

  createNamespace(namespacePath: Path, options?: CreateNamespaceOptions): Result<M, NamespaceResponse>;
  createNamespace(...given: unknown[]): unknown {
    return this.#inNamespace("createNamespace", given);
  }

  describeNamespace(namespacePath: Path): Result<M, NamespaceResponse>;
  describeNamespace(namespacePath: Path, ...extra: unknown[]): unknown {
    return this.#link.run(this.#call("describeNamespace", { namespacePath }, extra));
  }

  dropNamespace(namespacePath: Path, options?: DropNamespaceOptions): Result<M, NamespaceResponse>;
  dropNamespace(...given: unknown[]): unknown {
    return this.#inNamespace("dropNamespace", given);
  }

  /** `data` is plain rows, an Arrow table, Arrow IPC bytes, or a function that writes the table itself. */
  createTable(
    options: { name: string; data: TableData } & CreateTableOptions,
    namespacePath?: Path,
  ): Result<M, Table<M>>;
  createTable(name: string, data: TableData, options?: CreateTableOptions): Result<M, Table<M>>;
  createTable(
    name: string,
    data: TableData,
    namespacePath?: Path,
    options?: CreateTableOptions,
  ): Result<M, Table<M>>;
  createTable(
    first: string | { name: string; data: TableData },
    second: unknown,
    ...rest: unknown[]
  ): unknown {
    if (typeof first !== "object" || first === null) {
      return this.#link.run(this.#create(first, second as TableData, withPath(rest)));
    }
    const { name, data, ...options } = first;
    return this.#link.run(this.#create(name, data, [second, options, ...rest]));
  }

  createEmptyTable(name: string, schema: SchemaLike, options?: CreateTableOptions): Result<M, Table<M>>;
  createEmptyTable(
    name: string,
    schema: SchemaLike,
    namespacePath?: Path,
    options?: CreateTableOptions,
  ): Result<M, Table<M>>;
  createEmptyTable(name: string, schema: SchemaLike, ...rest: unknown[]): unknown {
    return this.#link.run(this.#create(name, [], withPath(rest), schema ?? null));
  }

  openTable(name: string, namespacePath?: Path, options?: OpenTableOptions): Result<M, Table<M>>;
  openTable(name: string, namespacePath?: Path, options?: object, ...extra: unknown[]): unknown {
    return this.#link.run(this.#table("openTable", { name, namespacePath, options }, extra));
  }

  /** The clone depends on its source's files: dropping the source, or cleaning up its old versions, breaks it. */
  cloneTable(targetTableName: string, sourceUri: string, options?: CloneTableOptions): Result<M, Table<M>>;
  cloneTable(name: string, sourceUri: string, options?: object, ...extra: unknown[]): unknown {
    return this.#link.run(this.#table("cloneTable", { name, sourceUri, options }, extra));
  }

  renameTable(currentName: string, newName: string, options?: RenameTableOptions): Result<M, void>;
  renameTable(name: string, newName: string, options?: object, ...extra: unknown[]): unknown {
    return this.#link.run(this.#call("renameTable", { name, newName, options }, extra));
  }

  /** `force` drops a table even though a shallow clone depends on it. */
  dropTable(name: string, namespacePath?: Path, options?: DropTableOptions): Result<M, void>;
  dropTable(name: string, namespacePath?: Path, options?: object, ...extra: unknown[]): unknown {
    return this.#link.run(this.#call("dropTable", { name, namespacePath, options }, extra));
  }

  dropAllTables(namespacePath?: Path): Result<M, void>;
  dropAllTables(namespacePath?: Path, ...extra: unknown[]): unknown {
    return this.#link.run(this.#call("dropAllTables", { namespacePath }, extra));
  }

  /** `cleanupOldVersions` for every table in a namespace and below it. A table's error is in the report. */
  cleanupTables(namespacePath: Path, options?: CleanupTablesOptions): Result<M, CareReport>;
  cleanupTables(namespacePath: Path, options?: CleanupTablesOptions, ...extra: unknown[]): unknown {
    return this.#link.run(this.#care("cleanupTables", () => cleanupCall(namespacePath, options), extra));
  }

  /** `optimize` for every table in a namespace and below it. A table's error is in the report. */
  optimizeTables(namespacePath: Path, options?: OptimizeTablesOptions): Result<M, CareReport>;
  optimizeTables(namespacePath: Path, options?: OptimizeTablesOptions, ...extra: unknown[]): unknown {
    return this.#link.run(this.#care("optimizeTables", () => optimizeCall(namespacePath, options), extra));
  }

  *#care(method: string, call: () => CareCall, extra: unknown[]): Work<unknown> {
    noMore(method, extra);
    return yield* this.#call("care", call(), []);
  }

  #inNamespace(
    method: "tableNames" | "listTables" | "listNamespaces" | "createNamespace" | "dropNamespace",
    [namespacePath, options, ...extra]: unknown[],
  ): unknown {
    return this.#link.run(this.#call(method, { namespacePath, options }, extra));
  }

  *#call<Name extends Method>(
    method: Name,
    given: Given<Name>,
    extra: unknown[],
    beside?: Beside,
  ): Work<unknown> {
    noMore(method, extra);
    if (!this.#open) throw invalidInput("the connection is closed");
    return (yield { request: { [method]: given } as LanceCall, ...beside }).value ?? undefined;
  }

  *#table<Name extends Method>(
    method: Name,
    given: Given<Name>,
    extra: unknown[],
    beside?: Beside,
  ): Work<Table<M>> {
    return new Table(this.#link, (yield* this.#call(method, given, extra, beside)) as TableState);
  }

  *#create(
    name: string,
    data: TableData,
    [namespacePath, given, ...extra]: unknown[],
    columns?: SchemaLike | null,
  ): Work<Table<M>> {
    if (typeof data === "function")
      return yield* this.#createWith(data, { name, namespacePath, options: given }, extra);
    const { schema = columns, ...options } = optionsObject(given as CreateTableOptions);
    const head = schema === undefined ? undefined : encodeSchema(schema as SchemaLike);
    const { feed, bytes: rows, callbacks } = cargoOf(data);
    const bytes = head ? [head, ...rows] : rows;
    return yield* this.#table(
      "createTable",
      { name, namespacePath, options, schemaBytes: head?.length, feed },
      extra,
      { bytes, callbacks },
    );
  }

  *#createWith(write: TableWriter, given: Given<"createTableWithWriter">, extra: unknown[]): Work<Table<M>> {
    let failure: { thrown: unknown } | undefined;
    const fail = (thrown: unknown): never => {
      failure = { thrown };
      throw thrown;
    };
    const writer: TableWriter = (target) => {
      try {
        const done = then(write(target), () => null);
        return done instanceof Promise ? done.catch(fail) : done;
      } catch (thrown) {
        return fail(thrown);
      }
    };
    try {
      return yield* this.#table("createTableWithWriter", given, extra, { callbacks: { writer } });
    } catch (thrown) {
      // The core sees only the message, but the caller expects the writer's own error.
      throw failure ? failure.thrown : thrown;
    }
  }
}
