// The snapshots that were opened. A scenario's `name` says which one its steps run on, and ends in that one's id.
import {
  type Contents,
  identifySnapshot,
  type MovePlan,
  planMove,
  type SnapshotIdentity,
} from "lakepath/slim";
import { ON_SNAPSHOT } from "../state/state.js";
import { count } from "../ui/format.js";

const KEPT_SNAPSHOTS = 3;

/** By id. The last few stay, for Undo. */
const texts = new Map<string | undefined, string>();
let lastPlan: { name: string; plan: MovePlan } | undefined;

/** Plans have none, nor have the links and exports of the first release. */
const idIn = (name: string | undefined): string | undefined => name?.match(/, id ([\da-f]{16})$/)?.[1];

const originOf = ({ warehouse, "taken-at": time }: SnapshotIdentity): string =>
  `${ON_SNAPSHOT}${warehouse || "a warehouse"}, taken at ${time ?? "an unknown time"}`;

export const snapshotText = (name: string | undefined): string | undefined => texts.get(idIn(name));

/** Gives the name for scenarios that run on it. */
export function keepSnapshot(text: string, { namespaces, tabulars }: Contents): string {
  const identity = identifySnapshot(text);
  texts.delete(identity.id);
  texts.set(identity.id, text);
  for (const old of [...texts.keys()].slice(0, -KEPT_SNAPSHOTS)) texts.delete(old);
  const size = `${count(namespaces.length, "namespace")}, ${count(tabulars.length, "tabular")}`;
  return `${originOf(identity)} (${size}), id ${identity.id}`;
}

/** Gives the name for its steps. */
export function keepPlan(plan: MovePlan): string {
  lastPlan = { name: originOf(identifySnapshot(plan.tree)), plan };
  return lastPlan.name;
}

function givesPlan(snapshot: string, { from, to, strategy, tree }: MovePlan): boolean {
  try {
    const again = planMove(snapshot, from, to, { strategy, force: true });
    return again.error === undefined && identifySnapshot(again.tree).id === identifySnapshot(tree).id;
  } catch {
    return false;
  }
}

/** Whether the snapshot named `given` is the one that steps named `needed` were made on, as far as they tell. */
export function isMadeOn(needed: string | undefined, given: string | undefined): boolean {
  if (!needed?.startsWith(ON_SNAPSHOT)) return true;
  if (idIn(needed)) return idIn(needed) === idIn(given);
  // Such a name spells the time as its file did.
  const normal = needed.replace(/(?<=, taken at )\d\S+/, (time) => new Date(time).toJSON() ?? time);
  if (!given?.startsWith(normal)) return false;
  return lastPlan?.name !== needed || givesPlan(snapshotText(given) ?? "", lastPlan.plan);
}
