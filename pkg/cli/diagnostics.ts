import type { Diagnostic, Span } from "../base/generated.js";
import { plain, type Style, type Terminal, width } from "./terminal.js";

const SEVERITY_STYLES: Record<Diagnostic["severity"], Style> = {
  error: "red",
  warning: "yellow",
  note: "cyan",
};

function printExcerpt(
  terminal: Terminal,
  file: string | undefined,
  span: Span,
  style: Style,
  label = "",
): void {
  const [before = "", inside = "", after = ""] = span.excerpt.map((part) =>
    plain(part.replaceAll("\t", "  ")),
  );
  const gutter = " ".repeat(String(span.line).length);
  const bar = (margin: string): string => terminal.paint("blue", ` ${margin} |`);
  terminal.print(
    `${terminal.paint("blue", ` ${gutter}-->`)} ${plain(file ? `${file}:` : "")}${span.line}:${span.column}`,
  );
  terminal.print(`${bar(String(span.line))} ${before}${inside}${after}`);
  const underline = `${"^".repeat(Math.max(1, width(inside)))} ${label}`.trimEnd();
  terminal.print(`${bar(gutter)} ${" ".repeat(width(before))}${terminal.paint(style, underline)}`);
}

export function printRemark(terminal: Terminal, kind: string, text: string): void {
  terminal.print(`   ${terminal.paint("bold", `${kind}:`)} ${plain(text)}`);
}

export function printDiagnostic(terminal: Terminal, diagnostic: Diagnostic): void {
  const style = SEVERITY_STYLES[diagnostic.severity];
  const heading = terminal.paint(style, `${diagnostic.severity}[${diagnostic.code}]`);
  terminal.print(
    `${heading}: ${diagnostic.step ? `step ${diagnostic.step}: ` : ""}${plain(diagnostic.message)}`,
  );
  if (diagnostic.span) printExcerpt(terminal, diagnostic.file, diagnostic.span, style);
  for (const label of diagnostic.related ?? [])
    printExcerpt(terminal, label.file, label.span, "blue", label.message);
  if (diagnostic.help) printRemark(terminal, "help", diagnostic.help);
  for (const fix of diagnostic.fixes ?? []) printRemark(terminal, "fix", fix.title);
}

/** A GitHub Actions workflow command, which annotates the line in a pull request. */
export function githubAnnotation({ severity, code, message, help, file, span }: Diagnostic): string {
  const data = (text: string): string => plain(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  const place = span ? [`line=${span.line}`, `endLine=${span["end-line"]}`] : [];
  if (span && span.line === span["end-line"])
    place.push(`col=${span.column}`, `endColumn=${span["end-column"]}`);
  const properties = [...(file ? [`file=${property(file)}`] : []), ...place, `title=${property(code)}`];
  const level = severity === "note" ? "notice" : severity;
  return `::${level} ${properties.join(",")}::${data(message)}${help ? `%0A${data(help)}` : ""}`;
}
