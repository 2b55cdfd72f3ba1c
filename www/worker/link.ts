// The state as a link holds it. The core says what may be kept of each part.
import type { Step } from "lakepath";
import { forLink, LakepathError, type LinkPart, withoutSecrets } from "lakepath/slim";
import type { LeftOut } from "../state/left-out.js";
import { lines, type State, type Texts } from "../state/state.js";
import { json, parsedJson } from "../ui/format.js";
import { differences, profileDifferences } from "./differences.js";

const MAX_NAMES_LENGTH = 400_000;

const keptOf = <T>(part: LinkPart, value: T): T => JSON.parse(forLink(part, JSON.stringify(value)).text);

function linkedProfile(given: string): { text: string; leftOut: LeftOut[] } {
  try {
    const { text, "had-credential": hadCredential, "had-snapshot": hadSnapshot } = forLink("profile", given);
    if (text.replace(/\s/g, "") === given.replace(/\s/g, "")) return { text, leftOut: [] };
    const leftOut: LeftOut[] = ["text"];
    if (hadCredential) leftOut.push("credential");
    if (hadSnapshot) leftOut.push("snapshot");
    return { text, leftOut };
  } catch (thrown) {
    if (!(thrown instanceof LakepathError)) throw thrown;
    return { text: "", leftOut: given.trim() ? ["unreadable"] : [] };
  }
}

/** Steps that were made of the Layout view's lines must not carry those that a link leaves out. */
function withoutOddLines(steps: Step[], madeOf = ""): Step[] {
  const partsOf = (names: string) => lines(names).flatMap((line) => line.split("."));
  const plain = new Set(partsOf(forLink("names", madeOf).text));
  const odd = new Set<unknown>(partsOf(madeOf).filter((part) => !plain.has(part)));
  const namesIn = ({ op: _, ...step }: Step): unknown[] => Object.values(step).flat();
  return steps.filter((step) => !namesIn(step).some((name) => odd.has(name)));
}

function linked(state: State): State {
  const { view, warehouse, release, selected, followsLayout } = state;
  const profile = linkedProfile(state.profile);
  const names = state.names.length > MAX_NAMES_LENGTH ? "" : forLink("names", state.names).text;
  const steps = withoutOddLines(state.scenario.steps, state.madeOf);
  const scenario = keptOf("scenario", { ...state.scenario, steps });
  const position =
    state.position && withoutOddLines(state.scenario.steps.slice(0, state.position), state.madeOf).length;
  const uri = forLink("uri", state.uri).text;
  const given = parsedJson(state.options);
  const options = json(given && typeof given === "object" ? keptOf("options", given) : {});

  const leftOut = new Set([...(state.leftOut ?? []), ...profile.leftOut]);
  if (lines(names).length < lines(state.names).length || steps.length < state.scenario.steps.length)
    leftOut.add("names");
  if (json(scenario) !== json({ ...state.scenario, steps })) leftOut.add("steps");
  if (uri !== state.uri || options !== json(given)) leftOut.add("connection");
  return {
    ...{ view, warehouse, release, position, selected, followsLayout, names, scenario, uri, options },
    profile: profile.text,
    other: keptOf("layout", state.other),
    leftOut: [...leftOut],
  };
}

function struck(text: string): string {
  const masked = withoutSecrets(text);
  return masked.includes("REDACTED") ? masked : text;
}

export const linkMethods = {
  linked,

  /** The link's state, and each way in which its answers are not the page's. */
  share(state: State) {
    // What an earlier link left out is no part of the page.
    const link = linked({ ...state, leftOut: [] });
    const leftOut = [...new Set([...(state.leftOut ?? []), ...(link.leftOut ?? [])])];
    return { link: { ...link, leftOut }, differences: differences(state, link) };
  },

  /** The texts without the credentials in them. */
  forReload({ profile, names, uri, options }: Texts, release: string | undefined): Texts {
    const masked = struck(profile);
    // A value that is struck out passes for a valid one, which the user's may not be.
    const isSame = masked === profile || profileDifferences(profile, masked, release).length === 0;
    return {
      profile: isSame ? masked : linkedProfile(profile).text || masked,
      names: struck(names),
      uri: struck(uri),
      options: struck(options),
    };
  },
};
