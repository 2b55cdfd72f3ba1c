import { invalidInput, LakepathError } from "../../../base/error.js";
import type { FilterParameters, FilterValue } from "../../../lance/index.js";
import { type Option, pairs, single, type Values } from "../../options.js";

/** Refuses a name that is given twice, of which only the last would count. */
function named(placeholder: string, help: string): Option<Record<string, string>> {
  const option = pairs(help);
  const read = (given: string[], name: string): Record<string, string> => {
    const values = option.read(given, name);
    if (Object.keys(values).length < given.length) throw invalidInput(`${name} has a name twice`);
    return values;
  };
  return { ...option, placeholder, read };
}

export const FILTER_OPTIONS = {
  where: single("FILTER", "Only the rows that pass this SQL filter"),
  param: named("NAME=TEXT", "The text that $NAME stands for in the filter"),
  "param-json": named("NAME=JSON", "The same for a number, a boolean, or a list for IN"),
};

/** `JSON.parse` would round a long integer, and the filter would then meet another row. */
function jsonValue(name: string, text: string): FilterValue | FilterValue[] {
  const isLong = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const tokens = /"(?:[^"\\]|\\.)*"|[-+.\w]+/g;
  try {
    // No object is a value, so one can stand for such an integer.
    if (text.replace(tokens, "").includes("{")) throw new SyntaxError();
    const marked = text.replace(tokens, (token) => (isLong(token) ? `{"long":"${token}"}` : token));
    return JSON.parse(marked, (_, value) => (value?.long ? BigInt(value.long) : value));
  } catch {
    throw invalidInput(
      `--param-json ${name} is not a JSON number, boolean, string or list; give text with --param`,
    );
  }
}

/** For a `catch`. The core advises leaving out the quotes, which is no help with --param: it always gives text. */
export function adviseOnParams({ param }: Values<typeof FILTER_OPTIONS>) {
  return (thrown: unknown): never => {
    const isMisfit = thrown instanceof LakepathError && thrown.message.includes("but this is a string");
    if (!isMisfit || Object.keys(param).length === 0) throw thrown;
    throw invalidInput(
      `${thrown.message}. --param always gives a string; give a number or a boolean with --param-json`,
    );
  };
}

/** The arguments of `where`, if there is a filter. */
export function filterOf(options: Values<typeof FILTER_OPTIONS>): [string, FilterParameters?] | undefined {
  const { where, param, "param-json": json } = options;
  const twice = Object.keys(json).find((name) => Object.hasOwn(param, name));
  if (twice !== undefined) throw invalidInput(`both --param and --param-json give ${twice}`);
  const values = Object.entries(json).map(([name, text]) => [name, jsonValue(name, text)]);
  const parameters = { ...param, ...Object.fromEntries(values) };
  const hasParameters = Object.keys(parameters).length > 0;
  if (where === undefined && hasParameters) throw invalidInput("parameters need a filter: give --where");
  return where === undefined ? undefined : [where, hasParameters ? parameters : undefined];
}
