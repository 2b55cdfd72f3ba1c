// A tree as two arrays and a string, so that 100,000 rows leave the worker as three copies of memory.

export interface Row {
  id: string;
  label: string;
  icon: "warehouse" | "namespace" | "folder" | "table" | "view" | "generic-table";
  /** Small text at the end of the row. */
  detail?: string;
  /** The colour of the label, as a path segment of this kind has it. */
  tone?: string;
}

export interface Branch<R extends Row> {
  row: R;
  children: Branch<R>[];
}

/** Rows in display order. */
export interface PackedTree<R extends Row = Row> {
  depths: Uint16Array;
  /** Where each row's line starts in `text`, and where the last one ends. */
  starts: Uint32Array;
  text: string;
  /** Only carries the type. */
  sample?: R;
}

export function pack<R extends Row>(roots: Branch<R>[]): PackedTree<R> {
  const lines: string[] = [];
  const depths: number[] = [];
  const starts = [0];
  let length = 0;
  const add = ({ row, children }: Branch<R>, depth: number): void => {
    const line = `\n${JSON.stringify([row.id, row])}`;
    lines.push(line);
    depths.push(depth);
    length += line.length;
    starts.push(length);
    for (const child of children) add(child, depth + 1);
  };
  for (const root of roots) add(root, 0);
  return { depths: Uint16Array.from(depths), starts: Uint32Array.from(starts), text: lines.join("") };
}

export function rowAt<R extends Row>(tree: PackedTree<R>, index: number): R {
  return JSON.parse(tree.text.slice(tree.starts[index], tree.starts[index + 1]))[1];
}

/** -1 if no row has this id. */
export function indexOf(tree: PackedTree, id: string | undefined): number {
  return id === undefined ? -1 : tree.starts.indexOf(tree.text.indexOf(`\n[${JSON.stringify(id)},`));
}

export function findRow<R extends Row>(tree: PackedTree<R>, id: string | undefined): R | undefined {
  const index = indexOf(tree, id);
  return index < 0 ? undefined : rowAt(tree, index);
}

export function hasChildren({ depths }: PackedTree, index: number): boolean {
  return (depths[index + 1] ?? 0) > (depths[index] ?? 0);
}

/** -1 for a root. */
export function parentOf({ depths }: PackedTree, index: number): number {
  return index < 0 ? -1 : depths.lastIndexOf((depths[index] ?? 0) - 1, index);
}

/** The indexes of the rows that no closed row hides. */
export function visibleRows(tree: PackedTree, closedIds: ReadonlySet<string>): number[] {
  const closed = new Set([...closedIds].map((id) => indexOf(tree, id)));
  const visible: number[] = [];
  let hiddenBelow = Number.POSITIVE_INFINITY;
  tree.depths.forEach((depth, index) => {
    if (depth > hiddenBelow) return;
    hiddenBelow = closed.has(index) ? depth : Number.POSITIVE_INFINITY;
    visible.push(index);
  });
  return visible;
}
