import type { Scenario as AnyScenario, Step } from "lakepath";

export const VIEWS = ["layout", "simulate", "audit", "lance"] as const;

export type View = (typeof VIEWS)[number];
export type Json = Record<string, unknown>;
export type Scenario = AnyScenario & { steps: Step[] };

/** All that a link carries. Files, snapshots and keys stay in their views. */
export interface State {
  view: View;
  /** In any form that `check` reads. */
  profile: string;
  /** A dotted table name a line. */
  names: string;
  /** The layout to compare the profile's with. */
  other: Layout;
  scenario: Scenario;
  uri: string;
  /** JSON. */
  options: string;
}

/** As the form holds it, which is not always valid. */
export interface Layout {
  type: string;
  namespace?: string;
  tabular?: string;
}

export interface ViewProps {
  state: State;
  update(changes: Partial<State>): void;
}

const isText = (value: unknown): boolean => typeof value === "string";

export function isState(value: unknown): value is State {
  const { view, profile, names, other, scenario, uri, options } = Object(value);
  return (
    VIEWS.includes(view) &&
    [profile, names, uri, options, other?.type].every(isText) &&
    Object.values(other).every(isText) &&
    Array.isArray(scenario?.steps) &&
    scenario.steps.every((step: unknown) => isText(Object(step).op))
  );
}
