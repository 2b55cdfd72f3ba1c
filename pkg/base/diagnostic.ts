/** A stretch of the user's text. `start` and `end` index the text as a JavaScript string. */
export interface Span {
  start: number;
  end: number;
  line: number;
  column: number;
  "end-line": number;
  "end-column": number;
  /** The span's first line with credentials masked: before, inside and after the span. */
  excerpt: [string, string, string];
}

/** An edit that settles a finding: put `replacement` in place of `span`. */
export interface Fix {
  title: string;
  span: Span;
  replacement: string;
}

export interface Diagnostic {
  /** Stable; `explain(code)` documents it. */
  code: string;
  /** An error is something Lakekeeper refuses or unusable input; a warning is lakepath's advice. */
  severity: "error" | "warning" | "note";
  message: string;
  help: string | null;
  /** The name that the input was given, if any. */
  file?: string;
  span: Span | null;
  /** The step of a scenario that it is about, counted from 1. */
  step?: number;
  related?: { message: string; file?: string; span: Span }[];
  fixes?: Fix[];
  /** The shortest scenario that goes wrong in the way described. `simulate` runs it. */
  witness?: Record<string, unknown>;
}
