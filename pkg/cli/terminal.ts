import { once } from "node:events";
import { fstatSync, writeFileSync } from "node:fs";
import { messageOf, storageFailure } from "../base/error.js";
import { plain } from "../base/text.js";

export { plain };

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 } as const;

export type Style = keyof typeof STYLES;

/** JSON that is safe on a terminal: `JSON.stringify` leaves C1 controls and direction overrides raw. */
export function jsonLine(value: unknown): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escaped);
}

/** JSON with each item of a list on a line, so that a saved file can be reviewed and compared. */
export function itemsAsLines(whole: object): string {
  const listed = (value: unknown): string =>
    Array.isArray(value) && value.length > 0
      ? `[\n    ${value.map(jsonLine).join(",\n    ")}\n  ]`
      : jsonLine(value);
  const entries = Object.entries(whole).map(([key, value]) => `  "${key}": ${listed(value)}`);
  return `{\n${entries.join(",\n")}\n}`;
}

/** As `toLocaleString`, without the cost of loading a locale. */
export const grouped = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** What follows a list that leaves out `hidden` items. */
export const andMore = (hidden: number): string => (hidden > 0 ? ` and ${grouped(hidden)} more` : "");

type Output = NodeJS.WriteStream & { fd: number };

export class Terminal {
  readonly #stream: Output;
  readonly #isFile: boolean;
  readonly #colour: boolean;

  constructor(stream: Output) {
    this.#stream = stream;
    const stats = fstatSync(stream.fd);
    this.#isFile = stats.isFile() || (stats.isCharacterDevice() && !stream.isTTY);
    this.#colour = stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  }

  /** Makes `text` plain, then styles it if this is a terminal. */
  paint(style: Style, text: string): string {
    return this.#colour ? `\x1b[${STYLES[style]}m${plain(text)}\x1b[0m` : plain(text);
  }

  /** Users' text in `line` must have passed through `plain` or `paint`. */
  print(line = ""): void {
    this.write(`${line}\n`);
  }

  /** Part of a line. */
  write(text: string): void {
    if (!this.#isFile) return void this.#stream.write(text);
    try {
      // Node's own stream takes a short write, as on a disk that has just filled up, for a whole one.
      writeFileSync(this.#stream.fd, text);
    } catch (thrown) {
      if (this.#stream !== process.stderr)
        throw storageFailure(`cannot write the output: ${messageOf(thrown)}`);
    }
  }

  /** Waits until a slow reader has taken what was written. */
  async drained(): Promise<void> {
    if (this.#stream.writableNeedDrain) await once(this.#stream, "drain");
  }

  /** Writes the items of several JSON lists as one list, at the reader's pace. */
  async writeJoined(lists: Iterable<string>): Promise<void> {
    let opening = "[";
    for (const list of lists) {
      if (list === "[]") continue;
      this.write(opening + (/[^ -~]/.test(list) ? jsonLine(JSON.parse(list)) : list).slice(1, -1));
      await this.drained();
      opening = ",";
    }
    this.write(opening === "[" ? "[]" : "]");
  }

  /** Ends a list that leaves out `hidden` items, if it does, with where to find them. */
  printMore(hidden: number, where: string): void {
    if (hidden > 0) this.print(this.paint("dim", ` ${andMore(hidden)}; ${where}`));
  }

  printJson(value: unknown): void {
    this.print(jsonLine(value));
  }

  /** Aligned columns under an optional header. Cells are made plain. */
  printTable(rows: string[][], options: { header?: string[]; alignRight?: number[] } = {}): void {
    const cells = (options.header ? [options.header, ...rows] : rows).map((row) => row.map(plain));
    const widths: number[] = [];
    for (const row of cells) {
      for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
    }
    const pad = (cell: string, column: number): string => {
      const gap = " ".repeat((widths[column] ?? 0) - width(cell));
      return options.alignRight?.includes(column) ? gap + cell : cell + gap;
    };
    for (const [index, row] of cells.entries()) {
      const line = `  ${row.map(pad).join("  ").trimEnd()}`;
      this.print(index === 0 && options.header ? this.paint("bold", line) : line);
    }
  }
}

const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

/** How many terminal cells `text` fills. */
export function width(text: string): number {
  if (!/[^ -~]/.test(text)) return text.length;
  return [...text.replace(/\p{M}/gu, "").replace(WIDE, "  ")].length;
}
