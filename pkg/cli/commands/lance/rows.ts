import { invalidInput } from "../../../base/error.js";
import type { Row } from "../../../lance/columns.js";
import type { Query, Table, VectorQuery } from "../../../lance/index.js";
import { type Command, command, type ExitStatus, type Invocation } from "../../command.js";
import { flag, oneOf, repeated, single, wholeNumber } from "../../options.js";
import { counted } from "../../terminal.js";
import { adviseOnParams, FILTER_OPTIONS, filterOf } from "./filter-options.js";
import { CONNECT_OPTIONS } from "./open.js";
import { cellText, rowJson } from "./row-text.js";
import { openTable } from "./table-command.js";
import { readVector } from "./vector.js";

const DEFAULT_LIMIT = 10;

const READ_OPTIONS = {
  ...FILTER_OPTIONS,
  select: repeated("LIST", "Only these columns or fields, separated by commas"),
  limit: single("N", `How many rows (${DEFAULT_LIMIT})`, wholeNumber),
  offset: single("N", "Pass over this many rows first", wholeNumber),
  version: single("N", "Read this version, and not the latest", wholeNumber),
  tag: single("NAME", "Read the version that has this tag"),
  ...CONNECT_OPTIONS,
};

type Reading = Invocation<typeof READ_OPTIONS>;

/** A name in backticks may hold a comma. */
const columnsOf = (lists: string[]): string[] =>
  lists.flatMap((list) => list.match(/(?:`[^`]*`|[^,])+/g) ?? [""]).map((name) => name.trim());

async function queryOf<Q extends Query | VectorQuery>(
  invocation: Reading,
  start: (table: Table) => Q,
): Promise<Q> {
  const { select, offset, version, tag } = invocation.options;
  if (version !== undefined && tag !== undefined) throw invalidInput("give either --version or --tag");
  const filter = filterOf(invocation.options);
  const table = await openTable(invocation);
  const revision = version ?? tag;
  if (revision !== undefined) await table.checkout(revision);
  const query = start(table);
  if (filter) query.where(...filter);
  if (select.length > 0) query.select(columnsOf(select));
  if (offset !== undefined) query.offset(offset);
  return query;
}

async function print({ json, terminal }: Reading, query: Query | VectorQuery): Promise<ExitStatus> {
  if (json) {
    let opening = "[";
    for await (const batch of query) {
      terminal.write(opening + batch.toArray().map(rowJson).join(","));
      await terminal.drained();
      opening = ",";
    }
    terminal.print(opening === "[" ? "[]" : "]");
    return 0;
  }
  const rows: Row[] = await query.toArray();
  const cells = rows.map((row) => Object.values(row).map(cellText));
  if (rows.length > 0) terminal.printTable(cells, { header: Object.keys(rows[0]) });
  terminal.print(counted(rows.length, "row"));
  return 0;
}

const head = command({
  name: "lance head",
  operands: "ROOT ID",
  summary: "Show a table's first rows, or those that pass a filter",
  details:
    "Long values are cut short, but not with --json, which prints a list of rows. ROOT may be the https:// address of a database that has a listing.",
  options: { all: flag("Every row. With --json they are printed as they are read"), ...READ_OPTIONS },
  examples: [
    "lance head ./data prod/items",
    "lance head ./data prod/items --where 'name = $name' --param name=pen --select name,price --json",
  ],
  async run(invocation) {
    const { all, limit } = invocation.options;
    if (all && limit !== undefined) throw invalidInput("give either --all or --limit");
    const query = await queryOf(invocation, (table) => table.query());
    return print(invocation, all ? query : query.limit(limit ?? DEFAULT_LIMIT)).catch(
      adviseOnParams(invocation.options),
    );
  },
});

const search = command({
  name: "lance search",
  operands: "ROOT ID [VECTOR]",
  summary: "Show the rows that are nearest to a vector",
  details:
    "The search is exact, and uses no index. A vector is a JSON list, or numbers between commas, semicolons, spaces or lines. Write one that starts with a minus in brackets.",
  options: {
    "vector-file": single("FILE", "In place of VECTOR; - for standard input"),
    column: single("NAME", "The column to search, if several hold vectors of that length"),
    "distance-type": single(
      "TYPE",
      "l2, cosine or dot. The default is that of the column's index, or l2",
      oneOf(["l2", "cosine", "dot"]),
    ),
    ...READ_OPTIONS,
  },
  examples: [
    "lance search ./data prod/items '[0.9, 0.1]' --limit 3",
    "lance search ./data prod/items --vector-file question.json --distance-type cosine --where 'price < 5'",
  ],
  async run(invocation) {
    const { column, limit, "distance-type": distanceType } = invocation.options;
    const vector = await readVector(invocation.operands[2], invocation.options["vector-file"]);
    const query = await queryOf(invocation, (table) => table.search(vector));
    if (column !== undefined) query.column(column);
    if (distanceType !== undefined) query.distanceType(distanceType);
    return print(invocation, query.limit(limit ?? DEFAULT_LIMIT)).catch(adviseOnParams(invocation.options));
  },
});

const remove = command({
  name: "lance delete",
  operands: "ROOT ID",
  summary: "Delete the rows that pass a filter",
  details:
    "It needs --where, and makes a new version. Until lance optimize or lance cleanup removes the older ones, lance restore brings the rows back.",
  options: { ...FILTER_OPTIONS, "dry-run": flag("Only count what would be deleted"), ...CONNECT_OPTIONS },
  examples: [
    "lance delete ./data prod/items --where 'price = 0' --dry-run",
    "lance delete ./data prod/items --where 'owner = $owner' --param owner=ada",
  ],
  async run(invocation): Promise<ExitStatus> {
    const { terminal, options } = invocation;
    const filter = filterOf(options);
    if (!filter) throw invalidInput("give --where FILTER; to delete every row, that is --where true");
    const dryRun = options["dry-run"];
    const table = await openTable(invocation);
    const advise = adviseOnParams(options);
    const { numDeletedRows: deleted, version } = dryRun
      ? { numDeletedRows: await table.countRows(...filter).catch(advise), version: await table.version() }
      : await table.delete(...filter).catch(advise);
    const rows = await table.countRows();
    if (invocation.json) terminal.printJson({ deleted, version, rows, "dry-run": dryRun });
    else if (dryRun)
      terminal.print(`Would delete ${counted(deleted, "row")} of the table's ${counted(rows, "row")}`);
    else terminal.print(`Deleted ${counted(deleted, "row")}; version ${version} has ${counted(rows, "row")}`);
    return 0;
  },
});

export const rowCommands: Command[] = [head, search, remove];
