// The options that say what to search for orphans, and what they name.
import { chosenWarehouses } from "../../../audit/orphans.js";
import type { Inputs, OrphansProgress, SearchSettings } from "../../../audit/search.js";
import { openFolder } from "../../../audit/sources.js";
import { invalidInput } from "../../../base/error.js";
import { isUri } from "../../../base/uri.js";
import type { Invocation } from "../../command.js";
import { givenEncoding } from "../../files.js";
import { flag, repeated, single } from "../../options.js";
import { counted } from "../../terminal.js";
import {
  auditSettings,
  baseOfListing,
  CATALOG_OPTIONS,
  nodeGunzip,
  openSources,
  readCatalog,
  SETTING_OPTIONS,
  storageAccess,
} from "./inputs.js";
import type { ProgressBar } from "./progress.js";
import { SERVER_OPTIONS, serverAccess } from "./snapshot.js";

export const SEARCH_OPTIONS = {
  ...CATALOG_OPTIONS,
  listing: repeated("FILE|URI", "The bucket's objects, or a folder that stands in for it"),
  "older-than": single("AGE", "Younger files are unknown, not orphans (3d)"),
  skip: repeated("NAME", "A table that yields no orphans, and borrows from no other"),
  ...SERVER_OPTIONS,
  warehouse: repeated("NAME", "A warehouse's name or id. Several are searched as one"),
  "all-warehouses": flag("Search every active warehouse of --project, or else of all projects"),
  ...SETTING_OPTIONS,
};

type SearchInvocation = Invocation<typeof SEARCH_OPTIONS>;

const STAGES: Record<OrphansProgress["stage"], (done: number) => string> = {
  listing: (done) => `listing: ${counted(done, "object")}`,
  catalog: (done) => `reading the catalog: ${counted(done, "request")}`,
  metadata: (done) => `reading metadata: ${counted(done, "file")}`,
  comparing: (done) => `comparing ${counted(done, "object")}`,
};

/** `name` is that of the command. */
export async function searchInputs(invocation: SearchInvocation, name = "orphans"): Promise<Inputs> {
  const path = invocation.options.catalog;
  const access = storageAccess(invocation);
  const [url, ...more] = invocation.operands;
  const isServer = path === undefined && url !== undefined;
  if (path === undefined && (url === undefined || more.length > 0))
    throw invalidInput(`usage: lakepath ${name} URL --warehouse NAME, or --catalog FILE --listing FILE|URI`);
  const paths = [...new Set([...invocation.options.listing, ...(isServer ? [] : invocation.operands)])];
  if (path === "-" && paths.includes("-")) throw invalidInput("only one input can be standard input");
  const { warehouse: names, "all-warehouses": allWarehouses } = invocation.options;
  const warehouses = chosenWarehouses(
    { warehouse: names.length > 0 ? names : undefined, allWarehouses },
    isServer,
  );
  return {
    catalog: isServer
      ? { url, options: { ...serverAccess(invocation), ...warehouses } }
      : await readCatalog(path ?? "", access),
    gunzip: nodeGunzip,
    encoding: givenEncoding(),
    listings(base, folders) {
      const isCopy = invocation.options.base !== undefined || isUri(base);
      if (paths.length > 0) return openSources(paths, access, isCopy);
      return Promise.all(folders.map((folder) => openFolder(folder, access)));
    },
  };
}

/** `--base`, or else the place of which the listing is a copy. */
export async function searchBase(
  { options, operands }: SearchInvocation,
  { catalog }: Inputs,
): Promise<string | undefined> {
  if (options.base !== undefined || "url" in catalog) return options.base;
  return baseOfListing(catalog, [...new Set([...options.listing, ...operands])]);
}

export function searchSettings(invocation: SearchInvocation, bar: ProgressBar): SearchSettings {
  return {
    ...auditSettings(invocation),
    ...storageAccess(invocation),
    olderThan: invocation.options["older-than"],
    skip: invocation.options.skip,
    onProgress: ({ stage, done, fraction }) => bar.update(fraction, () => STAGES[stage](done)),
  };
}
