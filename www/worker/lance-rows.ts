// One page of a table's rows, as short texts.
import type { Table } from "lakepath/slim";
import { count } from "../ui/format.js";

export type Distance = "l2" | "cosine" | "dot";

export interface RowsQuestion {
  filter: string;
  /** Names with commas between them, or blank for the first ones. */
  columns: string;
  page: number;
  near?: { column: string; vector: number[]; distance?: Distance };
}

export interface Cell {
  /** `null` for a null, which the text "null" is not. */
  text: string | null;
  /** Set if a search can start from it. */
  vector?: number[];
}

const PAGE_ROWS = 25;
const MOST_COLUMNS = 40;
const MOST_CHARACTERS = 200;
const MOST_ITEMS = 4;

const rounded = (value: number): string => String(Number(value.toPrecision(4)));

function firstOf<T>(items: ArrayLike<T>, show: (item: T) => string): string {
  const first = Array.from({ length: Math.min(items.length, MOST_ITEMS) }, (_, at) => show(items[at] as T));
  return items.length > MOST_ITEMS
    ? `[${first.join(", ")}, … ${items.length.toLocaleString("en")} in all]`
    : `[${first.join(", ")}]`;
}

function cut(text: string): string {
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS).replace(/\p{Cs}$/u, "")}…` : text;
}

function textOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return cut(String(value));
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return count(value.length, "byte");
  if (value instanceof Float32Array) return firstOf(value, rounded);
  if (Array.isArray(value)) return firstOf(value, innerText);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries
    .slice(0, MOST_CHARACTERS)
    .map(([key, inner]) => `${textOf(key)}: ${innerText(inner)}`);
  return cut(`{${members.join(", ")}}`);
}

const innerText = (value: unknown): string =>
  typeof value === "string" ? JSON.stringify(cut(value)) : textOf(value);

function cellOf(value: unknown, isVector: boolean): Cell {
  if (value === null || value === undefined) return { text: null };
  if (!isVector) return { text: textOf(value) };
  const vector = Array.from(value as ArrayLike<number>);
  const text = firstOf(vector, (item) => (item === null ? "null" : rounded(item)));
  return vector.every(Number.isFinite) ? { text, vector } : { text };
}

export async function readRows(table: Table, { filter, columns: asked, page, near }: RowsQuestion) {
  const { fields } = await table.schema();
  const named = asked.split(",").map((name) => name.trim());
  const wanted = named.some(Boolean) ? [...new Set(named.filter(Boolean))] : fields.map(({ name }) => name);
  const selected = wanted.slice(0, MOST_COLUMNS);
  const vectorColumns = fields
    .filter(({ type }) => type.type === "fixed_size_list" && type.fields?.[0]?.type.type.startsWith("float"))
    .map(({ name }) => name);

  const search = near && table.search(near.vector).column(near.column);
  if (near?.distance) search?.distanceType(near.distance);
  const query = search ?? table.query();
  if (filter.trim()) query.where(filter);
  const isSelecting = named.some(Boolean) || wanted.length > selected.length;
  if (isSelecting) query.select(selected);
  const start = page * PAGE_ROWS;
  // One row more tells whether there is a next page, where a count would read the whole table.
  const found = await query
    .offset(start)
    .limit(PAGE_ROWS + 1)
    .toArray();
  // The table may spell a name otherwise than it was typed.
  const columns = isSelecting ? Object.keys(found[0] ?? {}).filter((name) => name !== "_distance") : selected;
  return {
    columns,
    columnsLeftOut: wanted.length - selected.length,
    start,
    hasMore: found.length > PAGE_ROWS,
    rows: found.slice(0, PAGE_ROWS).map((row) => ({
      cells: columns.map((name) => cellOf(row[name], vectorColumns.includes(name))),
      distance: near && rounded(Number(row._distance)),
    })),
  };
}
