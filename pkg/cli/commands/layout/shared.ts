import type { Diagnostic } from "../../../core/diagnostic.js";
import {
  type Impact,
  type Input,
  named,
  type Refusal,
  type Segment,
  type SegmentRule,
} from "../../../layout/index.js";
import type { Option } from "../../command.js";
import { printDiagnostic, printRemark } from "../../diagnostics.js";
import { displayName, readInput } from "../../files.js";
import { jsonLine, plain, type Style, type Terminal } from "../../terminal.js";

export const WAREHOUSE_OPTION: Option = { value: "NAME", help: "Which warehouse, if the file holds several" };

export async function load(path: string): Promise<Input> {
  return named(displayName(path), await readInput(path));
}

export async function loadOptional(path: string | undefined): Promise<Input | undefined> {
  return path === undefined ? undefined : load(path);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function printDiagnostics(terminal: Terminal, diagnostics: Diagnostic[]): void {
  for (const diagnostic of diagnostics) {
    terminal.print();
    printDiagnostic(terminal, diagnostic);
  }
}

export function verdict(terminal: Terminal, refusal: Refusal): string {
  return terminal.paint("red", `${refusal.error} (${refusal.status})`);
}

export function printPlan(terminal: Terminal, refusal: Refusal): void {
  for (const step of refusal.plan ?? [])
    terminal.print(`     - ${jsonLine({ op: step.op, ...(step as object) })}`);
}

/** A refusal, unless one of the diagnostics that follow it tells the same. */
export function printRefusal(terminal: Terminal, refusal: Refusal, diagnostics: Diagnostic[]): void {
  terminal.print(`${terminal.paint("red", "refused")}: ${verdict(terminal, refusal)}`);
  if (diagnostics.some(({ code }) => code === refusal.error)) return;
  terminal.print(`   ${plain(refusal.message)}`);
  if (refusal.help) printRemark(terminal, "help", refusal.help);
  printPlan(terminal, refusal);
}

const RULE_STYLES: Record<SegmentRule, Style> = {
  base: "dim",
  "namespace-template": "blue",
  "namespace-location": "magenta",
  "tabular-template": "green",
  "tabular-location": "yellow",
};

export function paintedLocation(terminal: Terminal, segments: Segment[]): string {
  return segments.map(({ rule, text }) => terminal.paint(RULE_STYLES[rule], text)).join("/");
}

const ROWS_SHOWN = 20;

export function printImpact(terminal: Terminal, impact: Impact): void {
  const section = (title: string, header: string[], rows: string[][], total: number): void => {
    terminal.print(`\n${terminal.paint("bold", title)}`);
    if (total > 0) terminal.printTable(rows.slice(0, ROWS_SHOWN), { header });
    if (total > ROWS_SHOWN) terminal.print(`  and ${total - ROWS_SHOWN} more; --json lists up to 1,000`);
  };
  section(
    `${impact["ignoring-count"]} of ${counted(impact.namespaces, "namespace")} will ignore the layout's folders`,
    ["namespace", "new tables still go to", "the layout would give"],
    impact.ignoring.map((row) => [row.namespace, row.location, row["layout-location"]]),
    impact["ignoring-count"],
  );
  section(
    `${counted(impact["collision-count"], "table")} would collide if created again`,
    ["table", "would get", "collides with"],
    impact.collisions.map((row) => [row.name, row.location, row.with]),
    impact["collision-count"],
  );
}
