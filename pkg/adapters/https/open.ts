import type { ObjectInfo, StorageAdapter } from "../../base/adapter.js";
import { invalidInput, LakepathError, storageFailure, unsupported } from "../../base/error.js";
import { clientSettings } from "../client-settings.js";
import { listSorted, withInfo } from "../listing.js";
import { checkedUrl, fromOptions, withoutSlash } from "../options.js";
import { HostedFiles } from "./files.js";
import { LISTING, type Listing, parseListing } from "./listing-file.js";
import { hasNewerVersion } from "./newer.js";
import type { HttpsOptions } from "./options.js";

const REMEDY =
  'run "lakepath lance write-listing" on the database, upload its files, and upload the listing last';

function infoOf({ files }: Listing, path: string): ObjectInfo | null {
  const file = files.get(path);
  return file ? { size: file.size, tag: `${file.size}-${file.checksum ?? ""}` } : null;
}

function refuseWrite(): never {
  throw unsupported("a static host is read-only: change the database where it is made, and upload it again");
}

export function openHttps(address: string, options: HttpsOptions): StorageAdapter {
  const given = clientSettings(options, fromOptions(options, /^https_/), "LAKEPATH_HTTPS_");
  // A page that the host does not allow sees only a network failure, and should not wait long to hear of it.
  const settings = { ...given, attempts: given.attempts ?? 4 };
  const url = checkedUrl("the database's address", address, settings.allowsHttp);
  url.hash = "";
  const host = new HostedFiles(`${withoutSlash(url)}/`, settings);
  const root = decodeURIComponent(new URL(host.url).pathname.slice(1));
  let last: { text: string; listing: Listing } | undefined;

  function pathOf(key: string): string {
    if (key.startsWith(root)) return key.slice(root.length);
    throw unsupported(`${key} is outside ${host.url}, and so is not in its listing`);
  }

  async function readListing(): Promise<Listing> {
    const bytes = await host.unchecked(LISTING).catch((thrown) => {
      const isPage = "location" in globalThis && thrown instanceof LakepathError && thrown.cause;
      throw isPage
        ? storageFailure(`${thrown.message}; the host's CORS rules may not allow this page`, thrown)
        : thrown;
    });
    const text = new TextDecoder().decode(bytes);
    const listing = text === last?.text ? last.listing : parseListing(text);
    if (!listing) {
      const problem = bytes ? "is not a listing" : "is missing or forbidden";
      throw invalidInput(
        `${host.url}${LISTING} ${problem}: ${REMEDY}. A catalog server is opened with connectNamespace("rest", { uri })`,
      );
    }
    last = { text, listing };
    return listing;
  }

  /** The host's listing as it is now. Where `path` is among a table's versions, it must have the latest. */
  async function current(path: string): Promise<Listing> {
    const folder = /^(.*\/)?_versions\//s.exec(path)?.[0];
    const listing = await readListing();
    if (folder === undefined || !(await hasNewerVersion(host, listing, folder))) return listing;
    // An upload may have ended since.
    const again = await readListing();
    if (again !== listing && !(await hasNewerVersion(host, again, folder))) return again;
    throw storageFailure(`${host.url}${folder} has a version that ${LISTING} lacks: ${REMEDY}`);
  }

  return {
    async get(key, range) {
      const path = pathOf(key);
      const known = last?.listing.files.get(path);
      const bytes = known && (await host.read(path, known, range));
      if (bytes) return bytes;
      const file = (await current(path)).files.get(path);
      if (!file) return null;
      const again = file === known ? undefined : await host.read(path, file, range);
      if (again) return again;
      throw storageFailure(
        `${host.url}${path} is missing, or is not the file that ${LISTING} describes: ${REMEDY}`,
      );
    },
    head: async (key) => infoOf(await current(pathOf(key)), pathOf(key)),
    async list(prefix, { after, ...options } = {}) {
      const listing = await current(pathOf(prefix));
      const page = listSorted(listing.sorted, pathOf(prefix), { ...options, after: after && pathOf(after) });
      const infos = page.keys.map((path) => infoOf(listing, path));
      const inFull = (paths: string[]): string[] => paths.map((path) => root + path);
      return withInfo({ keys: inFull(page.keys), prefixes: inFull(page.prefixes), more: page.more }, infos);
    },
    put: refuseWrite,
    delete: refuseWrite,
  };
}
