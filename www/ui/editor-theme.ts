import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

// CodeMirror's own underlines are data: images, which the page's policy forbids.
const underline = (style: string) => ({
  backgroundImage: "none",
  textDecoration: `underline ${style}`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

export const editorTheme = [
  EditorView.theme({
    "&": { height: "100%", maxHeight: "inherit", fontSize: "12.5px" },
    "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
    ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.6" },
    ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
    ".cm-gutters": { border: "none", background: "none", color: "var(--muted)", paddingLeft: "6px" },
    ".cm-tooltip": { maxWidth: "26rem", border: "1px solid var(--line)", background: "var(--surface)" },
    ".cm-diagnostic": { padding: "6px 10px", fontFamily: "var(--sans)" },
    ".cm-lintRange-error": underline("wavy var(--error)"),
    ".cm-lintRange-warning": underline("wavy var(--warning)"),
    ".cm-lintRange-info": underline("dotted var(--muted)"),
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.string, color: "var(--accent)" },
      { tag: [tags.number, tags.bool, tags.null], color: "var(--namespace)" },
      { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
    ]),
  ),
];
