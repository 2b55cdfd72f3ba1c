// Tables of several fragments, for the tests of optimize.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { tempDir } from "../../support/index.mjs";

export const NOTHING = { fragmentsRemoved: 0, fragmentsAdded: 0, filesRemoved: 0, filesAdded: 0 };
export const NOW = { cleanupOlderThan: "0s" };
export const STABLE = { new_table_enable_stable_row_ids: "true" };

export const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index);
export const rows = (start, end) =>
  range(start, end).map((id) => ({
    id,
    text: id % 7 === 3 ? null : `row ${id}`,
    vector: [id, 1],
    meta: { page: id % 5, title: `é${id}` },
    tags: range(0, 1 + (id % 3)).map(String),
  }));

/** A table of LanceDB's with a fragment for each part. `theirs()` opens it anew. */
export async function made(parts, storageOptions = {}, options = {}) {
  const root = tempDir();
  const db = await lancedb.connect(root, { storageOptions });
  const table = await db.createTable("t", parts[0], options);
  for (const part of parts.slice(1)) await table.add(part);
  const theirs = async (name = "t") => (await lancedb.connect(root)).openTable(name);
  const ours = async (options) => (await connect(root, options)).openTable("t");
  return { root, db, table, theirs, ours, folder: join(root, "t.lance") };
}

export const tens = (count) => range(0, count).map((part) => rows(part * 10, part * 10 + 10));
export const plain = (found) =>
  JSON.parse(JSON.stringify(found, (_, v) => (typeof v === "bigint" ? `${v}` : v)));
export const scan = async (table) => plain(await table.query().toArray());
export const ids = async (table) => (await table.query().select(["id"]).toArray()).map(({ id }) => id);
export const sorted = (found) => found.toSorted((left, right) => left.id - right.id);
export const dataFiles = (folder) => readdirSync(join(folder, "data"));
export const reasons = (entries) => entries.map(({ reason }) => reason);

export async function withDeletion(options) {
  const tables = await made(tens(3), options);
  await tables.table.delete("id = 11");
  return tables;
}
