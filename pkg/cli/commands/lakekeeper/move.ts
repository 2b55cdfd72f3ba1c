import { type MoveReport, move } from "../../../lakekeeper/index.js";
import type { Command } from "../../command.js";
import { counted, plain, type Terminal } from "../../terminal.js";
import { load, printDiagnostics, printRefusal, WAREHOUSE_OPTION } from "./shared.js";

function printMove(terminal: Terminal, report: MoveReport): void {
  if (report.error === undefined) {
    terminal.print(`${terminal.paint("green", "allowed")}: ${plain(`${report.from} → ${report.to}`)}`);
    const stays = report.location ? `its location stays ${report.location}` : "it has no location of its own";
    terminal.print(`   0 bytes move: ${plain(stays)}`);
    if (report.tabulars > 0)
      terminal.print(`   ${counted(report.tabulars, "table")} will answer to the new name`);
  } else {
    printRefusal(terminal, report, report.diagnostics);
  }
  terminal.print(
    terminal.paint("dim", "   The move endpoint came after Lakekeeper 0.13.1; it is listed for 0.14."),
  );
  printDiagnostics(terminal, report.diagnostics);
}

export const moveCommand: Command = {
  name: "move",
  operands: "FILE FROM TO",
  summary: "May this namespace be renamed or moved, and if not, what gets there?",
  details:
    "FILE is a profile or a snapshot. With a profile, FROM and the parent of TO are taken to exist and FROM to have\n" +
    "no children. TO is the whole new path. Nothing is sent to a server.",
  options: { force: { help: "Move a protected namespace" }, warehouse: WAREHOUSE_OPTION },
  examples: ["move warehouse.json eu.sales emea.sales", "move snapshot.json sales revenue --json"],
  async run({ operands, json, flag, option, terminal }) {
    const [path, from, to] = operands as [string, string, string];
    const report = move(await load(path), from, to, { force: flag("force"), warehouse: option("warehouse") });
    if (json) terminal.printJson(report);
    else printMove(terminal, report);
    return report.error ? 1 : 0;
  },
};
