import { existsSync } from "node:fs";
import { join } from "node:path";
import { invalidInput } from "../../../base/error.js";
import { isUri, schemeOf } from "../../../base/uri.js";
import { type Connection, connect } from "../../../lance/index.js";
import type { Invocation } from "../../command.js";
import { readText } from "../../files.js";
import { pairs, STORAGE_OPTION, single } from "../../options.js";
import { plain, Terminal } from "../../terminal.js";

/** The options of every command that opens a database. */
export const CONNECT_OPTIONS = {
  "storage-option": STORAGE_OPTION,
  "client-property": pairs("A directory namespace property, such as table_version_tracking_enabled=true"),
  layout: single("FILE", "Place new tables by this storage layout"),
};

/** `a/b/table` as an id. `/` alone, or nothing, is the root. */
export function parseId(text: string): string[] {
  const inner = text.replace(/^\/|\/$/g, "");
  const id = inner === "" ? [] : inner.split("/");
  if (id.includes("")) throw invalidInput(`the id "${text}" has an empty part; write it as a/b/table`);
  return id;
}

function doubtAbout(root: string): string | undefined {
  if (root.startsWith("~") || isUri(root)) return undefined;
  if (!existsSync(`${root}/`)) return `there is no folder ${root}`;
  return existsSync(join(root, "_versions")) ? `${root} is a table's folder, not a database` : undefined;
}

/** A mistyped ROOT reads as an empty database, as in LanceDB. Returns whether it warned. */
export function warnUnlessDatabase({ operands: [root = ""] }: Invocation): boolean {
  const doubt = doubtAbout(root);
  const errors = new Terminal(process.stderr);
  if (doubt) errors.print(`${errors.paint("yellow", "warning")}: ${plain(doubt)}`);
  return doubt !== undefined;
}

/** For work on all tables, where an empty or mistyped ROOT must not pass for a database. */
export function requireDatabase({ operands: [root = ""] }: Invocation): void {
  const doubt = root.trim() === "" ? "ROOT is empty" : doubtAbout(root);
  if (doubt) throw invalidInput(doubt);
}

/** Connects, in manifest mode, to the database that the first operand names. */
export async function openDatabase(invocation: Invocation<typeof CONNECT_OPTIONS>): Promise<Connection> {
  const [root = ""] = invocation.operands;
  if (schemeOf(root) === "db") throw invalidInput("the lance commands open a folder or a bucket, not db://");
  const layout = invocation.options.layout;
  // ROOT is never remote, so a folder such as db/ must not be taken for it as LanceDB would.
  return connect(root.startsWith("db") ? `./${root}` : root, {
    manifestEnabled: true,
    storageOptions: invocation.options["storage-option"],
    namespaceClientProperties: invocation.options["client-property"],
    layout: layout && (await readText(layout)),
  });
}
