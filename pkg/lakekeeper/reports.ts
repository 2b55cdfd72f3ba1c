import type { Diagnostic, Span } from "../base/diagnostic.js";
import type { TabularKind } from "../iceberg/snapshot.js";
import type { Step, StorageProfile } from "./scenario.js";

/** The table or namespace that is in the way. */
export interface Holder {
  namespace: string[];
  /** `null` for a namespace. */
  name: string | null;
  uuid: string;
  location: string | null;
  /** The step that created it, counted from 1; 0 if it came with a snapshot. */
  step: number;
}

/** Lakekeeper's error type and status, with the reasons that it does not give. */
export interface Refusal {
  error: string;
  status: number;
  message: string;
  help?: string;
  "held-by"?: Holder;
  /** Steps that reach the goal of a refused move. */
  plan?: Step[];
}

/** `T`, or a refusal. Test `error` to tell which. */
export type OrRefusal<T> =
  (T & { [Key in keyof Refusal]?: undefined }) | (Refusal & { [Key in keyof T]?: undefined });

export type ProfileResult = OrRefusal<{ "base-location": string }>;
export type StepResult = OrRefusal<{ location?: string }>;

export type SegmentRule =
  "base" | "namespace-template" | "namespace-location" | "tabular-template" | "tabular-location";

/** Joined by slashes, the texts of a location's segments give the location. */
export interface Segment {
  text: string;
  rule: SegmentRule;
  /** In previews only. */
  reason?: string;
}

export interface Placement {
  location: string;
  /** The location's key in its bucket. */
  key: string;
  /** Slash-ended, so that a listing or a delete by prefix takes in no sibling. */
  "list-prefix": string;
  segments: Segment[];
  /** It is there already, so this is its location rather than a prediction. */
  exists: boolean;
}

export type Preview = OrRefusal<Placement> & { diagnostics: Diagnostic[] };

export type MoveReport = StepResult & {
  from: string;
  to: string;
  /** How many tabulars follow the namespace. Their files stay where they are. */
  tabulars: number;
  diagnostics: Diagnostic[];
};

/** What a layout means for a warehouse's existing contents. Each list stops at 1,000; the counts do not. */
export interface Impact {
  namespaces: number;
  "ignoring-count": number;
  /** Namespaces whose frozen location is not the one that the layout would give. */
  ignoring: { namespace: string; location: string; "layout-location": string }[];
  "collision-count": number;
  /** Tables that could not be created again, because `location` would overlap that of `with`. */
  collisions: { name: string; location: string; with: string }[];
}

export interface UpdateReport {
  /** An absent value is the empty text. */
  changes: { field: string; from: string; to: string; allowed: boolean }[];
  /** For a refused update: the profile without the forbidden changes. */
  "acceptable-profile"?: StorageProfile;
  /** For an accepted update of a snapshot. */
  impact?: Impact;
}

export interface ProfileReport {
  result: ProfileResult;
  diagnostics: Diagnostic[];
  file?: string;
  /** The warehouse's name, if the input has it. */
  name?: string;
  /** The keys that the server reads, if it accepts them. Never a credential. */
  "storage-profile"?: StorageProfile;
  /** Where the profile, or the bare layout, stands in the text. */
  span: Span;
  update?: UpdateReport;
}

export interface CheckReport {
  /** The first refusal or, without one, the first profile's result. */
  result: ProfileResult;
  /** Those of all the profiles. */
  diagnostics: Diagnostic[];
  profiles: ProfileReport[];
}

export interface MoveRule {
  action: string;
  allowed: boolean;
  error?: string;
}

export interface ComparedLayout {
  file: string;
  result: ProfileResult;
  layout: string | null;
  paths: (Preview & { name: string })[];
  moves: MoveRule[];
  diagnostics: Diagnostic[];
}

export interface Comparison {
  layouts: [ComparedLayout, ComparedLayout];
  /** If the first input is a snapshot: what changing to the second layout does to it. */
  impact?: Impact;
}

export interface NamespaceEntry {
  namespace: string[];
  uuid: string;
  location: string | null;
  protected: boolean;
  segments: Segment[];
}

export interface TabularEntry extends NamespaceEntry {
  name: string;
  kind: TabularKind;
  state: "live" | "staged" | "soft-deleted";
  location: string;
}

export interface Contents {
  "base-location": string;
  "storage-profile": StorageProfile;
  /** Parents come before their children. */
  namespaces: NamespaceEntry[];
  tabulars: TabularEntry[];
}

/** What a run of steps gave. */
export interface Progress {
  steps: StepResult[];
  diagnostics: Diagnostic[];
  /** Refusals of steps that have no `expect`. */
  refused: number;
  expectations: number;
  "failed-expectations": number;
  /** Such as "rename-table s.a → s.b", for the first 1,000 steps. */
  titles?: string[];
}

export interface ScenarioReport extends Progress {
  name: string | null;
  result: ProfileResult;
  /** Every `expect` is met, and no step without one is refused. */
  passed: boolean;
  /** With `describe`, for a warehouse of up to 500 entries. */
  contents?: Contents;
}

export interface Registration {
  name: string;
  location: string;
  line: number;
  result: StepResult;
  /** The snapshot has it under this name and at this location. `result` is the server's answer to a repeat. */
  "already-registered"?: true;
}

export interface Explanation {
  code: string;
  severity: Diagnostic["severity"];
  /** Markdown. Its first paragraph is one sentence. */
  text: string;
}
