import type { Step } from "lakepath";
import {
  type Diagnostic,
  readScenario,
  type SnapshotOptions,
  type StepResult,
  snapshot,
  Warehouse,
} from "lakepath/slim";
import type { Scenario } from "../state/state.js";
import { describe } from "./layout.js";
import { type CatalogRow, treesOf } from "./trees.js";

export interface Taken {
  title: string;
  outcome: StepResult;
  diagnostics: Diagnostic[];
}

/** A warehouse and the steps it has taken. One more step need not repeat the others. */
class Replay {
  warehouse: Warehouse;
  taken: Taken[] = [];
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
    }
    const added = steps.slice(this.#steps.length);
    const run = this.warehouse.applyAll(added);
    this.#steps = texts;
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

let snapshotBytes: Uint8Array | undefined;
/** `whole` has taken every step, and `scrubbed` those up to the timeline's position. */
let open: { input: string | Uint8Array; start: Warehouse; whole: Replay; scrubbed: Replay } | undefined;
let shown: Replay | undefined;

function startFrom(input: string | Uint8Array) {
  if (open?.input === input) return open;
  const start = new Warehouse(input);
  for (const old of [open?.start, open?.whole.warehouse, open?.scrubbed.warehouse]) old?.close();
  shown = undefined;
  open = { input, start, whole: new Replay(start), scrubbed: new Replay(start) };
  return open;
}

export const simulateMethods = {
  /** The warehouse after `position` steps. A scenario without a profile runs on the snapshot. */
  replay({ steps, ...settings }: Scenario, position: number) {
    const input = settings["storage-profile"] ? JSON.stringify(settings) : snapshotBytes;
    if (!input)
      throw new Error("These steps run on a snapshot, which no link carries. Open it with “Start from”.");
    const { whole, scrubbed } = startFrom(input);
    whole.goTo(steps);
    shown = position === steps.length ? whole : scrubbed.goTo(steps.slice(0, position));
    const contents = shown.warehouse.contents();
    const first = Math.max(0, position - NEARBY_STEPS);
    return {
      trees: treesOf(contents),
      profile: contents["storage-profile"],
      timeline: { first, steps: whole.taken.slice(first, position + NEARBY_STEPS) },
      last: shown.taken.at(-1),
      position,
    };
  },

  attempt: (step: Step) => shown?.warehouse.attempt(step),

  describeEntry: (row: CatalogRow) => describe(shown?.warehouse, row),

  /** Gives a scenario or profile as a scenario. A snapshot is kept here instead. */
  async openStart(file: Blob): Promise<Scenario | undefined> {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const isSnapshot = new TextDecoder().decode(bytes).replaceAll("\0", "").includes('"lakepath-snapshot"');
    if (!isSnapshot) return { steps: [], ...readScenario(bytes) };
    startFrom(bytes);
    snapshotBytes = bytes;
    return undefined;
  },

  async takeSnapshot(
    url: string,
    options: SnapshotOptions,
    onProgress: SnapshotOptions["onProgress"],
  ): Promise<Blob> {
    return new Blob([JSON.stringify(await snapshot(url, { ...options, onProgress }))]);
  },
};
