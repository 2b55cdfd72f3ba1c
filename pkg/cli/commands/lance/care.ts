// What `lance cleanup` and `lance optimize` share when they are given many tables.
import { invalidInput } from "../../../base/error.js";
import type { CareOptions, CareReport, Connection, TableCare } from "../../../lance/index.js";
import { EXIT_STATUS, type ExitStatus, type Invocation } from "../../command.js";
import { flag, positiveNumber, single } from "../../options.js";
import { counted, plain, Terminal } from "../../terminal.js";
import { type CONNECT_OPTIONS, openDatabase, requireDatabase } from "./open.js";

export const CARE_OPTIONS = {
  namespace: single("ID", "In place of one table: every table in this namespace and below it"),
  all: flag("In place of one table: every table of the database"),
  "max-calls": single("N", "Stop before a table that would pass this many storage calls", positiveNumber),
  cursor: single("CURSOR", "Go on where a run with --max-calls stopped"),
};

export const CARE_DETAILS =
  "With --namespace or --all it goes on after a table's error, and exits with the highest status among them.";

type CareInvocation = Invocation<typeof CARE_OPTIONS & typeof CONNECT_OPTIONS>;

/** The namespace whose tables are meant, unless it is one table. An empty shell variable never widens it. */
export function namespaceOf({ operands: [, table], options }: CareInvocation): string[] | undefined {
  const { namespace, all } = options;
  if ([table !== undefined, namespace !== undefined, all].filter(Boolean).length !== 1)
    throw invalidInput("give one of a table's ID, --namespace ID and --all");
  if (table !== undefined && (options["max-calls"] ?? options.cursor) !== undefined)
    throw invalidInput("--max-calls and --cursor need --namespace or --all");
  const path = all ? [] : namespace?.split("/");
  if (path?.includes(""))
    throw invalidInput(
      `--namespace "${namespace}" has an empty part; write it as a/b, or give --all for every table`,
    );
  return path;
}

function asJson({ id, left, error, ...counts }: TableCare): object {
  return {
    id,
    "fragments-removed": counts.fragmentsRemoved,
    "fragments-added": counts.fragmentsAdded,
    "versions-removed": counts.oldVersionsRemoved,
    "files-removed": counts.filesRemoved,
    "bytes-removed": counts.bytesRemoved,
    left: left.map(({ deletedRows, ...rest }) => ({ ...rest, "deleted-rows": deletedRows })),
    error: error?.code,
    message: error?.message,
  };
}

function changes(table: TableCare, dryRun: boolean): string {
  const { fragmentsRemoved, fragmentsAdded, oldVersionsRemoved, filesRemoved, bytesRemoved } = table;
  const done = [];
  if (fragmentsRemoved > 0)
    done.push(`rewrote ${counted(fragmentsRemoved, "fragment")} as ${fragmentsAdded}`);
  if (oldVersionsRemoved + filesRemoved > 0) {
    const counts = `${counted(oldVersionsRemoved, "version")} and ${counted(filesRemoved, "other file")}`;
    done.push(`${dryRun ? "would delete" : "deleted"} ${counts}, ${counted(bytesRemoved, "byte")}`);
  }
  return done.join("; ");
}

function show({ tables, calls, cursor }: CareReport, terminal: Terminal, dryRun: boolean): void {
  const errors = new Terminal(process.stderr);
  for (const table of tables) {
    const name = plain(table.id.join("/"));
    const changed = changes(table, dryRun);
    if (changed) terminal.print(`${terminal.paint("bold", name)}: ${changed}`);
    for (const { message } of table.left)
      terminal.print(`${terminal.paint("blue", "note")}: ${name}: ${plain(message)}`);
    if (table.error) errors.print(`${errors.paint("red", "error")}: ${name}: ${plain(table.error.message)}`);
  }
  const failed = tables.filter(({ error }) => error).length;
  const failures = failed > 0 ? `; ${failed} with an error` : "";
  terminal.print(
    `Checked ${counted(tables.length, "table")} in ${counted(calls, "storage call")}${failures}`,
  );
  if (cursor) terminal.print(`There are more tables; go on with --cursor ${cursor}`);
}

export async function careFor(
  invocation: CareInvocation,
  dryRun: boolean,
  run: (db: Connection, options: CareOptions) => Promise<CareReport>,
): Promise<ExitStatus> {
  const { terminal, options } = invocation;
  requireDatabase(invocation);
  const db = await openDatabase(invocation);
  const report = await run(db, { maxCalls: options["max-calls"], cursor: options.cursor });
  if (invocation.json)
    terminal.printJson({ ...report, tables: report.tables.map(asJson), "dry-run": dryRun });
  else show(report, terminal, dryRun);
  const statuses = report.tables.map(({ error }) => (error ? EXIT_STATUS[error.kind] : 0));
  return ([3, 2, 1] as const).find((status) => statuses.includes(status)) ?? 0;
}
