// Asks the page's questions of a link too, and says where the answers part.
import type { Diagnostic, StepResult } from "lakepath";
import { LakepathError, route, simulate } from "lakepath/slim";
import { lines, type Scenario, type State } from "../state/state.js";
import { count, parsedJson } from "../ui/format.js";
import { checkText } from "./profile.js";

/** An answer, by what it is an answer about. */
type Answers = Map<string, string>;

function outcome({ error, status, ...where }: StepResult & { "base-location"?: string }): string {
  const location = where.location ?? where["base-location"];
  return error ? `refused with ${error} (${status})` : `accepted${location ? ` at ${location}` : ""}`;
}

/** Notes on the text's syntax do not count, since a link writes it anew. */
function findings(diagnostics: Diagnostic[]): string {
  const codes = diagnostics.map(({ code }) => code).filter((code) => code !== "forgiven-input");
  return [...new Set(codes)].sort().join(", ") || "none";
}

function profileAnswers(text: string, release: string | undefined): Answers {
  const { reports, diagnostics } = checkText(text, release);
  const answers: Answers = new Map([["The profile", "cannot be read"]]);
  for (const [index, { result, "storage-profile": profile }] of reports.entries()) {
    const subject = index === 0 ? "The profile" : `Profile ${index + 1}`;
    answers.set(subject, outcome(result));
    answers.set(`${subject}'s layout`, JSON.stringify(profile?.["storage-layout"] ?? "default"));
  }
  return answers.set("The findings", findings(diagnostics));
}

/** On a snapshot, which no link holds, the steps themselves are compared. */
function stepAnswers(scenario: Scenario): Answers {
  const answers: Answers = new Map([["The timeline", count(scenario.steps.length, "step")]]);
  if (!scenario["storage-profile"]) {
    answers.set("The steps' snapshot", scenario.name ?? "any");
    for (const [index, { note: _, ...step }] of scenario.steps.entries())
      answers.set(`Step ${index + 1}`, JSON.stringify(step));
    return answers;
  }
  try {
    for (const { result, steps, diagnostics } of simulate(scenario)) {
      answers.set("The timeline's warehouse", outcome(result));
      for (const [index, step] of steps.entries()) answers.set(`Step ${index + 1}`, outcome(step));
      answers.set("The steps' findings", findings(diagnostics));
    }
  } catch (thrown) {
    if (!(thrown instanceof LakepathError)) throw thrown;
    answers.set("The timeline", "cannot be read");
  }
  return answers;
}

function routeAnswers({ uri, options }: State): Answers {
  const answers: Answers = new Map([["The connection", "cannot be read"]]);
  const given = parsedJson(options);
  try {
    if (given === undefined) return answers;
    const routed = route(uri, { ...Object(given), maskSecrets: true });
    if ("error" in routed) answers.set("The connection", `refused with ${routed.error}`);
    else {
      const root = routed.properties.root ?? routed.properties.uri;
      answers.set("The connection", `the ${routed.route} route to ${root || "nothing"}`);
    }
    for (const { question, answer } of routed.reasons) answers.set(`“${question}”`, answer ? "yes" : "no");
  } catch (thrown) {
    if (!(thrown instanceof LakepathError)) throw thrown;
  }
  return answers;
}

/** Only the first, since the others tend to follow from it. */
function firstDifference(here: Answers, there: Answers): string[] {
  const subject = [...here.keys(), ...there.keys()].find((key) => here.get(key) !== there.get(key));
  if (!subject) return [];
  return [
    `${subject}: ${here.get(subject) ?? "nothing"} here, but ${there.get(subject) ?? "nothing"} in the link.`,
  ];
}

export function profileDifferences(here: string, there: string, release: string | undefined): string[] {
  return firstDifference(profileAnswers(here, release), profileAnswers(there, release));
}

export function differences(page: State, link: State): string[] {
  const found = profileDifferences(page.profile, link.profile, page.release);
  if (link.leftOut?.includes("unreadable"))
    found.push(
      "The profile's text cannot be read, so nothing in it can be told from a secret. The link has no profile.",
    );
  if (link.leftOut?.includes("snapshot"))
    found.push("The link has the snapshot's profile, but not its tables.");
  const kept = new Set(lines(link.names));
  const missing = lines(page.names).filter((name) => !kept.has(name));
  if (missing.length > 0)
    found.push(
      `The link lacks ${count(missing.length, "line")} of “Your tables”, starting with ${missing[0]?.slice(0, 80)}`,
    );
  if (JSON.stringify(page.other) !== JSON.stringify(link.other))
    found.push(`The link compares with another layout: ${Object.values(link.other).join(" ")}`);
  if (!page.followsLayout)
    found.push(...firstDifference(stepAnswers(page.scenario), stepAnswers(link.scenario)));
  return [...found, ...firstDifference(routeAnswers(page), routeAnswers(link))];
}
