import { withCore } from "../base/wasm.js";

/** Profiles in any form that `check` reads, a scenario, a layout, table names a line each, or what `route` takes. */
export type LinkPart = "profile" | "scenario" | "layout" | "names" | "uri" | "options";

export interface LinkText {
  text: string;
  /** The values of a credential were left out. */
  "had-credential": boolean;
  /** A snapshot's namespaces and tables were left out. */
  "had-snapshot": boolean;
}

/** What a link may hold of a text: its known settings, and only the type of any other value. */
export function forLink(part: LinkPart, text: string): LinkText {
  return JSON.parse(withCore((core) => core.forLink(String(part), String(text))));
}
