import type { Step } from "lakepath";
import { check, compare, type Diagnostic, LakepathError, type ProfileReport, Warehouse } from "lakepath/slim";
import type { Layout } from "../state/state.js";
import { type CatalogRow, type Trees, treesOf } from "./trees.js";

const COMPARED_NAMES = 6;

let shown: Warehouse | undefined;

const lines = (names: string): string[] => [
  ...new Set(
    names
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  ),
];

/** Creates each table, after those of its namespaces that no earlier line has. */
function stepsFor(names: string[]): Step[] {
  const seen = new Set<string>();
  return names.flatMap((dotted) => {
    const namespace = dotted.split(".");
    const name = namespace.length > 1 ? namespace.pop() : undefined;
    const paths = namespace.map((_, depth) => namespace.slice(0, depth + 1));
    const steps: Step[] = paths
      .filter((path) => !seen.has(path.join(".")))
      .map((path) => ({ op: "create-namespace", namespace: path }));
    for (const path of paths) seen.add(path.join("."));
    return name ? [...steps, { op: "create-table", namespace, name }] : steps;
  });
}

/** Where a row lives, with the reason for each segment. */
export function describe(warehouse: Warehouse | undefined, { namespace, name, isDropped }: CatalogRow) {
  return namespace.length === 0 || isDropped ? undefined : warehouse?.preview(namespace, name);
}

export const layoutMethods = {
  /** Text that cannot be read is an answer too, since its error is to be underlined. */
  check(text: string): { text: string; reports: ProfileReport[]; diagnostics: Diagnostic[] } {
    try {
      const { profiles: reports, diagnostics } = check(text);
      return { text, reports, diagnostics };
    } catch (thrown) {
      if (!(thrown instanceof LakepathError)) throw thrown;
      const { code, message, diagnostic } = thrown;
      return {
        text,
        reports: [],
        diagnostics: [diagnostic ?? { code, message, severity: "error", help: null, span: null }],
      };
    }
  },

  placeNames(profile: string, names: string): Trees & { diagnostics: Diagnostic[] } {
    const warehouse = new Warehouse(profile);
    shown?.close();
    shown = warehouse;
    const { diagnostics } = shown.applyAll(stepsFor(lines(names)));
    // A namespace's mistake is met again by each of its tables.
    const distinct = new Map(diagnostics.map((diagnostic) => [diagnostic.message, diagnostic]));
    return { ...treesOf(shown.contents()), diagnostics: [...distinct.values()] };
  },

  describeName: (row: CatalogRow) => describe(shown, row),

  compare: (profile: string, other: Layout, names: string) =>
    compare(profile, other, { names: lines(names).slice(0, COMPARED_NAMES) }).layouts,
};
