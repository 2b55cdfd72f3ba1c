import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import type { QueryRequest } from "./client.js";
import { cutoff } from "./cutoff.js";
import { type FilterParameters, whereOf } from "./filter.js";
import type { AddOptions, Cleaned, DeleteResult, ListVersionsOptions, Optimized } from "./generated.js";
import { Handle, type TableState } from "./handle.js";
import type { TableSchema } from "./json-schema.js";
import { type Call, type Link, type Mode, noMore, type Result, toJson, type Work } from "./link.js";
import { MergeInsertBuilder } from "./merge.js";
import type { Properties } from "./options.js";
import { type IntoVector, Query, type VectorQuery } from "./query.js";
import { addRefusals, NO_TEXT_SEARCH, notSupported, TABLE, TABLE_AT_ONCE } from "./refusals.js";
import { type Cargo, cargoOf, isStream, type RowStream, type Rows } from "./rows.js";
import { streaming } from "./rows-stream.js";
import { type Tags, tagsOf } from "./tags.js";

export interface Version {
  version: number;
  timestamp: Date;
  metadata: Properties;
}

export interface CleanupOptions {
  /** Versions go that were replaced before this time, or longer ago than an age such as `"36h"`. The default is a week. */
  olderThan?: Date | string;
  /** Deletes nothing, and tells what would go. */
  dryRun?: boolean;
  /** Goes ahead even if the storage keys do not allow a search for clones, which may then break. */
  force?: boolean;
}

export interface OptimizeOptions {
  /** As `olderThan` of `cleanupOldVersions`. The default is a week. */
  cleanupOlderThan?: Date | string;
  /** Also deletes files of that age which no version names. One may be a running writer's. */
  deleteUnverified?: boolean;
  /** As for `cleanupOldVersions`. */
  force?: boolean;
}

/** A Lance table. Methods have the names and signatures of `@lancedb/lancedb`. */
export class Table<M extends Mode = "async"> {
  readonly #link: Link<M>;
  readonly #handle: Handle<M>;

