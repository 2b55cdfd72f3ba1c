// Moves on a real warehouse. These need the whole module, so `lakepath/layout` leaves them out.
import { drive } from "../base/driver.js";
import { invalidInput } from "../base/error.js";
import { knownOptions } from "../base/options.js";
import { catalogAccess, SNAPSHOT_OPTIONS, type SnapshotOptions } from "../iceberg/snapshot.js";
import type { ApplyReport, MovePlan, MoveStrategy, Refusal, SnapshotDiff } from "./generated.js";
import { askDocuments, type Input, withDocuments } from "./input.js";
import type { NamespacePath } from "./scenario.js";

export type PlanResult = (MovePlan & { error?: undefined }) | Refusal;

export interface PlanOptions {
  /** Instead of the gentlest that works. */
  strategy?: MoveStrategy;
  /** Plans although a namespace of the tree is protected. */
  force?: boolean;
}

/** How to move a namespace of a snapshot with all below it, or a refusal that says why nothing gets there. */
export function planMove(
  snapshot: Input,
  from: NamespacePath,
  to: NamespacePath,
  options: PlanOptions = {},
): PlanResult {
  const request = { ...knownOptions(options, ["strategy", "force"]), namespace: from, to };
  return askDocuments([snapshot, request], (documents) => documents.planMove());
}

export interface ApplyOptions extends SnapshotOptions {
  /** Without it, only GET requests are sent. */
  yes?: boolean;
  /** Takes back what is done. */
  undo?: boolean;
  /** Goes on although tags or grants could not be read, or a hand-set location cannot be kept. */
  acceptLoss?: boolean;
  /** Goes on with the tree as it is now. */
  acceptDrift?: boolean;
  /** Asks for the plan's strategy by name, which `switch-layout` needs. */
  strategy?: MoveStrategy;
  /** For `switch-layout`: the warehouse's credential, or `{}` if it has none. */
  storageCredential?: Input;
  /** Both count writes. */
  onWritten?: (progress: { done: number; known: number }) => void;
}

const SWITCHES = ["yes", "undo", "acceptLoss", "acceptDrift"] as const;
const OWN_OPTIONS = [...SWITCHES, "strategy", "storageCredential", "onWritten"] as const;

/** Compares a live Lakekeeper with a plan and, with `yes`, does what is left. A stop is a result, never thrown. */
export async function apply(url: string, plan: Input, options: ApplyOptions = {}): Promise<ApplyReport> {
  const given = knownOptions(options, [...SNAPSHOT_OPTIONS, ...OWN_OPTIONS]);
  const { yes = false, undo = false, acceptLoss = false, acceptDrift = false, ...rest } = given;
  const { strategy, storageCredential, onWritten, ...access } = rest;
  const unclear = SWITCHES.find((name) => !["boolean", "undefined"].includes(typeof given[name]));
  if (unclear) throw invalidInput(`${unclear} must be true or false`);
  const { target, host } = catalogAccess(url, access);
  const written = ([done, known]: [number, number]): void => void onWritten?.({ done, known });
  const inputs = storageCredential === undefined ? [plan] : [plan, storageCredential];
  const { value } = await drive<ApplyReport>(
    (_, seed) =>
      withDocuments(inputs, (documents) =>
        documents.apply(target, { yes, undo, acceptLoss, acceptDrift, strategy }, seed),
      ),
    { ...host, callbacks: { ...host.callbacks, written } },
  );
  return value;
}

/** What changed from one snapshot to another, by id. */
export function diff(older: Input, newer: Input): SnapshotDiff {
  return askDocuments([older, newer], (documents) => documents.diff());
}

export interface SnapshotIdentity {
  /** Of the whole content, whatever its spacing and the order of its keys. It is the same in every release. */
  id: string;
  warehouse: string;
  "taken-at": string | null;
}

/** Tells snapshots apart, even two of one warehouse and time. */
export function identifySnapshot(snapshot: Input): SnapshotIdentity {
  return askDocuments([snapshot], (documents) => documents.identifySnapshot());
}
