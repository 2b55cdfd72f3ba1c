import { LakepathError } from "../../../base/error.js";
import {
  type Connection,
  type NamespaceClient,
  type Operations,
  type TableSchema,
  typeName,
} from "../../../lance/index.js";
import type { Command } from "../../command.js";
import { counted, plain } from "../../terminal.js";
import { catalogCommand, idAt } from "./catalog-command.js";
import { warnUnlessDatabase } from "./open.js";

type Description = Partial<Operations["describeTable"][1]> & { schema?: TableSchema; rows?: number };

/** Compares ids so that a namespace comes right before what it holds. */
function treeOrder(left: string[], right: string[]): number {
  const [a, b] = [left.join("\0"), right.join("\0")];
  return Number(a > b) - Number(a < b);
}

const list = catalogCommand({
  name: "lance ls",
  operands: "ROOT [NAMESPACE]",
  summary: "List a database's namespaces and tables, at any depth",
  details: "ROOT is a folder or a URI. Locations are relative to it. Nothing is written.",
  examples: ["lance ls ./data", "lance ls s3://bucket/db prod --json"],
  ask(client, invocation) {
    warnUnlessDatabase(invocation);
    return client.listAll({ id: idAt(invocation) });
  },
  show({ namespaces, tables }, terminal) {
    const rows = [
      ...namespaces.map((id) => ({ id, cells: [`${id.join("/")}/`] })),
      ...tables.map(({ id, location }) => ({ id, cells: [id.join("/"), location] })),
    ].sort((left, right) => treeOrder(left.id, right.id));
    const header = ["ID", "LOCATION"];
    if (rows.length > 0)
      terminal.printTable(
        rows.map(({ cells }) => cells),
        { header },
      );
    terminal.print(`${counted(namespaces.length, "namespace")}, ${counted(tables.length, "table")}`);
  },
});

const isMissing = (thrown: unknown): boolean =>
  thrown instanceof LakepathError && /NotFound$/.test(thrown.code);

/** Tables and namespaces share their ids, so an id that is no table is tried as a namespace. */
async function describeEither(client: NamespaceClient, id: string[]): Promise<Description> {
  if (id.length === 0) return client.describeNamespace({ id });
  try {
    return await client.describeTable({ id, load_detailed_metadata: true });
  } catch (asTable) {
    if (!isMissing(asTable)) throw asTable;
    return client.describeNamespace({ id }).catch((asNamespace) => {
      throw isMissing(asNamespace) ? asTable : asNamespace;
    });
  }
}

/** The table's own schema tells dictionaries and units, for which the spec's has no words. */
async function withRows(db: Connection, id: string[], description: Description): Promise<Description> {
  if (description.version === undefined) return description;
  const table = await db.openTable(id.at(-1) ?? "", id.slice(0, -1));
  await table.checkout(description.version);
  return { ...description, schema: await table.schema(), rows: await table.countRows() };
}

const describe = catalogCommand({
  name: "lance describe",
  operands: "ROOT ID",
  summary: "Show a table's location, version, row count and columns, or a namespace's properties",
  examples: ["lance describe ./data prod/items", "lance describe ./data prod --json"],
  ask: async (client, invocation, db) =>
    withRows(db, idAt(invocation), await describeEither(client, idAt(invocation))),
  show({ location, version, rows = 0, schema, properties = {} }, terminal, { operands }) {
    terminal.print(`${location ? "Table" : "Namespace"} ${terminal.paint("bold", operands[1] || "/")}`);
    if (location) {
      terminal.print(`  at ${plain(location)}`);
      terminal.print(
        version === undefined
          ? "  declared, with no version written yet"
          : `  version ${version}, ${counted(rows, "row")}`,
      );
    }
    const sections: [string[], string[][]][] = [
      [["COLUMN", "TYPE"], schema?.fields.map(({ name, type }) => [name, typeName(type)]) ?? []],
      [["PROPERTY", "VALUE"], Object.entries(properties)],
    ];
    for (const [header, rows] of sections.filter(([, rows]) => rows.length > 0)) {
      terminal.print();
      terminal.printTable(rows, { header });
    }
  },
});

export const inspectCommands: Command[] = [list, describe];
