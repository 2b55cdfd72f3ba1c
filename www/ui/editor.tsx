import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics, type Diagnostic as Underline } from "@codemirror/lint";
import { Annotation, Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Diagnostic, Span } from "lakepath";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { editorTheme } from "./editor-theme.js";

interface EditorProps {
  label: string;
  text: string;
  onChange(text: string): void;
  /** Underlined only while `text` is the text they were found in. */
  findings?: { text: string; diagnostics: Diagnostic[] };
  /** Selected whenever another object is passed. */
  reveal?: Span;
  /** By default JSON or YAML, whichever the text looks like. */
  syntax?: keyof typeof LANGUAGES;
  class?: string;
}

const language = new Compartment();
const fromOutside = Annotation.define<true>();
const LANGUAGES = { json: json(), yaml: yaml(), text: [] };

export function Editor({
  label,
  text,
  onChange,
  findings,
  reveal,
  syntax: given,
  class: kind = "",
}: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const listener = useRef(onChange);
  listener.current = onChange;

  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its style sheet, so the page can forbid inline styles.
    const root = host.current?.attachShadow({ mode: "open" });
    view.current = new EditorView({
      root,
      parent: root,
      extensions: [
        editorTheme,
        lineNumbers(),
        history(),
        bracketMatching(),
        indentOnInput(),
        language.of([]),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const typed = docChanged && !transactions.some((change) => change.annotation(fromOutside));
          if (typed) listener.current(state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const changes = difference(view.current?.state.doc.toString() ?? "", text);
    if (changes) view.current?.dispatch({ changes, annotations: fromOutside.of(true) });
  }, [text]);

  const syntax = given ?? (/^\s*[{[]/.test(text) ? "json" : "yaml");
  useEffect(() => view.current?.dispatch({ effects: language.reconfigure(LANGUAGES[syntax]) }), [syntax]);

  useEffect(() => {
    const editor = view.current;
    if (editor && findings?.text === editor.state.doc.toString()) {
      editor.dispatch(setDiagnostics(editor.state, findings.diagnostics.flatMap(underline)));
    }
  }, [findings]);

  useEffect(() => {
    if (!reveal || reveal.end > (view.current?.state.doc.length ?? 0)) return;
    view.current?.dispatch({ selection: { anchor: reveal.start, head: reveal.end }, scrollIntoView: true });
    view.current?.focus();
  }, [reveal]);

  return <div ref={host} class={`editor ${kind}`} />;
}

/** One edit that turns `old` into `text`, so that the cursor and the scroll position survive. */
function difference(old: string, text: string) {
  if (old === text) return undefined;
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
}

function underline({ span, severity, message }: Diagnostic): Underline[] {
  return span
    ? [{ from: span.start, to: span.end, severity: severity === "note" ? "info" : severity, message }]
    : [];
}
