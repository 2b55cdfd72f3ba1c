import type { Scenario as AnyScenario, Step } from "lakepath";

export const VIEWS = ["layout", "simulate", "audit", "lance"] as const;

export type View = (typeof VIEWS)[number];
export type Json = Record<string, unknown>;
export type Scenario = AnyScenario & { steps: Step[] };

export interface Rehearsal {
  /** One without a profile runs on the snapshot that its `name` describes. */
  scenario: Scenario;
  /** Until a step is taken, the Layout view's profile and tables stand in for the scenario. */
  followsLayout?: boolean;
  /** The lines of “Your tables” that the first steps were made of. */
  madeOf?: string;
}

/** What `worker/link.ts` makes a link of. Files, snapshots and keys stay in their views. */
export interface State extends Rehearsal {
  view: View;
  /** In any form that `check` reads. */
  profile: string;
  /** Which of its profiles is chosen. */
  warehouse?: number;
  /** The version of Lakekeeper that answers, whichever one the profile's text names. */
  release?: string;
  /** A dotted table name a line. */
  names: string;
  /** The layout to compare the profile's with. */
  other: Layout;
  /** The timeline's step, if that is not its last. */
  position?: number;
  /** The ids of the selected rows. */
  selected?: Partial<Record<View, string>>;
  /** For Undo. */
  earlier?: Rehearsal[];
  uri: string;
  /** JSON. */
  options: string;
  /** What the link that this came by does not carry. */
  leftOut?: string[];
}

/** What is typed or pasted, and so may hold a credential. */
export type Texts = Pick<State, "profile" | "names" | "uri" | "options">;

/** As the form holds it, which is not always valid. */
export interface Layout {
  type: string;
  namespace?: string;
  tabular?: string;
}

/** Each once, and none that is blank. */
export function lines(names: string): string[] {
  const trimmed = names.split("\n").map((line) => line.trim());
  return [...new Set(trimmed.filter(Boolean))];
}

const isText = (value: unknown): boolean => typeof value === "string";

export function isState(value: unknown): value is State {
  const { view, profile, names, other, scenario, uri, options, release = "", madeOf = "" } = Object(value);
  const { warehouse = 0, position = 0, selected = {}, leftOut = [], earlier } = Object(value);
  return (
    VIEWS.includes(view) &&
    [profile, names, uri, options, release, madeOf, other?.type].every(isText) &&
    Object.values(other).every(isText) &&
    [warehouse, position].every((number) => Number.isInteger(number) && number >= 0) &&
    Object.values(Object(selected)).every(isText) &&
    Array.isArray(leftOut) &&
    leftOut.every(isText) &&
    earlier === undefined &&
    Array.isArray(scenario?.steps) &&
    scenario.steps.every((step: unknown) => isText(Object(step).op))
  );
}

/** How a scenario's name starts if it tells which snapshot the steps need. */
export const ON_SNAPSHOT = "On the snapshot of ";
