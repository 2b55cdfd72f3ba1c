// A row's values as JSON, and as the cells of a table.
import { jsonLine } from "../../terminal.js";

const CELL_CHARACTERS = 60;
const CELL_NUMBERS = 3;

/** The fewest digits that read back as the same 32-bit float. */
function shortFloat(value: number): number {
  // Six digits always survive, and `Number` drops the zeros that pad a shorter value.
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** Integers keep all their digits. Bytes are base64, and a float that JSON lacks is its name. */
export function rowJson(value: unknown): string {
  const list = (items: Iterable<unknown>): string => `[${Array.from(items, rowJson).join(",")}]`;
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : `"${value}"`;
  if (typeof value !== "object" || value === null || value instanceof Date) return jsonLine(value);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString("base64")}"`;
  if (value instanceof Float32Array) return list(Array.from(value, shortFloat));
  if (value instanceof Map) return list(Array.from(value, ([key, item]) => ({ key, value: item })));
  if (Array.isArray(value)) return list(value);
  const entries = Object.entries(value).map(([name, item]) => `${jsonLine(name)}:${rowJson(item)}`);
  return `{${entries.join(",")}}`;
}

function wholeText(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number")
    return String(Number.isInteger(value) || Math.fround(value) !== value ? value : shortFloat(value));
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array)
    return `0x${Buffer.from(value.subarray(0, CELL_CHARACTERS)).toString("hex")}`;
  if (value instanceof Float32Array && value.length > CELL_NUMBERS)
    return `${rowJson(value.subarray(0, CELL_NUMBERS)).slice(0, -1)},… ${value.length} in all]`;
  return rowJson(value);
}

/** The terminal has yet to make it plain. */
export function cellText(value: unknown): string {
  const characters = [...wholeText(value).slice(0, 4 * CELL_CHARACTERS)];
  return characters.length > CELL_CHARACTERS
    ? `${characters.slice(0, CELL_CHARACTERS - 1).join("")}…`
    : characters.join("");
}
