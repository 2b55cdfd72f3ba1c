// The form's values, and the profile that they make.
import type { Json, Layout } from "../../state/state.js";
import { layoutOf } from "../../ui/layout-fields.js";

export interface FormValues {
  /** Empty for a bare layout. */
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

/** What a storage type needs that the user has not said yet. */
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

/** The same setting in each storage type that has it. */
const CARRIED = [
  ["bucket", "filesystem"],
  ["key-prefix", "directory-rel-path"],
];

const isBare = ({ type }: Json): boolean => /^(default|tabular.only|full.hierarchy)$/i.test(String(type));

export function valuesOf(written: Json): FormValues {
  return isBare(written)
    ? { storage: "", layout: layoutOf({ "storage-layout": written }) }
    : { storage: String(written.type ?? ""), layout: layoutOf(written) };
}

/** `earlier` is the profile as it last was with that storage type. */
function withStorage(written: Json, storage: string, earlier: Json | undefined): Json {
  const profile: Json = { type: storage, ...SAMPLES[storage], ...earlier };
  for (const keys of CARRIED) {
    const key = keys.find((each) => each in (SAMPLES[storage] ?? {}));
    const had = keys.find((each) => each in written || each in (SAMPLES[String(written.type)] ?? {}));
    if (key && had) profile[key] = written[had];
  }
  return profile;
}

export function withValues(written: Json, { storage, layout }: FormValues, earlier: Json | undefined): Json {
  if (isBare(written) && !storage) return { ...layout };
  const profile = (written.type ?? "") === storage ? written : withStorage(written, storage, earlier);
  const hasNone = layout.type === "default" && !isBare(written) && written["storage-layout"] === undefined;
  return { ...profile, "storage-layout": hasNone ? undefined : layout };
}
