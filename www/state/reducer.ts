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
function withScenario(state: State, next: Scenario): State {
  const { scenario, followsLayout, earlier = [] } = state;
  return {
    ...state,
    scenario: next,
    position: undefined,
    followsLayout: false,
    earlier: [...earlier.slice(-UNDO_DEPTH), { scenario, followsLayout }],
  };
}

function undone(state: State, shown: Scenario): State {
  const { earlier = [] } = state;
  const before = earlier.at(-1) ?? { scenario: { ...shown, steps: shown.steps.slice(0, -1) } };
  return { ...state, followsLayout: false, ...before, position: undefined, earlier: earlier.slice(0, -1) };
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
    case "editNames":
      return { ...state, names: action.text };
    case "compareWith":
      return { ...state, other: action.layout };
    case "showWitness":
      return { ...withScenario(state, { steps: [], ...action.witness }), view: "simulate" };
    case "startScenario":
    case "changeScenario":
      return withScenario(state, action.scenario);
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
