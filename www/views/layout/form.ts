// Carries the form's values into the editor's text.
import type { ProfileReport } from "lakepath";
import type { Json, Layout } from "../../state/state.js";
import { json } from "../../ui/format.js";
import { layoutOf } from "../../ui/layout-fields.js";

export interface FormValues {
  storage: string;
  layout: Layout;
}

export const STORAGE_TYPES = {
  s3: "S3",
  gcs: "Google Cloud Storage",
  adls: "Azure Data Lake",
  onelake: "OneLake",
  stackit: "STACKIT",
};

/** What a profile becomes when its storage type is changed. */
const SAMPLES: Record<string, Json> = {
  s3: { bucket: "lake", "key-prefix": "wh", region: "eu-central-1", "sts-enabled": false },
  gcs: { bucket: "lake", "key-prefix": "wh" },
  adls: { filesystem: "lake", "account-name": "account", "key-prefix": "wh" },
  onelake: {
    "workspace-id": "0388d6cb-27fd-4dc5-948b-32ab7aab9577",
    "lakehouse-id": "eb2b7644-2ae4-43ed-ad08-8cc295ffa7ac",
    "directory-rel-path": "wh",
  },
  stackit: { bucket: "lake", "key-prefix": "wh", region: "eu01", "sts-enabled": false },
};

/** The profile as it is written, if that is plain JSON in Lakekeeper's own spelling. */
function written(text: string, { span }: ProfileReport): Json | undefined {
  try {
    const value = JSON.parse(text.slice(span?.start, span?.end));
    const isPlain =
      Object.hasOwn(SAMPLES, value.type) && !Object.keys(value).some((key) => key.includes("_"));
    return isPlain ? value : undefined;
  } catch {
    return undefined;
  }
}

export function valuesOf(text: string, report: ProfileReport): FormValues | undefined {
  const profile = written(text, report) ?? report["storage-profile"];
  return profile && { storage: String(profile.type), layout: layoutOf(profile) };
}

/** Plain JSON is changed where it stands. Any other form is replaced by the profile as JSON. */
export function withValues(text: string, report: ProfileReport, { storage, layout }: FormValues): string {
  const inPlace = written(text, report);
  const old = inPlace ?? report["storage-profile"];
  const profile = {
    ...(old?.type === storage ? old : { type: storage, ...SAMPLES[storage] }),
    "storage-layout": layout,
  };
  if (!inPlace || !report.span) return json(profile);
  const before = text.slice(0, report.span.start);
  const indent = /^\s*/.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0] ?? "";
  const isOneLine = report.span.line === report.span["end-line"];
  return (
    before +
    (isOneLine ? JSON.stringify(profile) : json(profile).replaceAll("\n", `\n${indent}`)) +
    text.slice(report.span.end)
  );
}

export function asCurl(report: ProfileReport): string {
  const body = json({
    "warehouse-name": report.name ?? "lake",
    "storage-profile": report["storage-profile"],
  });
  return [
    'curl -X POST "$LAKEKEEPER_URL/management/v1/warehouse"',
    '-H "Authorization: Bearer $TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d '${body.replaceAll("'", "'\\''")}'`,
  ].join(" \\\n  ");
}
