/** Puts a filter and its parameters into the form that crosses to the core. */

import { invalidInput } from "../base/error.js";
import type { Where } from "./generated.js";
import { PreciseDate } from "./values.js";

export type FilterValue = null | boolean | number | bigint | string | Date | Uint8Array;

/** A list for `?` or `$1`, or an object for `$name`. A value that is a list is for `IN`. */
export type FilterParameters =
  | readonly (FilterValue | readonly FilterValue[])[]
  | Readonly<Record<string, FilterValue | readonly FilterValue[]>>;

function encoded(value: unknown, name: string): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (Number.isSafeInteger(value)) return value;
  // The core's JSON reader may be off in a float's last bit, and `=` would then miss.
  if (Number.isFinite(value)) return { float: String(value) };
  if (typeof value === "bigint") return { bigint: String(value) };
  if (value instanceof PreciseDate)
    return { nanoseconds: String(BigInt(value.getTime()) * 1_000_000n + BigInt(value.nanoseconds)) };
  if (value instanceof Date && !Number.isNaN(value.getTime())) return { date: value.getTime() };
  if (value instanceof Uint8Array)
    return { bytes: btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join("")) };
  throw invalidInput(
    `the parameter $${name} ${value === undefined ? "is undefined" : "cannot be compared"}: give a string, ` +
      "a finite number, a bigint, a boolean, a valid Date, a Uint8Array, null, or a list of these",
  );
}

function parameter(value: unknown, name: string): unknown {
  return Array.isArray(value) ? Array.from(value, (item) => encoded(item, name)) : encoded(value, name);
}

export function whereOf(text: unknown, given: unknown): Where {
  if (typeof text !== "string") throw invalidInput('a filter is SQL text, such as "id = 1"');
  if (given === undefined || given === null) return { text, parameters: null };
  if (Array.isArray(given))
    return { text, parameters: Array.from(given, (value, index) => parameter(value, `${index + 1}`)) };
  if (Object.prototype.toString.call(given) !== "[object Object]")
    throw invalidInput("a filter's parameters are a list, for ? and $1, or an object, for $name");
  const named = Object.entries(given).map(([name, value]) => [name, parameter(value, name)]);
  return { text, parameters: Object.fromEntries(named) };
}
