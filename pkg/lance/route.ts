import { optionsObject } from "../base/options.js";
import { withCore } from "../base/wasm.js";
import type { Reason, Routed } from "./generated.js";
import { toJson } from "./link.js";
import type { ConnectionOptions } from "./options.js";

export type RoutePlan = Routed & { reasons: Reason[] };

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
