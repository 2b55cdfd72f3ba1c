import { optionsObject } from "../base/options.js";
import { withCore } from "../base/wasm.js";
import { toJson } from "./link.js";
import type { ConnectionOptions, Properties } from "./options.js";

/** A fork in LanceDB's routing. */
export type Decision =
  | "remote"
  | "local-options"
  | "credentials"
  | "database-name"
  | "host-override"
  | "host-name"
  | "manifest"
  | "new-table"
  | "url"
  | "commit-options"
  | "scheme"
  | "storage-options";

export interface Reason {
  decision: Decision;
  question: string;
  answer: boolean;
  /** What follows from the answer. */
  effect: string;
}

export interface RoutePlan {
  route: "remote" | "listing" | "namespace";
  /** What the namespace client gets: `dir` on the local routes, `rest` on the remote one. */
  properties: Properties;
  "new-table": {
    "data-storage-version": string | null;
    "enable-v2-manifest-paths": boolean | null;
    "enable-stable-row-ids": boolean | null;
  };
  /** The root as a URL, unless it is remote or a relative path. */
  location: string | null;
  /** On the listing route, what stands before and after `NAME.lance` in a root table's URI. */
  "table-uri": [string, string] | null;
  /** Why lakepath can read this database but not write to it. */
  "read-only": string | null;
  reasons: Reason[];
}

export interface RouteRefusal {
  error: "InvalidInput" | "NotSupported";
  message: string;
  /** The last one is where LanceDB refuses. */
  reasons: Reason[];
}

export interface RouteOptions extends ConnectionOptions {
  /** Whose paths are meant. The default is `posix`. */
  platform?: "posix" | "windows";
  /** Replaces every credential in the answer by `***`. Set it before showing or logging one. */
  maskSecrets?: boolean;
}

/**
 * What LanceDB does with a connection string, without opening anything. Option names may also be
 * kebab-case or snake_case. LanceDB's refusal is a value; only unusable options throw.
 */
export function route(
  uri: string,
  options: RouteOptions | Record<string, unknown> = {},
): RoutePlan | RouteRefusal {
  const { maskSecrets, storage: _storage, fetch: _fetch, ...rest } = optionsObject(options);
  return withCore((core) => core.route(String(uri), toJson(rest), maskSecrets === true));
}
