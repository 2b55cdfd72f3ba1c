// Writes src/lakekeeper/warehouse/collation.bin from the machine's ICU. Needs a C compiler and ICU 72's headers
// (libicu-dev on Debian 12). src/lakekeeper/warehouse/collation.rs describes the format.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

/** @typedef {{ codes: number[], elements: string[] }} Mapping */
/** @typedef {{ codes: number[], key: number[] }} Rule */

const SERVER_ICU = "72";
const FIRST_INVENTED = 0x110000;

/** @returns {Mapping[]} What ICU makes of each character and contraction, at secondary strength. */
function askIcu() {
  const folder = mkdtempSync(join(tmpdir(), "collation-"));
  try {
    const program = join(folder, "elements");
    const source = fileURLToPath(new URL("collation-elements.c", import.meta.url));
    execFileSync("cc", [source, "-o", program, "-licui18n", "-licuuc"], { stdio: "inherit" });
    const output = execFileSync(program, { encoding: "utf8", maxBuffer: 1 << 28 });
    const [version = "", ...lines] = output.trimEnd().split("\n");
    if (!version.startsWith(`${SERVER_ICU}.`)) throw new Error(`ICU ${SERVER_ICU} is needed, not ${version}`);
    return lines.map(parseLine);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** @param {string} line */
function parseLine(line) {
  const [codes = [], elements = []] = line.split("\t").map((half) => half.split(" ").filter(Boolean));
  return {
    codes: codes.map((code) => Number.parseInt(code, 16)),
    elements: elements.map((element) => element.replace("+0.0", "")).filter((element) => element !== "0.0"),
  };
}

/**
 * Lower is better as the spelling of an element. The reader's short cuts rely on small ASCII
 * letters and unified ideographs standing for themselves.
 * @param {number} code
 */
function rank(code) {
  const character = String.fromCodePoint(code);
  if (/[a-z\p{Unified_Ideograph}]/u.test(character)) return 0;
  return character === character.normalize("NFKD").toLowerCase() ? 1 : 2;
}

/**
 * Spells each element as a character that has only that element, or else as a number past Unicode.
 * @param {Mapping[]} mappings
 * @returns {Rule[]} The mappings that change their text, in order.
 */
function toRules(mappings) {
  /** @type {Map<string, number>} */
  const spellings = new Map();
  for (const { codes, elements } of mappings) {
    const [code = 0] = codes;
    const [element = ""] = elements;
    if (codes.length > 1 || elements.length !== 1) continue;
    const best = spellings.get(element);
    if (best === undefined || rank(code) < rank(best)) spellings.set(element, code);
  }
  let invented = FIRST_INVENTED;
  /** @param {string} element */
  const spell = (element) => {
    const code = spellings.get(element) ?? invented++;
    spellings.set(element, code);
    return code;
  };
  /** @param {Rule} rule */
  const sortKey = ({ codes }) => codes.map((code) => code.toString(16).padStart(6, "0")).join("");
  return mappings
    .filter(({ codes: [first = 0] }) => first < 0xac00 || first > 0xd7a3)
    .map(({ codes, elements }) => ({ codes, key: elements.map(spell) }))
    .filter(({ codes, key }) => String(codes) !== String(key))
    .sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** @param {Rule[]} rules */
function encode(rules) {
  /** @type {number[]} */
  const shapes = [];
  /** @type {number[]} */
  const deltas = [];
  /** @type {number[]} */
  const previous = [];
  for (const { codes, key } of rules) {
    shapes.push((key.length << 2) | codes.length);
    for (const [at, code] of [...codes, ...key].entries()) {
      const slot = at < codes.length ? at : at - codes.length + 3;
      const delta = code - (previous[slot] ?? 0);
      previous[slot] = code;
      let zigzag = (delta << 1) ^ (delta >> 31);
      for (; zigzag >= 0x80; zigzag >>= 7) deltas.push((zigzag & 0x7f) | 0x80);
      deltas.push(zigzag);
    }
  }
  return Uint8Array.from([...shapes, 0, ...deltas]);
}

const rules = toRules(askIcu());
if (rules.some(({ codes, key }) => codes.length > 3 || key.length > 29))
  throw new Error("a rule is too long");
const table = encode(rules);
writeFileSync(new URL("../src/lakekeeper/warehouse/collation.bin", import.meta.url), table);
console.log(`${rules.length} rules, ${table.length} bytes, ${gzipSync(table, { level: 9 }).length} gzipped`);
