import type { Step } from "./generated.js";
import type { Expectation, StorageProfile } from "./step-values.js";

export type * from "./step-values.js";

export type NamespaceOptions = Omit<Step & { op: "create-namespace" }, "op" | "namespace">;
export type TabularOptions = Omit<Step & { op: "create-table" }, "op" | "namespace" | "name">;

export interface Scenario {
  /** The version of the format. */
  "lakepath-scenario"?: 1;
  name?: string;
  /** Only steps that run on a snapshot need none. */
  "storage-profile"?: StorageProfile;
  /** Some profiles are valid only with one type of credential. */
  "storage-credential"?: { "credential-type": string };
  "storage-validation"?: "skipped" | "enabled";
  "delete-profile"?: { type: "hard" | "soft" };
  "lakekeeper-version"?: string;
  "reserved-namespaces"?: string[];
  expect?: Expectation;
  steps?: Step[];
}
