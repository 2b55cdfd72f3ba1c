import type { Connection, NamespaceClient } from "../../../lance/index.js";
import type { Command, ExitStatus, Invocation } from "../../command.js";
import type { Terminal } from "../../terminal.js";
import { CONNECT_OPTIONS, openDatabase, parseId } from "./open.js";

/** A command that asks the catalog at ROOT one thing, and shows the answer as text or as JSON. */
interface CatalogCommand<Answer> extends Omit<Command, "run"> {
  ask(client: NamespaceClient, invocation: Invocation, db: Connection): Promise<Answer>;
  show(answer: Answer, terminal: Terminal, invocation: Invocation): void;
  status?(answer: Answer, invocation: Invocation): ExitStatus;
}

/** Objects whose keys are the user's own. */
const VERBATIM = new Set(["properties", "metadata"]);

function kebabCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(kebabCase);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value);
  return Object.fromEntries(
    entries.map(([key, inner]) => [key.replaceAll("_", "-"), VERBATIM.has(key) ? inner : kebabCase(inner)]),
  );
}

export function catalogCommand<Answer>({ ask, show, status, ...command }: CatalogCommand<Answer>): Command {
  return {
    ...command,
    options: { ...command.options, ...CONNECT_OPTIONS },
    async run(invocation) {
      const db = await openDatabase(invocation);
      const answer = await ask(db.namespaceClient(), invocation, db);
      if (invocation.json) invocation.terminal.printJson(kebabCase(answer));
      else show(answer, invocation.terminal, invocation);
      return status?.(answer, invocation) ?? 0;
    },
  };
}

/** The id in the operand at `position`, where ROOT is at 0. */
export function idAt({ operands }: Invocation, position = 1): string[] {
  return parseId(operands[position] ?? "");
}
