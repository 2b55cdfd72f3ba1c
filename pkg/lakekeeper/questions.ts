import type { Diagnostic, Fix } from "../base/generated.js";
import { knownOptions } from "../base/options.js";
import { release, withCore } from "../base/wasm.js";
import type { TabularKind } from "../iceberg/generated.js";
import type {
  Comparison,
  Explanation,
  MoveReport,
  Outline,
  Preview,
  Registration,
  ScenarioReport,
  StepResult,
  Verdict,
} from "./generated.js";
import { askDocuments, type Input, withDocuments } from "./input.js";
import type { NamespacePath, Scenario } from "./scenario.js";

export interface VersionChoice {
  /** Answer as this Lakekeeper, such as "0.13", whichever one the input names. The default is 0.14. */
  lakekeeperVersion?: string;
}

export interface WarehouseChoice extends VersionChoice {
  /** Which warehouse, by name, of an input that holds several. */
  warehouse?: string;
}

/** @internal */
export const WAREHOUSE_CHOICE = ["warehouse", "lakekeeperVersion"] as const;

export interface CheckOptions extends WarehouseChoice {
  /** The stored profile or snapshot that each profile is to replace. */
  previous?: Input;
  /** The profiles are for different servers, so they cannot overlap. */
  separately?: boolean;
  /** A warning too makes `passed` false. */
  denyWarnings?: boolean;
}

export interface CheckReport extends Verdict {
  /** Those of all the profiles. */
  diagnostics: Diagnostic[];
}

/** Would Lakekeeper accept these profiles, and should you? Several are checked against each other too. */
export function check(input: Input | Input[], options: CheckOptions = {}): CheckReport {
  const {
    previous,
    separately = false,
    denyWarnings = false,
    warehouse,
    lakekeeperVersion,
  } = knownOptions(options, ["previous", "separately", "denyWarnings", ...WAREHOUSE_CHOICE]);
  const inputs = Array.isArray(input) && input.length > 0 ? input : [input];
  const stored = previous === undefined ? [] : [previous];
  const verdict = askDocuments<Verdict>(
    [...stored, ...inputs],
    (documents) => documents.check(stored.length > 0, warehouse, separately, denyWarnings),
    lakekeeperVersion,
  );
  return { ...verdict, diagnostics: verdict.profiles.flatMap((profile) => profile.diagnostics) };
}

export interface PreviewOptions extends Pick<WarehouseChoice, "warehouse"> {
  kind?: TabularKind;
  /** The table's id. Without it one is generated, the same every time. */
  uuid?: string;
}

/** @internal */
export function previewRequest(namespace: NamespacePath, name?: string, options?: PreviewOptions): object {
  return { ...knownOptions(options, ["kind", "uuid", "warehouse"]), namespace, name };
}

/** Where a namespace, or a table in it, would live. In a snapshot, where an existing one does. */
export function preview(
  input: Input,
  namespace: NamespacePath,
  name?: string,
  options: PreviewOptions & VersionChoice = {},
): Preview {
  const { lakekeeperVersion, ...table } = knownOptions(options, ["kind", "uuid", ...WAREHOUSE_CHOICE]);
  return askDocuments(
    [input, previewRequest(namespace, name, table)],
    (documents) => documents.preview(),
    lakekeeperVersion,
  );
}

/**
 * Many locations in one call. Each line of `names` is `NAMESPACE⇥TABLE`, then optionally the table's
 * UUID and its namespaces', outermost first. Each line of the result is a location, or `!` and an error type.
 */
export function previewPaths(
  input: Input,
  names: string | Uint8Array,
  options: WarehouseChoice = {},
): string {
  const { warehouse, lakekeeperVersion } = knownOptions(options, WAREHOUSE_CHOICE);
  return withDocuments([input, names], (documents) => documents.previewPaths(warehouse), lakekeeperVersion);
}

