// A warehouse's contents as the two trees on screen: by name, and by folder.
import type { Contents, Segment, TabularKind } from "lakepath/slim";
import { type Branch, type PackedTree, pack, type Row } from "../packed-tree.js";

/** Its id is the entry's UUID. */
export interface CatalogRow extends Row {
  namespace: string[];
  /** Only tables and views have these. */
  name?: string;
  kind?: TabularKind;
  isDropped?: boolean;
  /** The id of its row in the storage tree. */
  folder: string;
}

/** Its id is the folder's location. */
export interface FolderRow extends Row {
  /** The id of the catalog row that lives here. */
  owner?: string;
}

export interface Trees {
  catalog: PackedTree<CatalogRow>;
  storage: PackedTree<FolderRow>;
  tabulars: number;
}

class Folders {
  readonly roots: Branch<FolderRow>[] = [];
  readonly #byLocation = new Map<string, Branch<FolderRow>>();

  /** The row of the last segment, made along with those above it. */
  reach(segments: Pick<Segment, "text" | "rule">[]): FolderRow | undefined {
    let parent: Branch<FolderRow> | undefined;
    for (const { text, rule } of segments) {
      for (const label of parent ? text.split("/") : [text]) {
        const id = parent ? `${parent.row.id}/${label}` : label;
        let branch = this.#byLocation.get(id);
        if (!branch) {
          branch = { row: { id, label, icon: parent ? "folder" : "warehouse", tone: rule }, children: [] };
          this.#byLocation.set(id, branch);
          (parent?.children ?? this.roots).push(branch);
        }
        parent = branch;
      }
    }
    return parent?.row;
  }
}

export function treesOf({ "base-location": base, namespaces, tabulars }: Contents): Trees {
  const folders = new Folders();
  const root: Branch<CatalogRow> = {
    row: { id: "", label: "warehouse", icon: "warehouse", namespace: [], folder: base },
    children: [],
  };
  Object.assign(folders.reach([{ text: base, rule: "base" }]) ?? {}, { owner: "" });
  const byPath = new Map<string, Branch<CatalogRow>>();
  const add = (parent: string[], row: CatalogRow): Branch<CatalogRow> => {
    const branch = { row, children: [] };
    (byPath.get(JSON.stringify(parent)) ?? root).children.push(branch);
    return branch;
  };

  for (const { namespace, uuid: id, segments } of namespaces) {
    const folder = folders.reach(segments);
    if (folder && folder.owner === undefined)
      Object.assign(folder, { owner: id, detail: namespace.join(".") });
    const row = {
      id,
      label: namespace.at(-1) ?? "",
      icon: "namespace",
      namespace,
      folder: folder?.id ?? base,
    } as const;
    byPath.set(JSON.stringify(namespace), add(namespace.slice(0, -1), row));
  }
  for (const { namespace, name, kind, state, uuid: id, segments } of tabulars) {
    const folder = folders.reach(segments);
    if (folder) Object.assign(folder, { owner: id, icon: kind, detail: [...namespace, name].join(".") });
    const detail = state === "live" ? undefined : state;
    add(namespace, {
      id,
      label: name,
      icon: kind,
      kind,
      detail,
      namespace,
      name,
      isDropped: state === "soft-deleted" || undefined,
      folder: folder?.id ?? base,
    });
  }
  return { catalog: pack([root]), storage: pack(folders.roots), tabulars: tabulars.length };
}
