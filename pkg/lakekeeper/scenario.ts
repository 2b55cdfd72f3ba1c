import type { TabularKind } from "../iceberg/generated.js";

/** `"a.b"`, or `["a", "b"]`. */
export type NamespacePath = string | string[];

export type StorageLayout =
  | { type: "default" }
  | { type: "tabular-only"; tabular: string }
  | { type: "full-hierarchy"; namespace: string; tabular: string };

/** A Lakekeeper storage profile. schemas/profile.schema.json lists the keys of each type. */
export interface StorageProfile {
  type: "s3" | "stackit" | "gcs" | "adls" | "onelake";
  "storage-layout"?: StorageLayout | null;
  [key: string]: unknown;
}

export interface Expectation {
  "base-location"?: string;
  location?: string;
  error?: string;
  status?: number;
}

interface Named {
  namespace: NamespacePath;
  name: string;
}

export interface NamespaceOptions {
  uuid?: string;
  properties?: Record<string, string>;
  /** False models a namespace from a release that stored no location. */
  "persist-location"?: boolean;
}

export interface TabularOptions {
  uuid?: string;
  location?: string;
  /** Tables only. */
  "stage-create"?: boolean;
  /** Views only. */
  "default-namespace"?: NamespacePath;
}

export type Step = { expect?: Expectation; note?: string } & (
  | ({ op: "create-namespace"; namespace: NamespacePath } & NamespaceOptions)
  | { op: "move-namespace"; namespace: NamespacePath; to: NamespacePath; force?: boolean }
  | { op: "drop-namespace"; namespace: NamespacePath; recursive?: boolean; force?: boolean }
  | { op: "protect-namespace"; namespace: NamespacePath; protected?: boolean }
  | {
      op: "update-namespace-properties";
      namespace: NamespacePath;
      updates?: Record<string, string>;
      removals?: string[];
    }
  | ({ op: `create-${TabularKind}` } & Named & TabularOptions)
  | ({ op: `rename-${TabularKind}`; "to-namespace"?: NamespacePath; "to-name"?: string } & Named)
  | ({ op: `drop-${TabularKind}`; force?: boolean } & Named)
  | ({ op: `protect-${TabularKind}`; protected?: boolean } & Named)
  | ({
      op: "commit-table" | "commit-view";
      location?: string;
      /** Views only: adds a version with this one. */
      "default-namespace"?: NamespacePath;
      /** Views only: keeps the current version alone. */
      "trim-history"?: boolean;
    } & Named)
  | ({ op: "undrop" | "expire" } & ({ uuid: string; kind?: TabularKind } | Named))
  | { op: "set-layout"; "storage-layout"?: StorageLayout | null }
  | ({ op: "update-profile" } & (
      | { changes: Record<string, unknown> }
      | { "storage-profile": StorageProfile }
    ))
  | { op: "create-warehouse"; "storage-profile": StorageProfile; "project-id"?: string }
  | { op: "upgrade" }
);

export interface Scenario {
  /** The version of the format. */
  "lakepath-scenario"?: 1;
  name?: string;
  /** Only steps that run on a snapshot need none. */
  "storage-profile"?: StorageProfile;
  "storage-validation"?: "skipped" | "enabled";
  "delete-profile"?: { type: "hard" | "soft" };
  "lakekeeper-version"?: string;
  "reserved-namespaces"?: string[];
  expect?: Expectation;
  steps?: Step[];
}