/** May this namespace be renamed or moved? On a bare profile, it and the new parent are taken to exist. */
export function move(
  input: Input,
  from: NamespacePath,
  to: NamespacePath,
  options: WarehouseChoice & { force?: boolean } = {},
): MoveReport {
  const { lakekeeperVersion, ...rest } = knownOptions(options, ["force", ...WAREHOUSE_CHOICE]);
  const request = { ...rest, namespace: from, to };
  return askDocuments([input, request], (documents) => documents.moveNamespace(), lakekeeperVersion);
}

/** The same tables, such as `"a.b.orders"`, and the same moves under two layouts. */
export function compare(
  first: Input,
  second: Input,
  options: WarehouseChoice & { names?: string[] } = {},
): Comparison {
  const { names, warehouse, lakekeeperVersion } = knownOptions(options, ["names", ...WAREHOUSE_CHOICE]);
  return askDocuments(
    [first, second],
    (documents) => documents.compare(names?.join("\n") ?? "", warehouse),
    lakekeeperVersion,
  );
}

export interface SimulateOptions extends VersionChoice {
  /** A snapshot, or a profile, that each scenario starts from. */
  from?: Input;
  /** Adds each step's title and the warehouse's final contents. */
  describe?: boolean;
}

/** Each line is a bare location, or else JSON. */
function appendResults(results: StepResult[], lines: string): void {
  for (let start = 0, end = 0; start < lines.length; start = end + 1) {
    end = lines.indexOf("\n", start);
    const line = lines.slice(start, end);
    results.push(lines[start] === "{" ? JSON.parse(line) : { location: line });
  }
}

/** Lakekeeper's answer to every step of every scenario in the input. */
export function simulate(input: Input, options: SimulateOptions = {}): ScenarioReport[] {
  const {
    from,
    describe = false,
    lakekeeperVersion,
  } = knownOptions(options, ["from", "describe", "lakekeeperVersion"]);
  const inputs = from === undefined ? [input] : [input, from];
  return withDocuments(
    inputs,
    (documents) => {
      const pieces = documents.simulate(describe);
      try {
        const reports: ScenarioReport[] = [];
        for (let head = pieces.nextReport(); head; head = pieces.nextReport()) {
          const report: ScenarioReport = JSON.parse(head);
          for (let lines = pieces.nextSteps(); lines; lines = pieces.nextSteps()) {
            appendResults(report.steps, lines);
          }
          reports.push(report);
        }
        return reports;
      } finally {
        release(pieces);
      }
    },
    lakekeeperVersion,
  );
}

/** For each row of a `name,location` CSV: can that table be registered in `target` where it is? */
export function preflight(target: Input, tables: Input, options: WarehouseChoice = {}): Registration[] {
  const { warehouse, lakekeeperVersion } = knownOptions(options, WAREHOUSE_CHOICE);
  return askDocuments([target, tables], (documents) => documents.preflight(warehouse), lakekeeperVersion);
}

/** A diagnostic code's documentation, or without a code that of all. */
export function explain(): Explanation[];
export function explain(code: string): Explanation;
export function explain(code?: string): Explanation[] | Explanation | undefined {
  return withCore((core) => core.explain(code === undefined ? code : String(code)));
}

/** The input's first scenario or profile as a plain scenario. Of a credential it keeps only the type. */
export function readScenario(input: Input): Scenario {
  return askDocuments([input], (documents) => documents.cleanScenario());
}

/** The text with every credential replaced, fit for sharing. */
export function withoutSecrets(input: Input): string {
  return withDocuments([input], (documents) => documents.withoutSecrets());
}

/** Each document's values and where they stand in the text, credentials included. For texts of up to 1 MiB. */
export function outline(input: Input): Outline[] {
  return askDocuments([input], (documents) => documents.outline());
}

/** The text that a diagnostic came from, with one of its fixes made. */
export function applyFix(text: string, fix: Fix): string {
  const skipped = text.startsWith("\ufeff") ? 1 : 0;
  return text.slice(0, fix.span.start + skipped) + fix.replacement + text.slice(fix.span.end + skipped);
}

/** Whether Lakekeeper takes two names for the same. */
export function sameName(first: string, second: string): boolean {
  return withCore((core) => core.sameName(String(first), String(second)));
}
