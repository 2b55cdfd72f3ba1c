// Finds out that a table was changed on the host and its listing was not.

import { compareKeys } from "../keys.js";
import type { HostedFiles } from "./files.js";
import type { Listing } from "./listing-file.js";

const LAST = 2n ** 64n - 1n;
const V2_DIGITS = 20;
const MAGIC = "LANC";
const HINT = "latest_version_hint.json";

const text = (bytes: Uint8Array | undefined): string => new TextDecoder().decode(bytes);

/** The listing's latest version in a `_versions/` folder, and the name that the next one would have. */
function latestIn({ sorted }: Listing, folder: string): { version: bigint; next: string } | undefined {
  let latest: { version: bigint; next: string } | undefined;
  for (const path of sorted.from((other) => compareKeys(other, folder) < 0)) {
    if (!path.startsWith(folder)) break;
    const digits = /^(\d+)\.manifest$/.exec(path.slice(folder.length))?.[1];
    if (digits === undefined) continue;
    const countsDown = digits.length === V2_DIGITS;
    const version = countsDown ? LAST - BigInt(digits) : BigInt(digits);
    const next = `${BigInt(digits) + (countsDown ? -1n : 1n)}.manifest`;
    if (!latest || version > latest.version) latest = { version, next };
  }
  return latest;
}

/** LanceDB's hint of its latest version still shows a change once a cleanup has removed the next one. */
export async function hasNewerVersion(host: HostedFiles, listing: Listing, folder: string): Promise<boolean> {
  const latest = latestIn(listing, folder);
  if (!latest) return false;
  const [next, hint] = await Promise.all([latest.next, HINT].map((name) => host.unchecked(folder + name)));
  const hinted = /^\s*\{\s*"version"\s*:\s*(\d+)/.exec(text(hint?.subarray(0, 64)))?.[1];
  return text(next?.subarray(-MAGIC.length)) === MAGIC || BigInt(hinted ?? 0) > latest.version;
}
