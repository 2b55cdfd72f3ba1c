import { isPromise } from "../base/async.js";
import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import type { Row } from "./columns.js";
import { type FilterParameters, whereOf } from "./filter.js";
import type { ColumnBuffers, DistanceType, Nearest, RowQuery } from "./generated.js";
import type { Handle } from "./handle.js";
import { type Mode, noMore, type Result, type Work } from "./link.js";
import { RecordBatch } from "./record-batch.js";
import {
  addRefusals,
  NO_TEXT_SEARCH,
  notSupported,
  QUERY,
  QUERY_AT_ONCE,
  refuseTimeout,
} from "./refusals.js";

type Numbers = readonly number[] | Float32Array | Float64Array | Uint8Array | Iterable<number>;
export type IntoVector = Numbers | Promise<Numbers>;

export interface QueryExecutionOptions {
  /** Accepted, and without effect on a result that is given whole. */
  maxBatchLength?: number;
}

/** What the core answers for one batch. With the format `arrow` there are only bytes. */
interface Part {
  columns: ColumnBuffers;
  cursor: string | null;
  bytes: Uint8Array;
}

type Format = "columns" | "arrow";

function vectorBytes(vector: unknown): Uint8Array {
  if (typeof vector === "string" || typeof (vector as { queryType?: unknown })?.queryType === "function")
    throw notSupported("search for text", NO_TEXT_SEARCH);
  const isList = Symbol.iterator in Object(vector);
  const numbers = vector instanceof Float32Array || !isList ? undefined : [...(vector as Iterable<unknown>)];
  if (Symbol.iterator in Object(numbers?.[0]) && typeof numbers?.[0] === "object")
    throw notSupported("search for several vectors", "make one search for each vector");
  // A Float32Array would make 0 of a null.
  if (!isList || numbers?.some((number) => typeof number !== "number"))
    throw invalidInput("a vector is an array of numbers, or a Float32Array");
  return new Uint8Array(new Float32Array((numbers ?? vector) as number[]).buffer);
}

function joined(parts: Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0] as Uint8Array;
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** As in LanceDB, each method changes the query and gives it back, and a query may be run again. */
export abstract class QueryBase<M extends Mode> {
  protected readonly handle: Handle<M>;
  /** Replaced and never changed, so that a query which is running keeps its own. */
  protected asked: RowQuery;
  readonly #vector: Uint8Array | Promise<Uint8Array> | undefined;

  static {
    addRefusals(QueryBase, QUERY, (query) => query.handle.link.mode === "async");
    addRefusals(QueryBase, QUERY_AT_ONCE);
  }

  constructor(handle: Handle<M>, asked: RowQuery, vector?: Uint8Array | Promise<Uint8Array>) {
    this.handle = handle;
    this.asked = asked;
    this.#vector = vector;
  }

  /** Keeps the rows that pass this SQL filter, and every one that was given before. */
  where(predicate: string, parameters?: FilterParameters): this;
  where(predicate: string, parameters?: FilterParameters, ...extra: unknown[]): this {
    noMore("where", extra);
    return this.ask({ filters: [...this.asked.filters, whereOf(predicate, parameters)] });
  }

  /** LanceDB's older name for `where`. */
  filter(predicate: string, parameters?: FilterParameters): this {
    return this.where(predicate, parameters);
  }

  /** Columns, or fields such as `meta.page`. */
  select(columns: string | readonly string[]): this;
  select(columns: string | readonly string[], ...extra: unknown[]): this {
    noMore("select", extra);
    if (typeof columns === "string" || Array.isArray(columns)) return this.ask({ select: [columns].flat() });
    throw notSupported("select of expressions", "give a list of columns, and compute the rest from the rows");
  }

  /** A search gives 10 rows unless told otherwise, and any other query gives all. */
  limit(limit: number): this {
    return this.ask({ limit: wholeNumber("limit", limit) });
  }

  offset(offset: number): this {
    return this.ask({ offset: wholeNumber("offset", offset) });
  }

  /** All the rows, as plain objects. */
  toArray(options?: QueryExecutionOptions): Result<M, Row[]> {
    return this.#run((asked, vector) => this.#rows(asked, vector, options));
  }

  /** All the rows, as an Arrow IPC stream. */
  toIPC(options?: QueryExecutionOptions): Result<M, Uint8Array> {
    return this.#run((asked, vector) => this.#stream(asked, vector, options));
  }

  /** A batch at a time, all of one version. Memory holds only the batches that are kept. */
  async *[Symbol.asyncIterator](): AsyncGenerator<RecordBatch, void, undefined> {
    const { asked } = this;
    let cursor: string | null = null;
    do {
      const part: Part = await this.#run((_, vector) => this.#part(asked, vector, "columns", cursor));
      if (part.columns.length > 0) yield new RecordBatch(part.columns, part.bytes);
      cursor = part.cursor;
    } while (cursor !== null);
  }

  /** The same on a synchronous connection. */
  *[Symbol.iterator](this: QueryBase<"sync">): Generator<RecordBatch, void, undefined> {
    if (this.handle.link.mode !== "sync") throw invalidInput("this query is asynchronous: write for await");
    const { asked } = this;
    let cursor: string | null = null;
    do {
      const part: Part = this.#run((_, vector) => this.#part(asked, vector, "columns", cursor));
      if (part.columns.length > 0) yield new RecordBatch(part.columns, part.bytes);
      cursor = part.cursor;
    } while (cursor !== null);
  }

