// The state as a link and the browser's history hold it: made anew from parsed fields, never from pasted text.
import { json, parsedJson } from "../ui/format.js";
import * as harmless from "./harmless.js";
import { type Layout, ON_SNAPSHOT, type Scenario, type State } from "./state.js";

export interface Part {
  text: string;
  leftOut: string[];
}

export const LEFT_OUT = {
  credential: "the credential",
  text: "all of the profile's text but its known settings",
  unreadable: "the last changes to the profile, which could not be read",
  names: "lines of “Your tables” that are no plain names, or are too many",
  steps: "the steps' notes and properties",
  connection: "the connection's keys and unknown options",
};

const MAX_NAMES_LENGTH = 400_000;

export const lines = (names: string): string[] => [
  ...new Set(
    names
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  ),
];

export function sharedNames(names: string): Part {
  if (names.length > MAX_NAMES_LENGTH) return { text: "", leftOut: ["names"] };
  const all = lines(names);
  const kept = all.filter(harmless.isTableName);
  return { text: kept.join("\n"), leftOut: kept.length < all.length ? ["names"] : [] };
}

function sharedUri(uri: string): string {
  const table = uri.match(/[?&](ddbTableName=[\w.-]*)/)?.[1];
  const address = harmless.address(uri);
  const isAddress = /^(\w[\w+.-]*:\/\/|[a-z]:)?[^=:;"'{}]*(:\d+)?[^=:;"'{}]*$/i.test(address);
  return isAddress ? address + (table ? `?${table}` : "") : "";
}

export function sharedState(state: State, profile: Part, names: Part): State {
  const {
    view,
    warehouse,
    position,
    selected,
    followsLayout,
    scenario: { name, ...scenario },
  } = state;
  const [steps, given] = [harmless.scenario(scenario) as Scenario, parsedJson(state.options)];
  const [uri, options] = [sharedUri(state.uri), json(harmless.connection(given) ?? {})];
  const leftOut = [
    ...(state.leftOut ?? []),
    ...profile.leftOut,
    ...names.leftOut,
    ...(json(steps) === json(scenario) ? [] : ["steps"]),
    ...(uri === state.uri && options === json(given) ? [] : ["connection"]),
  ];
  return {
    ...{ view, warehouse, position, selected, followsLayout, uri, options },
    profile: profile.text,
    names: names.text,
    other: harmless.layout(state.other) as Layout,
    scenario: name?.startsWith(ON_SNAPSHOT) ? { name, ...steps } : steps,
    leftOut: [...new Set(leftOut)],
  };
}

/** Links of the first release carried the text with its credentials struck out, and did not say so. */
export function opened(state: State): State {
  const isStruck = !state.leftOut && JSON.stringify(state).includes("REDACTED");
  return isStruck ? { ...state, leftOut: ["credential"] } : state;
}
