import { compare, type Diagnostic, type Step, Warehouse } from "lakepath/slim";
import { type Layout, lines } from "../state/state.js";
import { type CatalogRow, type Trees, treesOf } from "./trees.js";

const COMPARED_NAMES = 20;
/** So many are placed at once, while all are placed in another worker. */
const FIRST_NAMES = 500;

let shown: Warehouse | undefined;
let typed = { text: "", names: [] as string[], around: undefined as string | undefined, at: 0 };

function namesOf(text: string): string[] {
  if (typed.text !== text) typed = { text, names: lines(text), around: undefined, at: 0 };
  return typed.names;
}

/** An invented id that depends on the name alone, so that a row keeps it whichever other names there are. */
function idOf(name: string): string {
  const hash = (seed: number): string => {
    let state = seed;
    for (let at = 0; at < name.length; at++)
      state = Math.imul(state ^ name.charCodeAt(at) ^ (state >>> 15), 0x2c1b3c6d);
    return (state >>> 0).toString(16).padStart(8, "0");
  };
  return `${hash(1)}${hash(0x9e3779b9)}${hash(0x5bd1e995)}`.replace(
    /(..)(....)(...)(...)/,
    "019b4c$1-$2-7$3-8$4-",
  );
}

/** Creates each table, after those of its namespaces that no earlier line has. */
export function stepsFor(names: string[], withIds = true): Step[] {
  const seen = new Set<string>();
  const id = (name: string) => (withIds ? { uuid: idOf(name) } : {});
  return names.flatMap((dotted) => {
    const namespace = dotted.split(".");
    const name = namespace.length > 1 ? namespace.pop() : undefined;
    const paths = namespace
      .map((_, depth) => namespace.slice(0, depth + 1))
      .filter((path) => !seen.has(path.join(".")));
    const steps = paths.map(
      (path): Step => ({ op: "create-namespace", namespace: path, ...id(`${path.join(".")}.`) }),
    );
    for (const path of paths) seen.add(path.join("."));
    return name ? [...steps, { op: "create-table", namespace, name, ...id(dotted) }] : steps;
  });
}

/** Where a row lives, with the reason for each segment. */
export function describe(warehouse: Warehouse | undefined, { namespace, name, isDropped }: CatalogRow) {
  return namespace.length === 0 || isDropped ? undefined : warehouse?.preview(namespace, name);
}

export interface Placed extends Trees {
  diagnostics: Diagnostic[];
  /** How many names are left out. */
  unplaced: number;
}

/** A profile's text, and the version of Lakekeeper that is asked. */
export interface Asked {
  text: string;
  release: string | undefined;
}

function place(profile: Asked, names: string[], total: number): Placed {
  const warehouse = new Warehouse(profile.text, { lakekeeperVersion: profile.release });
  shown?.close();
  shown = warehouse;
  const { diagnostics } = shown.applyAll(stepsFor(names));
  // A namespace's mistake is met again by each of its tables.
  const distinct = new Map(diagnostics.map((diagnostic) => [diagnostic.message, diagnostic]));
  return {
    ...treesOf(shown.contents()),
    diagnostics: [...distinct.values()],
    unplaced: total - names.length,
  };
}

export const layoutMethods = {
  placeAll: (profile: Asked, text: string) => place(profile, namesOf(text), namesOf(text).length),

  /** Places the names near the row with the id `around`. */
  placeFirst(profile: Asked, text: string, around: string | undefined): Placed {
    const names = namesOf(text);
    if (names.length > FIRST_NAMES && around !== typed.around) {
      const isRow = (name: string): boolean =>
        idOf(name) === around || idOf(name.replace(/[^.]*$/, "")) === around;
      typed = { ...typed, around, at: around ? names.findIndex(isRow) : 0 };
    }
    const start = Math.max(0, Math.min(typed.at - FIRST_NAMES / 2, names.length - FIRST_NAMES));
    return place(profile, names.slice(start, start + FIRST_NAMES), names.length);
  },

  describeName: (row: CatalogRow) => describe(shown, row),

  compare(profile: Asked, other: Layout, text: string) {
    const names = namesOf(text);
    const { layouts } = compare(profile.text, other, {
      lakekeeperVersion: profile.release,
      names: names.slice(0, COMPARED_NAMES),
    });
    return { sides: layouts, compared: Math.min(names.length, COMPARED_NAMES), total: names.length };
  },
};
