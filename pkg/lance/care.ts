import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import { cutoff } from "./cutoff.js";
import type { CareCall } from "./generated.js";

export interface CareOptions {
  /** The run stops before a table that would take it past this many storage calls. It always does one table. */
  maxCalls?: number;
  /** From the last run's report. Without one, the run starts at the first table. */
  cursor?: string | null;
}

export interface CleanupTablesOptions extends CareOptions {
  /** As for `cleanupOldVersions`. The default is a week. */
  olderThan?: Date | string;
  /** Deletes nothing, and tells what would go. */
  dryRun?: boolean;
}

export interface OptimizeTablesOptions extends CareOptions {
  /** As for `optimize`. The default is a week. */
  cleanupOlderThan?: Date | string;
}

/** Other methods take a missing path for the root, which here would turn a slip into work on every table. */
function scope(namespacePath: unknown, { maxCalls, cursor }: CareOptions) {
  if (!Array.isArray(namespacePath))
    throw invalidInput('give the namespace first, such as ["prod"], or [] for the whole database');
  return { namespacePath, maxCalls: maxCalls ?? null, cursor: cursor ?? null };
}

function checkNotDate(options: unknown, name: string): void {
  if (options instanceof Date) throw invalidInput(`write the time as { ${name}: date }`);
}

export function cleanupCall(namespacePath: unknown, options: CleanupTablesOptions | undefined): CareCall {
  checkNotDate(options, "olderThan");
  const given = knownOptions(options, ["olderThan", "dryRun", "maxCalls", "cursor"]);
  if (typeof (given.dryRun ?? false) !== "boolean") throw invalidInput("dryRun must be true or false");
  const work = given.dryRun ? "dryRun" : "cleanup";
  return { work, ...scope(namespacePath, given), ...cutoff("olderThan", given.olderThan) };
}

export function optimizeCall(namespacePath: unknown, options: OptimizeTablesOptions | undefined): CareCall {
  checkNotDate(options, "cleanupOlderThan");
  const given = knownOptions(options, ["cleanupOlderThan", "maxCalls", "cursor"]);
  return {
    work: "optimize",
    ...scope(namespacePath, given),
    ...cutoff("cleanupOlderThan", given.cleanupOlderThan),
  };
}
