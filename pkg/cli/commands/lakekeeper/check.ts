import { invalidInput } from "../../../base/error.js";
import { type CheckReport, check, type ProfileReport, type UpdateReport } from "../../../lakekeeper/index.js";
import type { Command } from "../../command.js";
import { githubAnnotation, printDiagnostic, printRemark } from "../../diagnostics.js";
import { shellOperand } from "../../files.js";
import { counted, jsonLine, plain, type Terminal } from "../../terminal.js";
import { load, loadOptional, printImpact, scenarioText, verdict, WAREHOUSE_OPTION } from "./shared.js";

function printUpdate(terminal: Terminal, update: UpdateReport): void {
  const shown = (value: string): string => value || "(none)";
  const rows = update.changes.map(({ field, from, to, allowed }) => [
    field,
    shown(from),
    shown(to),
    allowed ? "may change" : "CANNOT CHANGE",
  ]);
  if (rows.length > 0) terminal.printTable(rows, { header: ["field", "stored", "new", ""] });
  else terminal.print("  nothing changes");
  if (update["acceptable-profile"]) {
    terminal.print(
      `\n${terminal.paint("bold", "This profile would pass:")}\n  ${jsonLine(update["acceptable-profile"])}`,
    );
  }
  if (update.impact) printImpact(terminal, update.impact);
}

function printProfile(terminal: Terminal, { result, diagnostics, file, name, update }: ProfileReport): void {
  for (const diagnostic of diagnostics) {
    printDiagnostic(terminal, diagnostic);
    if (diagnostic.witness && !update && !diagnostic.related)
      printRemark(
        terminal,
        "see it",
        `lakepath check ${shellOperand(`${file}`)} --witness ${diagnostic.code} | lakepath simulate -`,
      );
    terminal.print();
  }
  const subject = plain(name ? `${file} (${name})` : `${file}`);
  if (result.error === undefined) {
    terminal.print(
      `${terminal.paint("green", "accepted")}: ${subject}, base location ${plain(result["base-location"])}`,
    );
  } else {
    terminal.print(`${terminal.paint("red", "refused")}: ${subject}, ${verdict(terminal, result)}`);
  }
  if (update) printUpdate(terminal, update);
}

function printReport(terminal: Terminal, report: CheckReport): void {
  for (const profile of report.profiles) printProfile(terminal, profile);
  const count = (severity: string): string =>
    counted(report.diagnostics.filter((diagnostic) => diagnostic.severity === severity).length, severity);
  if (report.diagnostics.length > 0) {
    terminal.print(
      `\n${["error", "warning", "note"].map(count).join(", ")}; "lakepath explain CODE" says more`,
    );
  }
}

export const checkCommand: Command = {
  name: "check",
  operands: "FILE...",
  summary: "Would Lakekeeper accept this storage profile, and should you?",
  details:
    "FILE is a layout, a profile, a create-warehouse body, a management reply, a snapshot, `terraform show -json`\n" +
    "or a pasted curl command, as JSON, YAML or a Python dict. Several warehouses are checked for overlap.",
  options: {
    previous: { value: "FILE", help: "Check it as an update of this stored profile or snapshot" },
    warehouse: { ...WAREHOUSE_OPTION, help: "Which warehouse, if --previous holds several" },
    "deny-warnings": { help: "Exit with 1 on a warning too" },
    separately: { help: "The profiles are for different servers: do not check for overlap" },
    format: { value: "FORMAT", help: "text (the default), json, or github to annotate a pull request" },
    witness: { value: "CODE", help: "Print the shortest scenario that shows this diagnostic" },
  },
  examples: [
    "check warehouse.json",
    "check new.json --previous stored.json",
    "check warehouses/*.json --deny-warnings --format github",
    "check warehouse.json --witness tabular-without-uuid | lakepath simulate -",
  ],
  async run({ operands, json, flag, option, terminal }) {
    const format = option("format") ?? (json ? "json" : "text");
    if (!["text", "json", "github"].includes(format))
      throw invalidInput(`--format takes text, json or github, not "${format}"`);
    const inputs = [];
    for (const path of operands) inputs.push(await load(path));
    const previous = await loadOptional(option("previous"));
    const report = check(inputs, {
      previous,
      warehouse: option("warehouse"),
      separately: flag("separately"),
    });

    if (flag("witness")) {
      const witness = report.diagnostics.find(({ code }) => code === option("witness"))?.witness;
      if (!witness) throw invalidInput(`no diagnostic "${option("witness")}" with a witness was found`);
      terminal.print(scenarioText(witness));
      return 0;
    }
    if (format === "text") printReport(terminal, report);
    if (format === "json") for (const profile of report.profiles) terminal.printJson(profile);
    if (format === "github")
      for (const diagnostic of report.diagnostics) terminal.print(githubAnnotation(diagnostic));
    const hasWarning = report.diagnostics.some(({ severity }) => severity === "warning");
    return report.result.error || (flag("deny-warnings") && hasWarning) ? 1 : 0;
  },
};
