import { hierarchy, treemap } from "d3-hierarchy";

export interface Area {
  label: string;
  bytes: number;
  /** A group's state, or that of a table or folder. */
  state: string;
  /** A table's or folder's full name. */
  name?: string;
  groups?: Map<string, Area>;
  children?: Area[];
}

export interface Tile extends Pick<Area, "label" | "bytes" | "state" | "name"> {
  /** The groups that lead to this one, itself included. Only groups have it. */
  path?: string[];
  /** Whether other tiles are drawn inside it. */
  frames: boolean;
  /** Counts the top-level tiles, so that each gets a colour. */
  family: number;
  box: [left: number, top: number, width: number, height: number];
}

const MOST_TILES = 30;
const TITLE_HEIGHT = 22;

export function group(label: string, state: string): Area {
  return { label, state, bytes: 0, groups: new Map(), children: [] };
}

/** Puts `leaf` below the groups of `path`, making those that are missing. */
export function place(root: Area, path: string[], groupState: string, leaf: Area): void {
  let parent = root;
  for (const label of path) {
    parent.bytes += leaf.bytes;
    let child = parent.groups?.get(label);
    if (!child) {
      child = group(label, groupState);
      parent.groups?.set(label, child);
      parent.children?.push(child);
    }
    parent = child;
  }
  parent.bytes += leaf.bytes;
  parent.children?.push(leaf);
}

function largest(areas: Area[] = []): Area[] {
  const sorted = areas.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const rest = sorted.splice(MOST_TILES);
  const bytes = rest.reduce((sum, area) => sum + area.bytes, 0);
  return rest.length > 0
    ? [...sorted, { label: `${rest.length.toLocaleString("en")} more`, state: "rest", bytes }]
    : sorted;
}

/** Two levels below the group at `path`. */
export function tiles(root: Area, path: string[], width: number, height: number): Tile[] {
  const top = path.reduce((area, label) => area.groups?.get(label) ?? area, root);
  const first = largest(top.children);
  const shown = (area: Area) => (area === top ? first : first.includes(area) ? largest(area.children) : []);
  const nodes = hierarchy(top, shown).sum((area) => (shown(area).length > 0 ? 0 : area.bytes));
  const layout = treemap<Area>()
    .size([width, height])
    .round(true)
    .paddingInner(({ depth }) => (depth === 0 ? 4 : 2))
    .paddingOuter(({ depth }) => (depth === 0 ? 0 : 3))
    .paddingTop(({ depth }) => (depth === 0 ? 0 : TITLE_HEIGHT));
  return layout(nodes)
    .descendants()
    .slice(1)
    .filter(({ x0, x1, y0, y1 }) => x1 > x0 && y1 > y0)
    .map((node) => {
      const { label, bytes, state, name, groups } = node.data;
      const line = node
        .ancestors()
        .reverse()
        .slice(1)
        .map(({ data }) => data);
      return {
        label,
        bytes,
        state,
        name,
        path: groups && [...path, ...line.map(({ label }) => label)],
        frames: node.children !== undefined,
        family: first.indexOf(line[0] ?? top),
        box: [node.x0, node.y0, node.x1 - node.x0, node.y1 - node.y0],
      };
    });
}
