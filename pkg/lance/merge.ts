import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import { type FilterParameters, whereOf } from "./filter.js";
import type { Merge, MergeResult } from "./generated.js";
import type { Handle } from "./handle.js";
import { type Mode, noMore, type Result, type Work } from "./link.js";
import { addRefusals, MERGE_AT_ONCE, notSupported, refuseTimeout } from "./refusals.js";
import { encodeRows, type Rows } from "./rows.js";

/** A promise, a `Map` or a class with getters shows no keys either, but was meant to say something. */
function isEmpty(options: object): boolean {
  const prototype = Object.getPrototypeOf(options);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  return isPlain && !("where" in options) && Object.keys(options).length === 0;
}

/** Says what to do with rows by whether the table has their key. As in LanceDB, each method gives a new builder. */
export class MergeInsertBuilder<M extends Mode = "async"> {
  readonly #handle: Handle<M>;
  readonly #merge: Merge;

  static {
    addRefusals(MergeInsertBuilder, MERGE_AT_ONCE);
  }

  constructor(handle: Handle<M>, merge: Merge) {
    this.#handle = handle;
    this.#merge = merge;
  }

  /** A given row replaces the table's row that has its key. */
  whenMatchedUpdateAll(): MergeInsertBuilder<M>;
  whenMatchedUpdateAll(options?: { where?: unknown }): MergeInsertBuilder<M> {
    if (knownOptions(options, ["where"]).where !== undefined)
      throw notSupported(
        "condition on whenMatchedUpdateAll",
        "give only the rows that should replace others",
      );
    return this.#with({ updateMatched: true });
  }

  /** A given row is added if the table lacks its key. */
  whenNotMatchedInsertAll(): MergeInsertBuilder<M>;
  whenNotMatchedInsertAll(...extra: unknown[]): MergeInsertBuilder<M> {
    noMore("whenNotMatchedInsertAll", extra);
    return this.#with({ insertUnmatched: true });
  }

  /** A row of the table is deleted if no given row has its key, and it passes `where`. */
  whenNotMatchedBySourceDelete(options?: {
    where: string;
    parameters?: FilterParameters;
  }): MergeInsertBuilder<M>;
  whenNotMatchedBySourceDelete(
    options?: { where: string; parameters?: unknown },
    ...extra: unknown[]
  ): unknown {
    noMore("whenNotMatchedBySourceDelete", extra);
    const given = knownOptions(options, ["where", "parameters"]);
    if (isEmpty(given)) return this.#with({ deleteMissing: true, deleteMissingWhere: undefined });
    // A filter that turned out undefined must not come to mean the whole table.
    if (typeof given.where !== "string")
      throw invalidInput("where must be SQL text; to delete every missing row, give no options");
    return this.#with({ deleteMissing: true, deleteMissingWhere: whereOf(given.where, given.parameters) });
  }

  /** Without effect, as no index is used. */
  useIndex(_useIndex: boolean): MergeInsertBuilder<M> {
    return this;
  }

  /** Makes all the changes in one commit. */
  execute(data: Rows): Result<M, MergeResult>;
  execute(data: Rows, options?: { timeoutMs?: number }): Result<M, MergeResult> {
    return this.#handle.link.run(this.#execute(data, options));
  }

  *#execute(data: Rows, options: { timeoutMs?: number } | undefined): Work<MergeResult> {
    refuseTimeout(knownOptions(options, ["timeoutMs"]));
    return yield* this.#handle.write({ mergeInsert: this.#merge }, encodeRows(data));
  }

  #with(change: Partial<Merge>): MergeInsertBuilder<M> {
    return new MergeInsertBuilder(this.#handle, { ...this.#merge, ...change });
  }
}
