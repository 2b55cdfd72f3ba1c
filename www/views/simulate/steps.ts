// The steps that the user's gestures stand for.
import type { Step, TabularKind } from "lakepath";
import type { CatalogRow } from "../../worker/trees.js";

/** Gives a row another name, another parent or both. */
export function moveStep(row: CatalogRow, parent: string[], name = row.label): Step {
  const { namespace, kind } = row;
  return kind === undefined
    ? { op: "move-namespace", namespace, to: [...parent, name] }
    : { op: `rename-${kind}`, namespace, name: row.label, "to-namespace": parent, "to-name": name };
}

export function renameStep(row: CatalogRow, name: string): Step {
  return moveStep(row, row.name === undefined ? row.namespace.slice(0, -1) : row.namespace, name);
}

export function dropStep({ id, namespace, label: name, kind, isDropped }: CatalogRow): Step {
  if (isDropped) return { op: "undrop", uuid: id };
  return kind ? { op: `drop-${kind}`, namespace, name } : { op: "drop-namespace", namespace };
}

export function createStep(kind: TabularKind | "namespace", parent: string[], name: string): Step {
  return kind === "namespace"
    ? { op: "create-namespace", namespace: [...parent, name] }
    : { op: `create-${kind}`, namespace: parent, name };
}

/** Whether `moving` can be let go over `target`. Only the server's answer says if it may stay. */
export function isTarget(moving: CatalogRow, target: CatalogRow): boolean {
  return target.name === undefined && target.id !== moving.id;
}
