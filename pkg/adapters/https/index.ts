import type { StorageAdapter } from "../../base/adapter.js";
import { lazily } from "../lazy.js";
import type { HttpsOptions } from "./options.js";

/** A database's folder on a static host, read-only. The folder needs the file that `writeListing` makes. */
export function https(url: string, options: HttpsOptions = {}): StorageAdapter {
  return lazily(async () => (await import("./open.js")).openHttps(url, options));
}
