// Reports as pages for a job summary or a manager.
import { knownOptions } from "../base/options.js";
import { plain } from "../base/text.js";
import { minute, signed, size } from "./amounts.js";
import type { FileCount, OrphansSummary } from "./generated.js";
import { type Growth, type GrowthReport, partLabel, period, tableLabel } from "./growth.js";
import {
  byNamespace,
  monthlyCost,
  namespaceLabel,
  notLookedInto,
  type PriceOptions,
  refuseShard,
  type Usage,
  usageOf,
} from "./usage.js";

const ROWS = 20;

interface PageOptions extends PriceOptions {
  /** Otherwise each list has its first 20 rows. */
  all?: boolean;
}

/**
 * Users' text as a code span, the one place where GitHub makes no link of `www.x.y`, `@name` or `#1`. A table's
 * cell ends at a bar even there, and whether `\|` escapes it after another backslash differs between renderers.
 */
function literal(text: string, isCell = true): string {
  const visible = plain(text);
  const shown = isCell ? visible.replace(/\\(?=\|)/g, "\\u{5c}").replaceAll("|", "\\|") : visible;
  const longest = (shown.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 || shown === "" ? `${fence} ${shown} ${fence}` : `${fence}${shown}${fence}`;
}

const grouped = (value: number): string => value.toLocaleString("en-US");

function money(amount: number): string {
  if (amount > 0 && amount < 0.005) return "under 0.01";
  return amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

class Page {
  readonly #blocks: string[] = [];
  readonly #options: PageOptions;
  readonly #cost: ReturnType<typeof monthlyCost>;

  constructor(options: PageOptions) {
    this.#options = knownOptions(options, ["pricePerGb", "all"]);
    this.#cost = monthlyCost(options);
  }

  add(block: string): void {
    this.#blocks.push(block);
  }

  /** Gives the rows that there is room for, and what says so. */
  #first<T>(rows: T[]): [T[], string] {
    const shown = this.#options.all ? rows : rows.slice(0, ROWS);
    return [shown, shown.length < rows.length ? `\n\nAnd ${grouped(rows.length - shown.length)} more.` : ""];
  }

  /** A row is its cells, and then the bytes that a price applies to. */
  table(title: string, header: string[], rows: [string[], number][], show = money): void {
    if (rows.length === 0) return;
    const cost = this.#cost;
    const [shown, more] = this.#first(rows);
    const heads = cost ? [...header, "Cost a month"] : header;
    const body = shown.map(([cells, bytes]) => (cost ? [...cells, show(cost(bytes))] : cells));
    const lines = [heads, heads.map((_, column) => (column > 0 ? "--:" : "---")), ...body];
    this.add(`## ${title}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}${more}`);
  }

  list(title: string, texts: string[]): void {
    if (texts.length === 0) return;
    const [shown, more] = this.#first(texts);
    this.add(`## ${title}\n\n${shown.map((text) => `- ${literal(text, false)}`).join("\n")}${more}`);
  }

  finish(): string {
    if (this.#cost) this.add(`Costs are at ${this.#options.pricePerGb} for each GB (2^30 bytes) a month.`);
    return `${this.#blocks.join("\n\n")}\n`;
  }
}

const USAGE_HEADER = ["Total", "Current", "History", "Orphans", "Soft-deleted"];

function usageRow(name: string, usage: Usage): [string[], number] {
  const parts = ["bytes", "current-bytes", "history-bytes", "orphan-bytes", "soft-deleted-bytes"] as const;
  return [[literal(name), ...parts.map((part) => size(usage[part]))], usage.bytes];
}

type Amount = [label: string, count: FileCount];

const amountRow = ([label, { objects, bytes }]: Amount): [string[], number] => [
  [label, grouped(objects), size(bytes)],
  bytes,
];

/** A report of `orphans` as a page. */
export function orphansMarkdown(report: OrphansSummary, options: PageOptions = {}): string {
  refuseShard(report);
  const { summary, totals } = report;
  const page = new Page(options);
  page.add(`# Storage of ${literal(report.warehouse, false)}`);
  const time = report["as-of"] ? `, as of ${minute(report["as-of"])}` : "";
  page.add(`It holds **${size(totals.bytes)}**${time}.`);
  if (report.incomplete)
    page.add("**The search is incomplete.** No orphans are given, and tables may hold more than is shown.");
  if (report["uncounted-versions"])
    page.add(
      "The bucket keeps old versions. They are not counted, and deleting frees nothing until they expire.",
    );
  page.list("Damaged tables", report.damaged);
  page.list(
    "Could not be read whole",
    report.unreadable.map(({ table, cause }) => `${table}: ${cause}`),
  );
  const freed: Amount[] = [
    ["Orphans, which no table needs", summary.orphans],
    ["Dropped tables' and other unclaimed folders", summary.unclaimed],
    ["History, by expiring old snapshots", summary.history],
    ["Trash, once a sweep empties it", summary.trash],
    ["Soft-deleted, once it is purged", summary["soft-deleted"]],
  ];
  page.table("Could be freed", ["What", "Files", "Size"], report.incomplete ? [] : freed.map(amountRow));
  const whole: Amount[] = [
    ["Needed, with history", summary.needed],
    ["Orphans", summary.orphans],
    ["Unclaimed", summary.unclaimed],
    ["Unknown, and not safe to delete", summary.unknown],
    ["Trash", summary.trash],
    ["Soft-deleted", summary["soft-deleted"]],
    ["Views", summary.views],
    ["Not looked into", notLookedInto(report)],
    ["**Total**", totals],
  ];
  page.table("All files", ["What", "Files", "Size"], whole.map(amountRow));
  const namespaces = byNamespace(report.tabulars).map((row) => usageRow(namespaceLabel(row.name), row));
  page.table("Namespaces", ["Namespace", ...USAGE_HEADER], namespaces);
  const tables = report.tabulars.map((row) => usageRow(row.name, usageOf(row)));
  page.table(
    "Largest tables",
    ["Table", ...USAGE_HEADER],
    tables.sort((left, right) => right[1] - left[1]),
  );
  page.list("Caveats", [...report.caveats, ...report.warnings]);
  return page.finish();
}

/** What `diffOrphans` gives, as a page. */
export function growthMarkdown(changes: GrowthReport, options: PageOptions = {}): string {
  const page = new Page(options);
  const table = <T extends Growth>(
    title: string,
    first: string,
    rows: T[],
    label: (row: T) => string,
  ): void => {
    const cells = (row: T): [string[], number] => [
      [label(row), size(row["old-bytes"]), size(row["new-bytes"]), signed(row.growth, size)],
      row.growth,
    ];
    page.table(title, [first, "Before", "After", "Growth"], rows.map(cells), (cost) => signed(cost, money));
  };
  page.add(`# Growth of ${literal(changes.new.warehouse, false)}`);
  page.add(`**${signed(changes.total.growth, size)}**${period(changes)}.`);
  page.list("Warnings", changes.warnings);
  table("All files", "What", [...changes.summary, changes.total], ({ name }) => partLabel(name));
  table("Namespaces", "Namespace", changes.namespaces, ({ name }) => literal(namespaceLabel(name)));
  table("Tables", "Table", changes.tabulars, (row) => literal(tableLabel(row)));
  return page.finish();
}
