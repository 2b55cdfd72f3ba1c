import { invalidInput } from "../base/error.js";

/** A time or an age, as the core takes them. A number could be meant as either. */
export function cutoff(
  name: string,
  given: unknown,
): { olderThanTime: number | null; olderThanAge: string | null } {
  if (given instanceof Date) return { olderThanTime: given.getTime(), olderThanAge: null };
  if (typeof given === "string" || given === undefined || given === null)
    return { olderThanTime: null, olderThanAge: given ?? null };
  throw invalidInput(`${name} must be a Date, or an age such as "7d"`);
}
