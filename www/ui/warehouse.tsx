// What the Layout and Simulate views share: the two trees, and the location of the selected row.
import type { Preview } from "lakepath";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { findRow, rowAt } from "../packed-tree.js";
import type { ViewProps } from "../state/reducer.js";
import type { View } from "../state/state.js";
import type { CatalogRow, Trees } from "../worker/trees.js";
import { Card } from "./controls.js";
import { count } from "./format.js";
import { useAnswer } from "./hooks.js";
import { CopyPath, ExplainedPath } from "./path.js";
import { Tree, type TreeProps } from "./tree.js";

export interface Selection {
  row: CatalogRow | undefined;
  folder: string | undefined;
  /** `folder` is given if it is not simply the row's own. */
  select(id: string | undefined, folder?: string): void;
}

function firstTable({ catalog }: Trees): CatalogRow {
  const index = catalog.depths.findIndex((_, index) => rowAt(catalog, index).name !== undefined);
  return rowAt(catalog, Math.max(index, 0));
}

/** Starts on the first table, and goes back there if the selected row vanishes. */
export function useSelection(
  trees: Trees | undefined,
  view: View,
  { state, dispatch }: ViewProps,
): Selection {
  const [chosenFolder, setChosenFolder] = useState<string>();
  const id = state.selected?.[view];
  const found = useMemo(() => {
    const folder = trees && findRow(trees.storage, chosenFolder)?.id;
    const row = trees && (findRow(trees.catalog, id) ?? (folder ? undefined : firstTable(trees)));
    return { row, folder: folder ?? row?.folder };
  }, [trees, id, chosenFolder]);
  const select: Selection["select"] = (id, folder) => {
    setChosenFolder(folder);
    dispatch({ type: "select", view, id });
  };
  return { ...found, select };
}

export function fullName({ namespace, name }: Pick<CatalogRow, "namespace" | "name">): string {
  return [...namespace, ...(name === undefined ? [] : [name])].join(".");
}

interface LocationProps {
  selection: Selection;
  describe(row: CatalogRow): Promise<Preview | undefined>;
}

export function Location({ selection: { row, folder }, describe }: LocationProps) {
  const { value: preview } = useAnswer(() => row && describe(row), [row]);
  return (
    <Card
      title={(row && fullName(row)) || "Location"}
      class="location"
      hint={row && fullName(row) && "lives at"}
      actions={preview && <CopyPath preview={preview} />}
    >
      <ExplainedPath segments={preview?.segments ?? [{ text: folder ?? "", rule: "base" }]} />
    </Card>
  );
}

interface TreePairProps extends Pick<TreeProps<CatalogRow>, "onKey" | "badge" | "dragging"> {
  trees: Trees;
  /** In place of the number of tables. */
  hint?: string;
  selection: Selection;
  /** The catalog row whose folder is marked in the storage tree, and the mark. */
  marked?: { id: string; badge: ComponentChildren };
}

export function TreePair({ trees, hint, selection, marked, ...catalogProps }: TreePairProps) {
  return (
    <div class="halves">
      <Card title="Catalog" hint={hint ?? count(trees.tabulars, "table")}>
        <Tree
          label="Catalog"
          tree={trees.catalog}
          selected={selection.row?.id}
          onSelect={({ id }) => selection.select(id)}
          {...catalogProps}
        />
      </Card>
      <Card title="Storage" hint="folders in the bucket" class="storage">
        <Tree
          label="Storage"
          tree={trees.storage}
          selected={selection.folder}
          onSelect={({ id, owner }) => selection.select(owner, id)}
          badge={({ owner }) => (marked && owner === marked.id ? marked.badge : undefined)}
        />
      </Card>
    </div>
  );
}
