import { invalidInput, LakepathError } from "../base/error.js";
import type { QueryRequest } from "./client.js";
import { type Link, type Mode, noMore, type Result, type Work } from "./link.js";
import type { Properties } from "./options.js";
import { encodeRows, type JsonField, type Rows } from "./rows.js";

/** An Arrow schema in the Lance Namespace spec's JSON form. */
export interface JsonSchema {
  fields: JsonField[];
  metadata?: Properties;
}

export interface Version {
  version: number;
  timestamp: Date;
  metadata: Properties;
}

/** Where a table's files are, and how to reach them. */
export interface Place {
  id: string[];
  location: string;
  storageOptions: Properties;
  /** Whether versions must be committed through the namespace. */
  managedVersioning: boolean;
}

/** The part of the core's `Table` that is read here. The whole goes back with each call. */
export interface TableState {
  place: Place;
  version: number;
  schema: JsonSchema;
  pinned: boolean;
}

/** A table's metadata, and a way to add rows. Reading rows is LanceDB's job: give it `location`. */
export class Table<M extends Mode = "async"> {
  readonly #link: Link<M>;
  #state: TableState;
  #open = true;

  constructor(link: Link<M>, state: TableState) {
    this.#link = link;
    this.#state = state;
  }

  get name(): string {
    return this.#state.place.id.at(-1) ?? "";
  }

  get namespacePath(): string[] {
    return this.#state.place.id.slice(0, -1);
  }

  /** The URI of the table's folder. It is empty if a remote database has not told. */
  get location(): string {
    return this.#state.place.location;
  }

  isOpen(): boolean {
    return this.#open;
  }

  close(): void {
    this.#open = false;
  }

  display(): string {
    return `Table(${this.#state.place.id.join("/")})`;
  }

  schema(): Result<M, JsonSchema> {
    return this.#link.run(this.#read((state) => structuredClone(state.schema)));
  }

  version(): Result<M, number> {
    return this.#link.run(this.#read((state) => state.version));
  }

  /** The connection's storage options for this table, under those that the catalog vended. */
  latestStorageOptions(): Result<M, Properties> {
    return this.#link.run(this.#read((state) => ({ ...state.place.storageOptions })));
  }

  /** Only a remote database can apply a `filter`. */
  countRows(filter?: string): Result<M, number> {
    return this.#link.run(this.#call("countRows", { filter }));
  }

  listVersions(): Result<M, Version[]> {
    return this.#link.run(this.#versions());
  }

  /** Holds the table at a version or tag. It takes no rows until `checkoutLatest`. */
  checkout(version: number | string): Result<M, void> {
    return this.#link.run(this.#call<undefined>("checkout", version ?? false));
  }

  checkoutLatest(): Result<M, void> {
    return this.#link.run(this.#call<undefined>("checkout", null));
  }

  add(data: Rows, options?: { mode?: "append" | "overwrite" }): Result<M, { version: number }>;
  add(data: Rows, options?: object, ...extra: unknown[]): unknown {
    return this.#link.run(this.#add(data, options, extra));
  }

  /** Has the server run a query, and gives its Arrow IPC bytes. Needs `db://` or the `QueryTable` pushdown. */
  queryTable(query: QueryRequest = {}): Result<M, Uint8Array> {
    return this.#link.run(this.#query(query));
  }

  /** Always refuses: lakepath reads no rows. */
  search(): never {
    const message = "lakepath runs no queries: open the table's location with LanceDB, or use queryTable";
    throw new LakepathError({ code: "NotSupported", kind: "refused", message });
  }

  /** Always refuses: lakepath reads no rows. */
  query(): never {
    return this.search();
  }

  #arguments(argument: unknown): { table: TableState; argument: unknown } {
    if (!this.#open) throw invalidInput(`the table "${this.name}" is closed`);
    return { table: this.#state, argument };
  }

  *#call<T>(method: string, argument?: unknown, bytes?: Uint8Array): Work<T> {
    const before = this.#state;
    const queue = method === "add" ? before.place.id.join("/") : undefined;
    const outcome = yield { method: `table.${method}`, arguments: this.#arguments(argument), bytes, queue };
    const { table, value }: { table: TableState; value: T } = outcome.value;
    // A slow call must not undo what another did to the handle meanwhile.
    const isLater = !table.pinned && !this.#state.pinned && table.version >= this.#state.version;
    if (method === "checkout" || this.#state === before || isLater) this.#state = table;
    return value;
  }

  *#read<T>(pick: (state: TableState) => T): Work<T> {
    yield* this.#call("refresh");
    return pick(this.#state);
  }

  *#versions(): Work<Version[]> {
    type Listed = { version: number; timestamp?: string; timestamp_millis: number; metadata?: Properties };
    return (yield* this.#call<Listed[]>("listVersions")).map((listed) => ({
      version: listed.version,
      timestamp: new Date(listed.timestamp ?? listed.timestamp_millis),
      metadata: listed.metadata ?? {},
    }));
  }

  *#add(data: Rows, options: unknown, extra: unknown[]): Work<{ version: number }> {
    noMore("add", extra);
    return { version: yield* this.#call<number>("add", options, encodeRows(data)) };
  }

  *#query({ vector, ...rest }: QueryRequest): Work<Uint8Array> {
    const query = { ...rest, vector: vector && "length" in vector ? Array.from(vector) : vector };
    return (yield { method: "table.queryTable", arguments: this.#arguments(query) }).bytes;
  }
}
