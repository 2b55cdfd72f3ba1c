// An inventory's `data` folder gathers the files of every delivery. Only a manifest tells which belong together.
import { invalidInput } from "../base/error.js";
import type { Source } from "./sources.js";

const ENDING = /\.(csv|csv\.gz|parquet)$/i;
/** Services name an inventory's files by a UUID or a hash. */
const DELIVERED_NAME = /([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32})[^/\\]*$/i;

const tableNames = (sources: Source[]): string[] =>
  sources.flatMap((source) => ("read" in source && ENDING.test(source.name) ? source.name : []));

/** The same for files of one format in one folder. */
const kindOf = (path: string): string => path.replace(/[^/\\]*$/, "") + path.match(ENDING)?.[0];

/** Refuses a file that lies among a manifest's own without being one of them. Gives a warning where nothing tells. */
export function checkOneDelivery(named: Source[], others: Source[]): string | undefined {
  const kinds = new Set(tableNames(named).map(kindOf));
  const unnamed = tableNames(others);
  const stranger = unnamed.find((name) => kinds.has(kindOf(name)));
  if (stranger !== undefined)
    throw invalidInput(
      `the manifest does not name ${stranger}, which may be of another delivery, so that objects would count twice: leave it out`,
    );
  if (named.length > 0 && unnamed.length > 0)
    return `${unnamed[0]} is no part of the inventory and was added to it, so an object that is in both counts twice.`;
  if (unnamed.filter((name) => DELIVERED_NAME.test(name)).length > 1)
    return "An inventory's files were added up without its manifest. If they are of several deliveries, objects count more than once.";
  return undefined;
}
