import { preflight, type Registration } from "../../../lakekeeper/index.js";
import type { Command } from "../../command.js";
import { printRemark } from "../../diagnostics.js";
import { counted, grouped, plain, type Terminal } from "../../terminal.js";
import { load, verdict, WAREHOUSE_OPTION } from "./shared.js";

function printRegistration(terminal: Terminal, registration: Registration): void {
  const { name, location, line, result } = registration;
  if (registration["already-registered"]) {
    terminal.print(`${terminal.paint("green", "done   ")} ${plain(name)} is already registered`);
    return;
  }
  if (result.error === undefined) {
    terminal.print(`${terminal.paint("green", "ok     ")} ${plain(`${name}  ${location}`)}`);
    return;
  }
  terminal.print(
    `${terminal.paint("red", "refused")} ${plain(name)} (line ${line}): ${verdict(terminal, result)}`,
  );
  printRemark(terminal, "why", result.message);
  if (result.help) printRemark(terminal, "help", result.help);
}

export const preflightCommand: Command = {
  name: "preflight",
  operands: "FILE TABLES",
  summary: "Can another catalog's tables be registered where they are?",
  details:
    "FILE is the target's profile or snapshot. TABLES is a CSV of name,location, registered in its order.",
  options: { warehouse: WAREHOUSE_OPTION },
  examples: ["preflight warehouse.json hive-tables.csv"],
  async run({ operands, json, option, terminal }) {
    const [target, tables] = operands as [string, string];
    const registrations = preflight(await load(target), await load(tables), {
      warehouse: option("warehouse"),
    });
    const accepted = registrations.filter(({ result }) => !result.error).length;
    const done = registrations.filter((registration) => registration["already-registered"]).length;
    for (const registration of registrations) {
      if (json) terminal.printJson(registration);
      else printRegistration(terminal, registration);
    }
    if (!json)
      terminal.print(
        `\n${grouped(accepted)} of ${counted(registrations.length, "table")} can be registered in place${done ? `, ${grouped(done)} already registered` : ""}`,
      );
    return accepted + done === registrations.length ? 0 : 1;
  },
};
