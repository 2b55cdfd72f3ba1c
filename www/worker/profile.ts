// The Layout view's text: what it holds, how the form changes it, and what a link takes from it.
import { check, type Diagnostic, LakepathError, type ProfileReport, withoutSecrets } from "lakepath/slim";
import * as harmless from "../state/harmless.js";
import type { Part } from "../state/shared.js";
import type { Json } from "../state/state.js";
import { json } from "../ui/format.js";
import { isObject, nodeAt, type Path, pathTo, plainValue, read, withObject } from "./in-place.js";

export interface Found extends ProfileReport {
  /** The profile, or the bare layout, as it is written. */
  written: Json | undefined;
  /** The request or warehouse that it is a part of. */
  holder: Json | undefined;
  path: Path | undefined;
}

/** Text that cannot be read is an answer too, since its error is to be underlined. */
export function checkText(text: string): { text: string; reports: Found[]; diagnostics: Diagnostic[] } {
  try {
    const [{ profiles, diagnostics }, root] = [check(text), read(text)];
    const objectAt = (path: Path | undefined): Json | undefined => {
      const node = path && nodeAt(root, path);
      return node && isObject(node.value) ? (plainValue(node) as Json) : undefined;
    };
    const reports = profiles.map((report) => {
      const path = pathTo(root, report.span.start, report.span.end);
      // A snapshot's tables need not cross to the page.
      const { namespaces: _, tabulars: __, ...holder } = objectAt(path?.slice(0, -1)) ?? {};
      return {
        ...report,
        path,
        written: objectAt(path) ?? report["storage-profile"],
        holder: Object.keys(holder).length > 0 ? holder : undefined,
      };
    });
    return { text, reports, diagnostics };
  } catch (thrown) {
    if (!(thrown instanceof LakepathError)) throw thrown;
    const { code, message, diagnostic } = thrown;
    return {
      text,
      reports: [],
      diagnostics: [diagnostic ?? { code, message, severity: "error", help: null, span: null }],
    };
  }
}

function sharedWarehouse({ name, written, holder }: Found, isAlone: boolean): unknown {
  const kept = Object(harmless.warehouse(holder));
  if (Object.keys(kept).some((key) => /^storage.?profile$/i.test(key))) return kept;
  return isAlone ? harmless.profile(written) : { name, "storage-profile": harmless.profile(written) };
}

export const profileMethods = {
  check: checkText,

  /** Nothing if the profile cannot be changed where it stands. */
  editProfile(text: string, path: Path | undefined, wanted: Json): string | undefined {
    const mark = text.startsWith("\ufeff") ? "\ufeff" : "";
    const edited = path && withObject(text.slice(mark.length), path, wanted);
    return edited && mark + edited;
  },

  sharedProfile(text: string): Part {
    const { reports } = checkText(text);
    const warehouses = reports.map((report) => sharedWarehouse(report, reports.length === 1) ?? {});
    const kept =
      reports.length === 0 ? "" : withoutSecrets(json(reports.length > 1 ? { warehouses } : warehouses[0]));
    const hasCredential = /credential|REDACTED/.test(text) || withoutSecrets(text) !== text;
    const isWhole = kept.replace(/\s/g, "") === text.replace(/\s/g, "");
    return { text: kept, leftOut: isWhole ? [] : [...(hasCredential ? ["credential"] : []), "text"] };
  },
};
