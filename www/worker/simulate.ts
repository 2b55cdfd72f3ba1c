import type { Step } from "lakepath";
import {
  type Diagnostic,
  type MoveStrategy,
  planMove,
  readScenario,
  readText,
  type SnapshotOptions,
  type StepResult,
  simulate,
  snapshot,
  Warehouse,
} from "lakepath/slim";
import { lines, type Scenario } from "../state/state.js";
import { read } from "./in-place.js";
import { describe, stepsFor } from "./layout.js";
import { checkText } from "./profile.js";
import { isMadeOn, keepPlan, keepSnapshot, snapshotText } from "./snapshots.js";
import { type CatalogRow, treesOf } from "./trees.js";

export interface Taken {
  title: string;
  outcome: StepResult;
  diagnostics: Diagnostic[];
}

const isUnmet = ({ code }: Diagnostic): boolean => code === "failed-expectation";

/** A warehouse and the steps it has taken. One more step need not repeat the others. */
class Replay {
  warehouse: Warehouse;
  taken: Taken[] = [];
  /** How many steps did not get the answer that they expect. */
  unmet = 0;
  readonly #start: Warehouse;
  #steps: string[] = [];

  constructor(start: Warehouse) {
    this.#start = start;
    this.warehouse = new Warehouse(start);
  }

  goTo(steps: Step[]): Replay {
    const texts = steps.map((step) => JSON.stringify(step));
    if (this.#steps.some((text, index) => text !== texts[index])) {
      this.warehouse.close();
      [this.warehouse, this.taken, this.#steps] = [new Warehouse(this.#start), [], []];
      this.unmet = 0;
    }
    const added = steps.slice(this.#steps.length);
    const run = this.warehouse.applyAll(added);
    this.#steps = texts;
    this.unmet += run["failed-expectations"];
    for (const [index, outcome] of run.steps.entries()) {
      this.taken.push({ title: run.titles?.[index] ?? added[index]?.op ?? "", outcome, diagnostics: [] });
    }
    for (const diagnostic of run.diagnostics)
      this.taken[(diagnostic.step ?? 0) - 1]?.diagnostics.push(diagnostic);
    return this;
  }
}

/** How many steps on each side of the current one the timeline lists. */
const NEARBY_STEPS = 100;

/** `whole` has taken every step, and `scrubbed` those up to the timeline's position. */
let open: { input: string; start: Warehouse; whole: Replay; scrubbed: Replay } | undefined;
let shown: Replay | undefined;

function startFrom(input: string) {
  if (open?.input === input) return open;
  const start = new Warehouse(input);
  for (const old of [open?.start, open?.whole.warehouse, open?.scrubbed.warehouse]) old?.close();
  shown = undefined;
  open = { input, start, whole: new Replay(start), scrubbed: new Replay(start) };
  return open;
}

/** The keys of each scenario in a file. */
function keysOf(text: string): string[][] {
  const scenarios = read(text).children.flatMap((each) => (Array.isArray(each.value) ? each.children : each));
  return scenarios.map(({ children }) => children.map(({ key }) => key?.[0] ?? ""));
}

/** `readScenario` would invent a profile for steps that have none. */
const needsSnapshot = (keys: string[] = []): boolean =>
  keys.includes("steps") && !keys.some((key) => /^storage.?(profile|layout)$/i.test(key));

/** `check` finds profiles in any form and at any size, but refuses a file in which a scenario has none. */
function countScenarios(text: string, keys: string[][]): number {
  return Math.max(checkText(text).reports.length, keys.filter((each) => each.includes("steps")).length);
}

/** The scenario's own `expect` is about creating the warehouse. */
function unmetAtStart(settings: Omit<Scenario, "steps">): Diagnostic[] {
  return settings.expect ? (simulate(settings)[0]?.diagnostics.filter(isUnmet) ?? []) : [];
}

export interface Opened {
  scenario: Scenario;
  isSnapshot: boolean;
  /** What of the file is not shown. */
  remark?: string;
}

export const simulateMethods = {
  /** The warehouse after `position` steps. Nothing if the steps need a snapshot that is not here. */
  replay({ steps, ...settings }: Scenario, position: number) {
    const input = settings["storage-profile"] ? JSON.stringify(settings) : snapshotText(settings.name);
    if (!input) return undefined;
    const { whole, scrubbed } = startFrom(input);
    whole.goTo(steps);
    shown = position === steps.length ? whole : scrubbed.goTo(steps.slice(0, position));
    const contents = shown.warehouse.contents();
    const first = Math.max(0, position - NEARBY_STEPS);
    const atStart = unmetAtStart(settings);
    return {
      unmet: {
        total: atStart.length + whole.unmet,
        first: atStart[0] ?? whole.warehouse.diagnostics.find(isUnmet),
      },
      trees: treesOf(contents),
      profile: contents["storage-profile"],
      timeline: { first, steps: whole.taken.slice(first, position + NEARBY_STEPS) },
      last: shown.taken.at(-1),
      position,
    };
  },

  attempt: (step: Step) => shown?.warehouse.attempt(step),

  describeEntry: (row: CatalogRow) => describe(shown?.warehouse, row),

  /** The chosen warehouse of the Layout view, with steps that create its tables. */
  fromLayout(text: string, warehouse: number, names: string, release: string | undefined): Scenario {
    const { reports } = checkText(text, release);
    const start = (reports[warehouse] ?? reports[0])?.start;
    if (!start)
      throw new Error(
        "Lakekeeper does not accept the Layout view's profile. Mend it there, or use “Start from”.",
      );
    return { ...start, steps: stepsFor(lines(names), false) };
  },

  /** Gives any file as a scenario. A snapshot is kept here, under the scenario's name. */
  async openStart(file: Blob): Promise<Opened> {
    const text = await readText(file);
    const isPlan = text.includes('"lakepath-plan"');
    if (text.includes('"lakepath-snapshot"') && !isPlan) {
      const name = keepSnapshot(text, startFrom(text).start.contents());
      return { scenario: { name, steps: [] }, isSnapshot: true };
    }
    const { name, steps = [], ...settings } = readScenario(text);
    if (isPlan) return { scenario: { name: keepPlan(JSON.parse(text)), steps }, isSnapshot: false };
    const keys = keysOf(text);
    const total = countScenarios(text, keys);
    return {
      scenario: needsSnapshot(keys[0]) ? { name, steps } : { name, ...settings, steps },
      isSnapshot: false,
      remark:
        total > 1
          ? `The file holds ${total} scenarios, and only the first is shown. \`lakepath simulate\` runs them all.`
          : undefined,
    };
  },

  isMadeOn,

  planMove(
    name: string | undefined,
    from: string[],
    to: string[],
    options: { strategy?: MoveStrategy; force: boolean },
  ) {
    return planMove(snapshotText(name) ?? "", from, to, options);
  },

  async takeSnapshot(
    url: string,
    options: SnapshotOptions,
    onProgress: SnapshotOptions["onProgress"],
  ): Promise<Blob> {
    return new Blob([JSON.stringify(await snapshot(url, { ...options, onProgress }))]);
  },
};
