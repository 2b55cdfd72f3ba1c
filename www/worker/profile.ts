// The Layout view's text: what it holds, and how the form changes it.
import { check, type Diagnostic, LakepathError, type ProfileReport } from "lakepath/slim";
import type { Json, Scenario } from "../state/state.js";
import { isObject, nodeAt, type Path, pathTo, plainValue, read, withObject } from "./in-place.js";

export interface Found extends ProfileReport {
  /** The profile, or the bare layout, as it is written. */
  written: Json | undefined;
  /** The request or warehouse that it is a part of. */
  holder: Json | undefined;
  path: Path | undefined;
  /** An empty warehouse with this profile, if it is accepted. */
  start: Scenario | undefined;
}

/** The settings around a profile bear on the answers too: R2 takes STS without a role, for one. */
function startOf(profile: ProfileReport["storage-profile"], holder: Json, release?: string): Scenario {
  const setting = (key: string): unknown => holder[key] ?? holder[key.replace("-", "_")];
  const credentialType = Object(setting("storage-credential"))["credential-type"];
  const deletion = setting("delete-profile");
  const version = release ?? holder["lakekeeper-version"];
  const reserved = holder["reserved-namespaces"];
  return {
    "storage-profile": profile,
    ...(typeof credentialType === "string" && {
      "storage-credential": { "credential-type": credentialType },
    }),
    ...((Object(deletion).type ?? deletion) === "soft" && { "delete-profile": { type: "soft" } }),
    ...(holder["storage-validation"] === "skipped" && { "storage-validation": "skipped" }),
    ...(version != null && { "lakekeeper-version": String(version) }),
    ...(Array.isArray(reserved) && { "reserved-namespaces": reserved.map(String) }),
    steps: [],
  };
}

/** Text that cannot be read is an answer too, since its error is to be underlined. */
export function checkText(
  text: string,
  release?: string,
): { text: string; reports: Found[]; diagnostics: Diagnostic[] } {
  try {
    const [{ profiles, diagnostics }, root] = [check(text, { lakekeeperVersion: release }), read(text)];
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
        start: report["storage-profile"] && startOf(report["storage-profile"], holder, release),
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

export const profileMethods = {
  check: checkText,

  /** Nothing if the profile cannot be changed where it stands. */
  editProfile(text: string, path: Path | undefined, wanted: Json): string | undefined {
    const mark = text.startsWith("\ufeff") ? "\ufeff" : "";
    const edited = path && withObject(text.slice(mark.length), path, wanted);
    return edited && mark + edited;
  },
};
