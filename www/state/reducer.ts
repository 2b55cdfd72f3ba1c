// Every way in which the page's state changes.
import type { Layout, Scenario, State, View } from "./state.js";

export type Action =
  | { type: "showView"; view: View }
  | { type: "select"; view: View; id: string | undefined }
  | { type: "openExample"; example: Partial<State> }
  | { type: "dismissLeftOut" }
  | { type: "editProfile"; text: string }
  | { type: "replaceProfile"; text: string }
  | { type: "chooseWarehouse"; index: number }
  /** Simulate's switch is the Layout view's for as long as it follows that view. */
  | { type: "chooseRelease"; release: string | undefined }
  | { type: "editNames"; text: string }
  | { type: "compareWith"; layout: Layout }
  | { type: "showWitness"; witness: object }
  | { type: "startScenario"; scenario: Scenario }
  | { type: "changeScenario"; scenario: Scenario }
  /** The same steps, now that they have a snapshot to run on. */
  | { type: "attachSnapshot"; scenario: Scenario }
  /** With nothing earlier to return to, `shown` loses its last step. */
  | { type: "undo"; shown: Scenario }
  /** No position stands for the last step. */
  | { type: "scrub"; position: number | undefined }
  | { type: "editUri"; uri: string }
  | { type: "editOptions"; text: string };

export interface ViewProps {
  state: State;
  dispatch(action: Action): void;
}

const UNDO_DEPTH = 100;

/** Whether an action replaces the user's work, which the browser's Back button then brings again. */
export const replacesWork = ({ type }: Action): boolean =>
  ["openExample", "replaceProfile", "showWitness", "startScenario"].includes(type);

/** Shows the scenario's last step, and keeps the one before for Undo. */
function withScenario(state: State, next: Scenario, nextMadeOf?: string): State {
  const { scenario, followsLayout, madeOf, earlier = [] } = state;
  return {
    ...state,
    scenario: next,
    madeOf: nextMadeOf,
    position: undefined,
    followsLayout: false,
    earlier: [...earlier.slice(-UNDO_DEPTH), { scenario, followsLayout, madeOf }],
  };
}

const shownMadeOf = (state: State): string | undefined => (state.followsLayout ? state.names : state.madeOf);

function undone(state: State, shown: Scenario): State {
  const { earlier = [] } = state;
  const before = earlier.at(-1) ?? {
    scenario: { ...shown, steps: shown.steps.slice(0, -1) },
    madeOf: shownMadeOf(state),
  };
  return {
    ...state,
    followsLayout: false,
    madeOf: undefined,
    ...before,
    position: undefined,
    earlier: earlier.slice(0, -1),
  };
}

export function reduce(state: State, action: Action): State {
  switch (action.type) {
    case "showView":
      return { ...state, view: action.view };
    case "select": {
      const { [action.view]: _, ...others } = state.selected ?? {};
      return {
        ...state,
        selected: action.id === undefined ? others : { ...others, [action.view]: action.id },
      };
    }
    case "openExample": {
      const { example } = action;
      return { ...(example.scenario ? withScenario(state, example.scenario) : state), ...example };
    }
    case "dismissLeftOut":
      return { ...state, leftOut: [] };
    case "editProfile":
      return { ...state, profile: action.text };
    case "replaceProfile":
      return { ...state, profile: action.text, warehouse: 0 };
    case "chooseWarehouse":
      return { ...state, warehouse: action.index };
    case "chooseRelease": {
      if (state.view !== "simulate" || state.followsLayout) return { ...state, release: action.release };
      const scenario = { ...state.scenario, "lakekeeper-version": action.release };
      return { ...withScenario(state, scenario, state.madeOf), position: state.position };
    }
    case "editNames":
      return { ...state, names: action.text };
    case "compareWith":
      return { ...state, other: action.layout };
    case "showWitness":
      return { ...withScenario(state, { steps: [], ...action.witness }), view: "simulate" };
    case "startScenario":
      return withScenario(state, action.scenario);
    case "changeScenario":
      return withScenario(state, action.scenario, shownMadeOf(state));
    case "attachSnapshot":
      return { ...state, scenario: action.scenario, followsLayout: false };
    case "undo":
      return undone(state, action.shown);
    case "scrub":
      return { ...state, position: action.position };
    case "editUri":
      return { ...state, uri: action.uri };
    case "editOptions":
      return { ...state, options: action.text };
  }
}
