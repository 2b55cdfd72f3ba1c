import { invalidInput } from "../../../base/error.js";
import type { CreateTableOptions } from "../../../lance/index.js";
import { type Command, command } from "../../command.js";
import { readRows, streamRows } from "../../files.js";
import { single } from "../../options.js";
import { CONNECT_OPTIONS, openDatabase } from "./open.js";
import { openTable, report, tableId } from "./table-command.js";

const ROWS = single("FILE", "JSON Lines or Arrow IPC; - for standard input");

const createTable = command({
  name: "lance create-table",
  operands: "ROOT ID",
  summary: "Write a new Lance table from rows",
  details:
    "Without --schema the types are inferred: an object is a struct and an array a list, or a vector if it holds numbers under a name like vector or embedding. The table's namespace must exist.",
  options: {
    rows: ROWS,
    schema: single("FILE", "The columns, as JSON or Arrow IPC. Without --rows the table is empty"),
    mode: single(
      "MODE",
      "If the table exists: create fails (the default), exist_ok keeps it, overwrite replaces it",
    ),
    "data-storage-version": single("VERSION", "The Lance file format: 2.0, 2.1 or 2.2 (the default)"),
    ...CONNECT_OPTIONS,
  },
  examples: [
    "lance create-table ./data items --rows items.jsonl",
    "lance create-table s3://bucket/db prod/items --rows items.arrow --mode overwrite",
  ],
  async run(invocation) {
    const [name, namespacePath] = tableId(invocation);
    const { rows, schema } = invocation.options;
    if (rows === undefined && schema === undefined)
      throw invalidInput("give --rows FILE, --schema FILE or both");
    const options = {
      schema: schema === undefined ? undefined : await readRows(schema),
      mode: invocation.options.mode as CreateTableOptions["mode"],
      dataStorageVersion: invocation.options["data-storage-version"],
    };
    const data = rows === undefined ? [] : await readRows(rows);
    const db = await openDatabase(invocation);
    return report(invocation, await db.createTable(name, data, namespacePath, options));
  },
});

const add = command({
  name: "lance add",
  operands: "ROOT ID",
  summary: "Append rows to a Lance table",
  details:
    "The rows must fit the table's columns. A file of any size makes one version, or none. The count that is printed is the table's total.",
  options: {
    rows: ROWS,
    mode: single("MODE", "append (the default), or overwrite to replace the rows"),
    ...CONNECT_OPTIONS,
  },
  examples: ["lance add ./data items --rows more.jsonl"],
  async run(invocation) {
    const rows = invocation.options.rows;
    if (rows === undefined) throw invalidInput("give --rows FILE");
    const table = await openTable(invocation);
    await table.add(await streamRows(rows), {
      mode: invocation.options.mode as "append" | undefined,
    });
    return report(invocation, table);
  },
});

export const tableCommands: Command[] = [createTable, add];
