// Changes values where they stand in a text of any form. Each spelling is tried, and the first is kept after which
// the text reads as it should.
import { type Outline, outline } from "lakepath/slim";
import type { Json } from "../state/state.js";

/** Positions, from the list of documents down. */
export type Path = number[];

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function plainValue({ value, children }: Outline): unknown {
  if (Array.isArray(value)) return children.map(plainValue);
  return isObject(value)
    ? Object.fromEntries(children.map((child) => [child.key?.[0], plainValue(child)]))
    : value;
}

/** All documents as one array. It is empty for a text that cannot be outlined. */
export function read(text: string): Outline {
  const root = { key: null, start: 0, end: 0, value: [], children: [] };
  try {
    return { ...root, children: outline(text) };
  } catch {
    return root;
  }
}

export const nodeAt = (root: Outline, path: Path): Outline | undefined =>
  path.reduce<Outline | undefined>((node, index) => node?.children[index], root);

/** The innermost object that stands just there. */
export function pathTo(node: Outline, start: number, end: number): Path | undefined {
  for (const [index, child] of node.children.entries()) {
    const below = pathTo(child, start, end);
    if (below) return [index, ...below];
  }
  return node.start === start && node.end === end && isObject(node.value) ? [] : undefined;
}

/** The most escaped come first, since a lenient reader may also take one that a shell would not. */
function quotings(around: string): ((text: string) => string)[] {
  const inDoubleQuotes = (text: string): string => text.replace(/["\\`]/g, "\\$&");
  return [
    ...(around.includes('\\"') ? [inDoubleQuotes] : []),
    (text) => text.replaceAll("'", "'\\''"),
    (text) => text.replaceAll("'", "''"),
    (text) => text,
  ];
}

const indentAt = (text: string, at: number): string => " ".repeat(at - text.lastIndexOf("\n", at - 1) - 1);

function spelt(value: unknown, around: string): string {
  const isPython = typeof value === "boolean" && /\b(True|False)\b/.test(around);
  return isPython ? (value ? "True" : "False") : JSON.stringify(value, null, 1).replace(/\n */g, " ");
}

type Splice = [start: number, end: number, inserted: string];

function splices(text: string, { start, end, children }: Outline, key: string, value: unknown): Splice[] {
  const at = children.findIndex((child) => child.key?.[0] === key);
  const [member, last, around] = [children[at], children.at(-1), text.slice(start, end)];
  if (member && value !== undefined) return [[member.start, member.end, spelt(value, around)]];
  if (member) {
    const [from, next] = [member.key?.[1] ?? 0, children[at + 1]?.key?.[1]];
    return [next === undefined ? [children[at - 1]?.end ?? from, member.end, ""] : [from, next, ""]];
  }
  if (!last?.key) return [[start, end, spelt({ [key]: value }, around)]];
  // A new member is written as the last one is.
  const head = text.slice(last.key[1], last.start);
  const [name, sign] = [/^\\?["']/.test(head) ? JSON.stringify(key) : key, /=\s*$/.test(head) ? " = " : ": "];
  const line = `\n${indentAt(text, last.key[1])}`;
  const gaps = around.includes("\n") ? [`,${line}`, line, ", "] : [", ", line];
  return gaps.map((gap) => [last.end, last.end, gap + name + sign + spelt(value, around)]);
}

/** Sets a member of the object at `path`, or removes it for `undefined`. */
function withMember(text: string, path: Path, key: string, value: unknown): string | undefined {
  const [root, wanted] = [read(text), read(text)];
  const [node, changed] = [nodeAt(root, path), nodeAt(wanted, path)];
  if (!node || !changed) return undefined;
  const at = changed.children.findIndex((child) => child.key?.[0] === key);
  const members =
    value === undefined
      ? []
      : [
          {
            ...(read(JSON.stringify([value])).children[0]?.children[0] as Outline),
            key: [key, 0] as [string, number],
          },
        ];
  changed.children.splice(at < 0 ? changed.children.length : at, at < 0 ? 0 : 1, ...members);
  const expected = JSON.stringify(plainValue(wanted));
  return splices(text, node, key, value)
    .flatMap(([start, end, inserted]) =>
      quotings(text.slice(node.start, node.end)).map(
        (quote) => text.slice(0, start) + quote(inserted) + text.slice(end),
      ),
    )
    .find((candidate) => JSON.stringify(plainValue(read(candidate))) === expected);
}

/** The text with the object at `path` changed into `wanted`, member by member. Nothing if that cannot be done. */
export function withObject(text: string, path: Path, wanted: Json): string | undefined {
  const node = nodeAt(read(text), path);
  if (!node) return undefined;
  const old = plainValue(node) as Json;
  let result: string | undefined = text;
  for (const key of new Set([...Object.keys(wanted), ...Object.keys(old)])) {
    const [from, to] = [old[key], wanted[key]];
    if (result === undefined || JSON.stringify(from) === JSON.stringify(to)) continue;
    const at = node.children.findIndex((child) => child.key?.[0] === key);
    result =
      isObject(from) && isObject(to)
        ? withObject(result, [...path, at], to)
        : withMember(result, path, key, to);
  }
  return result;
}