  protected ask(change: Partial<RowQuery>): this {
    this.asked = { ...this.asked, ...change };
    return this;
  }

  #run<T>(work: (asked: RowQuery, vector?: Uint8Array) => Work<T>): Result<M, T> {
    const { asked, handle } = this;
    const vector = this.#vector;
    if (!(vector instanceof Promise)) return handle.link.run(work(asked, vector));
    return vector.then((bytes) => handle.link.run(work(asked, bytes))) as Result<M, T>;
  }

  *#part(query: RowQuery, vector: Uint8Array | undefined, format: Format, cursor: string | null): Work<Part> {
    const { value, bytes } = yield* this.handle.exchange<Omit<Part, "bytes">>(
      { read: { query, cursor, arrow: format === "arrow" } },
      { bytes: vector && [vector] },
    );
    return { ...value, bytes };
  }

  *#rows(asked: RowQuery, vector: Uint8Array | undefined, options: unknown): Work<Row[]> {
    checkExecution(options);
    const rows: Row[] = [];
    let cursor: string | null = null;
    do {
      const part: Part = yield* this.#part(asked, vector, "columns", cursor);
      for (const row of new RecordBatch(part.columns, part.bytes).toArray()) rows.push(row);
      cursor = part.cursor;
    } while (cursor !== null);
    return rows;
  }

  *#stream(asked: RowQuery, vector: Uint8Array | undefined, options: unknown): Work<Uint8Array> {
    checkExecution(options);
    const parts: Uint8Array[] = [];
    let cursor: string | null = null;
    do {
      const part: Part = yield* this.#part(asked, vector, "arrow", cursor);
      parts.push(part.bytes);
      cursor = part.cursor;
    } while (cursor !== null);
    return joined(parts);
  }
}

function checkExecution(options: unknown): void {
  refuseTimeout(knownOptions(options as Record<string, unknown>, ["maxBatchLength", "timeoutMs"]));
}

/** The core would take an undefined one for none, and give every row. */
function wholeNumber(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw invalidInput(`${name} must be a whole number, zero or more`);
}

/** A scan of a table's rows, in the order in which they are stored. */
export class Query<M extends Mode = "async"> extends QueryBase<M> {
  constructor(handle: Handle<M>) {
    super(handle, { filters: [] });
  }

  /** A search with what this query has been given so far. This query stays as it is. */
  nearestTo(vector: IntoVector): VectorQuery<M> {
    const asked = {
      ...this.asked,
      nearest: { vector: [], postfilter: false, bypassIndex: false, tuning: {} },
    };
    if (!isPromise(vector)) return new VectorQuery(this.handle, asked, vectorBytes(vector));
    if (this.handle.link.mode === "sync")
      throw invalidInput("a synchronous connection takes no promise as a vector");
    const bytes = Promise.resolve(vector).then(vectorBytes);
    // A failure is reported when the search is run, which may be much later.
    bytes.catch(() => {});
    return new VectorQuery(this.handle, asked, bytes);
  }
}

/** An exact search, nearest first. Each row gains `_distance`. */
export class VectorQuery<M extends Mode = "async"> extends QueryBase<M> {
  /** Needed if several columns hold vectors of the searched length. */
  column(column: string): this {
    return this.#near({ column });
  }

  /** The default is that of the column's index, or else `l2`. */
  distanceType(distanceType: DistanceType): this {
    return this.#near({ distanceType });
  }

  /** Keeps the rows whose distance is at least `lowerBound` and less than `upperBound`. */
  distanceRange(lowerBound?: number, upperBound?: number): this {
    const open = (bound: number | undefined, end: number) => (bound === end ? undefined : bound);
    return this.#near({ lowerBound: open(lowerBound, -Infinity), upperBound: open(upperBound, Infinity) });
  }

  /** Filters the nearest rows, rather than the rows to search, so that fewer than `limit` may be left. */
  postfilter(): this {
    return this.#near({ postfilter: true });
  }

  /** Makes a server's search exact too, and the default distance `l2` whatever the index's is. */
  bypassVectorIndex(): this {
    return this.#near({ bypassIndex: true });
  }

  /** Only for a server's index. */
  nprobes(nprobes: number): this {
    return this.#tune({ nprobes });
  }

  /** Only for a server's index. */
  minimumNprobes(minimumNprobes: number): this {
    return this.#tune({ minimum_nprobes: minimumNprobes });
  }

  /** Only for a server's index. */
  maximumNprobes(maximumNprobes: number): this {
    return this.#tune({ maximum_nprobes: maximumNprobes });
  }

  /** Only for a server's index. */
  ef(ef: number): this {
    return this.#tune({ ef });
  }

  /** Only for a server's index. */
  refineFactor(refineFactor: number): this {
    return this.#tune({ refine_factor: refineFactor });
  }

  #tune(change: Nearest["tuning"]): this {
    return this.#near({ tuning: { ...this.asked.nearest?.tuning, ...change } });
  }

  #near(change: Partial<Nearest>): this {
    return this.ask({ nearest: { ...(this.asked.nearest as Nearest), ...change } });
  }
}
