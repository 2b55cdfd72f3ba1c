import { plain } from "../base/text.js";
import type { AuditReport, Tally } from "./generated.js";

/** A spreadsheet runs a cell that starts like a formula, and a terminal obeys control characters and direction marks. */
export function cell(value: string | number | null): string {
  if (typeof value !== "string") return String(value ?? "");
  const visible = plain(value);
  // Where the list separator is a semicolon, one in the text starts a cell too.
  return quoted(visible.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'"));
}

export function quoted(text: string): string {
  return /[",; ]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function row(state: string, name: string, location: string | null, tally: Tally, note: string): string {
  return `${[state, name, location, tally.objects, tally.bytes, tally.newest, note].map(cell).join(",")}\r\n`;
}

function warningsOf({ warnings, overlaps, listing }: AuditReport): string[] {
  const unlisted = listing["unreadable-lines"] - listing.unreadable.length;
  return [
    ...warnings,
    ...overlaps.map(([outer, inner]) => `The folders of ${outer} and ${inner} overlap.`),
    ...listing.unreadable.map(({ file, line, cause, text }) => `${file}, line ${line}: ${cause}: ${text}`),
    ...(unlisted > 0 ? [`Further lines that could not be read: ${unlisted}.`] : []),
  ];
}

/** A row for each tabular and each unclaimed or unknown folder. Objects and bytes add up to the listing's. With `warnings`, each warning, overlap and unreadable line gets a row too. */
export function auditCsv(report: AuditReport, options: { warnings?: boolean } = {}): string {
  const overlapping = new Set(report.overlaps.flat());
  const caveats = report.caveats.join(" ");
  const partial = !report["listing-complete"] && "the listing is incomplete";
  return [
    "state,name,location,objects,bytes,newest,note\r\n",
    ...(options.warnings ? [partial, ...warningsOf(report)] : []).flatMap((text) =>
      text ? `warning,,,,,,${cell(text)}\r\n` : [],
    ),
    ...report.tabulars.map((tabular) => {
      const notes = [
        tabular.empty && "no files",
        overlapping.has(tabular.name) && "overlaps another",
        partial,
      ];
      return row(tabular.state, tabular.name, tabular.location, tabular, notes.filter(Boolean).join(", "));
    }),
    ...report.unclaimed.map((folder) => row("unclaimed", "", folder.prefix, folder, caveats)),
    ...report.unknown.map((folder) =>
      row("unknown", "", folder.prefix, folder, [folder.explanation, partial].filter(Boolean).join(", ")),
    ),
  ].join("");
}