  static {
    addRefusals(Table, TABLE, (table) => table.#link.mode === "async");
    addRefusals(Table, TABLE_AT_ONCE);
  }

  constructor(link: Link<M>, state: TableState) {
    this.#link = link;
    this.#handle = new Handle(link, state);
  }

  get name(): string {
    return this.#handle.state.place.id.at(-1) ?? "";
  }

  get namespacePath(): string[] {
    return this.#handle.state.place.id.slice(0, -1);
  }

  /** The URI of the table's folder. It is empty if a remote database has not told. */
  get location(): string {
    return this.#handle.state.place.location;
  }

  isOpen(): boolean {
    return this.#handle.isOpen;
  }

  close(): void {
    this.#handle.isOpen = false;
  }

  display(): string {
    return `Table(${this.#handle.state.place.id.join("/")})`;
  }

  schema(): Result<M, TableSchema> {
    return this.#link.run(this.#read((state) => structuredClone(state.schema)));
  }

  version(): Result<M, number> {
    return this.#link.run(this.#read((state) => state.version));
  }

  /** The connection's storage options for this table, under those that the catalog vended. */
  latestStorageOptions(): Result<M, Properties> {
    return this.#link.run(this.#read((state) => ({ ...state.place.storageOptions })));
  }

  /** How many rows there are, or how many pass a SQL filter. */
  countRows(filter?: string, parameters?: FilterParameters): Result<M, number> {
    return this.#link.run(this.#count(filter, parameters));
  }

  /** Always `null`, which is LanceDB's name for the main branch. */
  currentBranch(): null {
    return null;
  }

  /** Oldest first. With a `limit`, only that many of the newest are read. */
  listVersions(options: ListVersionsOptions = {}): Result<M, Version[]> {
    return this.#link.run(this.#versions(options));
  }

  tags(): Result<M, Tags<M>> {
    const tags = tagsOf<M>((call) => this.#link.run(this.#handle.call(call)));
    return this.#link.run(this.#read(() => tags));
  }

  /** Commits the version that is checked out as the next one, and follows the latest again. */
  restore(): Result<M, void>;
  restore(...extra: unknown[]): unknown {
    return this.#link.run(this.#restore(extra));
  }

  /** Removes old versions and the files that only they name. The latest, and tagged ones, stay. */
  cleanupOldVersions(options?: CleanupOptions): Result<M, Cleaned> {
    return this.#link.run(this.#cleanup(options));
  }

  /** Holds the table at a version or tag. It takes no rows until `checkoutLatest`. */
  checkout(version: number | string): Result<M, void> {
    const call = typeof version === "string" ? { checkoutTag: { tag: version } } : { checkout: { version } };
    return this.#link.run(this.#handle.call<undefined>(call));
  }

  checkoutLatest(): Result<M, void> {
    return this.#link.run(this.#handle.call<undefined>("checkoutLatest"));
  }

  /** One commit, however long a stream is. Appends that wait for their turn share one. */
  add(
    data: Rows | (M extends "sync" ? never : RowStream),
    options?: AddOptions,
  ): Result<M, { version: number }>;
  add(data: Rows | RowStream, options: AddOptions = {}, ...extra: unknown[]): unknown {
    return this.#link.run(this.#add(data, options, extra));
  }

  /** Has the server run a query, and gives its Arrow IPC bytes. Needs `db://` or the `QueryTable` pushdown. */
  queryTable(query: QueryRequest = {}): Result<M, Uint8Array> {
    return this.#link.run(this.#query(query));
  }

  query(): Query<M> {
    return new Query(this.#handle);
  }

  /** An exact search for the rows that are nearest to a vector. */
  vectorSearch(vector: IntoVector): VectorQuery<M> {
    return this.query().nearestTo(vector);
  }

  /** The same as `vectorSearch`. A search for text is refused. */
  search(vector: IntoVector, queryType?: "auto" | "vector"): VectorQuery<M> {
    if (queryType !== undefined && queryType !== "auto" && queryType !== "vector")
      throw notSupported("search of this type", NO_TEXT_SEARCH);
    return this.vectorSearch(vector);
  }

  /** Deletes the rows that pass a SQL filter. Older versions keep them until they are cleaned up. */
  delete(predicate: string, parameters?: FilterParameters): Result<M, DeleteResult>;
  delete(predicate: string, parameters?: FilterParameters, ...extra: unknown[]): unknown {
    return this.#link.run(this.#delete(predicate, parameters, extra));
  }

  /** Starts an upsert, which matches rows by the values of these columns. */
  mergeInsert(on: string | readonly string[]): MergeInsertBuilder<M>;
  mergeInsert(on: string | readonly string[], ...extra: unknown[]): unknown {
    noMore("mergeInsert", extra);
    const nothing = { updateMatched: false, insertUnmatched: false, deleteMissing: false };
    return new MergeInsertBuilder(this.#handle, { on: [on].flat(), ...nothing });
  }

  /** Merges small fragments, rewrites those with deleted rows, and then cleans up old versions. */
  optimize(options?: OptimizeOptions): Result<M, Optimized> {
    return this.#link.run(this.#optimize(options));
  }

  *#count(filter: unknown, parameters: unknown): Work<number> {
    const isAll = (filter ?? parameters ?? null) === null;
    return yield* this.#handle.call({ countRows: { filter: isAll ? null : whereOf(filter, parameters) } });
  }

  *#delete(predicate: string, parameters: unknown, extra: unknown[]): Work<DeleteResult> {
    noMore("delete", extra);
    return yield* this.#handle.write({ delete: whereOf(predicate, parameters) });
  }

  *#optimize(options: OptimizeOptions | undefined): Work<Optimized> {
    if (options instanceof Date) throw invalidInput("write optimize({ cleanupOlderThan: date })");
    const given = knownOptions(options, ["cleanupOlderThan", "deleteUnverified", "force"]);
    const { deleteUnverified = false, force = false } = given;
    const optimize = { ...cutoff("cleanupOlderThan", given.cleanupOlderThan), deleteUnverified, force };
    return yield* this.#handle.write({ optimize });
  }

  *#read<T>(pick: (state: TableState) => T): Work<T> {
    yield* this.#handle.call("refresh");
    return pick(this.#handle.state);
  }

  *#versions(options: ListVersionsOptions): Work<Version[]> {
    type Listed = { version: number; timestamp?: string; timestamp_millis: number; metadata?: Properties };
    return (yield* this.#handle.call<Listed[]>({ listVersions: { options } })).map((listed) => ({
      version: listed.version,
      timestamp: new Date(listed.timestamp ?? listed.timestamp_millis),
      metadata: listed.metadata ?? {},
    }));
  }

  *#restore(extra: unknown[]): Work<void> {
    noMore("restore", extra);
    yield* this.#handle.call("restore");
  }

  *#cleanup(options: CleanupOptions | undefined): Work<Cleaned> {
    if (options instanceof Date) throw invalidInput("write cleanupOldVersions({ olderThan: date })");
    const { olderThan, dryRun, force } = knownOptions(options, ["olderThan", "dryRun", "force"]);
    const { olderThanTime, olderThanAge } = cutoff("olderThan", olderThan);
    return yield* this.#handle.call({
      cleanup: { olderThanTime, olderThanAge, dryRun: dryRun ?? false, force: force ?? false },
    });
  }

  *#add(data: Rows | RowStream, options: AddOptions, extra: unknown[]): Work<{ version: number }> {
    noMore("add", extra);
    const write = ({ feed, bytes, callbacks }: Cargo, more?: Partial<Call>) =>
      this.#handle.write<number>({ add: { options, feed } }, bytes, { callbacks, ...more });
    if (isStream(data)) {
      if (this.#link.mode === "sync") throw invalidInput("a synchronous connection takes no stream of rows");
      // It takes no turn, since its source may itself be waiting for a write to this table.
      return { version: yield* streaming(data, (cargo) => write(cargo, { takesNoTurn: true })) };
    }
    const cargo = cargoOf(data);
    const canShare = !cargo.feed && ["{}", '{"mode":"append"}'].includes(toJson(options));
    return { version: yield* write(cargo, { sharesWith: canShare ? this.#handle.standpoint : undefined }) };
  }

  *#query({ vector, ...rest }: QueryRequest): Work<Uint8Array> {
    const query = { ...rest, vector: vector && "length" in vector ? Array.from(vector) : vector };
    return (yield* this.#handle.exchange({ query })).bytes;
  }
}
