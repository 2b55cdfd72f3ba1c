import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { tempDir } from "../../support/index.mjs";

export const upsert = (table, on) => table.mergeInsert(on).whenMatchedUpdateAll().whenNotMatchedInsertAll();

/** A table that LanceDB has created, with a handle from each library. */
export async function created(rows, storageOptions = {}) {
  const root = tempDir();
  const theirs = await (await lancedb.connect(root, { storageOptions })).createTable("t", rows);
  return { root, theirs, ours: await (await connect(root)).openTable("t") };
}
