// A query's vector, as people type or save one.
import { invalidInput } from "../../../base/error.js";
import { displayName, readText } from "../../files.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Each list of numbers in a JSON value, such as the reply of an embedding service, whose `shape` is no vector. */
function listsIn(value: unknown, depth = 0): number[][] {
  if (typeof value !== "object" || value === null || depth > 8) return [];
  if (Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "number")) {
    return [value];
  }
  return Object.entries(value).flatMap(([key, inner]) => (key === "shape" ? [] : listsIn(inner, depth + 1)));
}

function fromJson(text: string, name: string): number[] {
  let lists: number[][];
  try {
    lists = listsIn(JSON.parse(text));
  } catch (thrown) {
    throw invalidInput(`${name} is not JSON: ${(thrown as Error).message}`);
  }
  if (lists.length === 1) return lists[0] as number[];
  throw invalidInput(`${name} holds ${lists.length} lists of numbers, and a search takes one`);
}

/** Only one row or one column is taken: `0,5` on each line could be a table, or a column with decimal commas. */
function fromPlainText(text: string, name: string): number[] {
  const bracketed = /^(?:\[\s*\[([^[\]]*)\]\s*\]|\[([^[\]]*)\]|\(([^()]*)\))$/.exec(text)?.slice(1).join("");
  const lines = (bracketed?.replace(/\s+/g, " ") ?? text).split(/\r\n?|\n/).map((line, index) => {
    const filled = line.trim().replace(/[,;\s]+$/, "");
    const separator = [";", "\t", ","].find((each) => filled.includes(each)) ?? / +/;
    return { number: index + 1, cells: filled === "" ? [] : filled.split(separator) };
  });
  const filled = lines.filter(({ cells }) => cells.length > 0);
  const numbers = filled.flatMap(({ number, cells }) =>
    cells.map((cell) => {
      const bare = cell.trim().replace(/^"(.*)"$/, "$1");
      if (NUMBER.test(bare)) return Number(bare);
      const place = lines.length > 1 ? `${name}:${number}` : name;
      throw invalidInput(
        `${place}: ${JSON.stringify(bare.slice(0, 40))} is not a number; give only the vector's numbers, with a point for decimals`,
      );
    }),
  );
  if (filled.length > 1 && numbers.length > filled.length)
    throw invalidInput(`${name} has several rows and columns; give one vector, with a point for decimals`);
  if (numbers.length === 0) throw invalidInput(`${name} holds no numbers`);
  return numbers;
}

export async function readVector(operand: string | undefined, file: string | undefined): Promise<number[]> {
  if ((operand === undefined) === (file === undefined))
    throw invalidInput("give either VECTOR or --vector-file FILE");
  const text = (file === undefined ? (operand ?? "") : await readText(file)).trim();
  const name = file === undefined ? "VECTOR" : displayName(file);
  return /^(\[\s*)?\{/.test(text) || /\]\s*,\s*\[/.test(text)
    ? fromJson(text, name)
    : fromPlainText(text, name);
}
