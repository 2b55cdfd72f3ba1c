import type { Json, Layout } from "../state/state.js";
import { SelectField, TextField } from "./fields.js";

const TYPES = {
  default: "Default",
  "tabular-only": "Tabular only",
  "full-hierarchy": "Full hierarchy",
};
const TEMPLATES: Record<string, ("namespace" | "tabular")[]> = {
  "tabular-only": ["tabular"],
  "full-hierarchy": ["namespace", "tabular"],
};
const FIRST_TEMPLATE = "{name}-{uuid}";

export function layoutOf(profile: Json | undefined): Layout {
  const entries = Object.entries(Object(profile?.["storage-layout"]));
  return { type: "default", ...Object.fromEntries(entries.filter(([, value]) => typeof value === "string")) };
}

interface LayoutFieldsProps {
  /** Goes before each label, where a page has two sets of these fields. */
  prefix?: string;
  layout: Layout;
  disabled?: boolean;
  onChange(layout: Layout): void;
}

export function LayoutFields({ prefix, layout, disabled, onChange }: LayoutFieldsProps) {
  const label = (text: string): string => (prefix ? `${prefix} ${text.toLowerCase()}` : text);
  const retype = (type: string): void => {
    const templates = (TEMPLATES[type] ?? []).map((key) => [key, layout[key] ?? FIRST_TEMPLATE]);
    onChange({ type, ...Object.fromEntries(templates) });
  };
  const template = (key: "namespace" | "tabular", text: string) => {
    const applies = Object.hasOwn(TEMPLATES, layout.type) && TEMPLATES[layout.type]?.includes(key);
    return (
      <TextField
        label={label(text)}
        value={applies ? (layout[key] ?? "") : ""}
        placeholder={applies ? undefined : "not in this layout"}
        disabled={disabled || !applies}
        onChange={(value) => onChange({ ...layout, [key]: value })}
      />
    );
  };
  return (
    <>
      <SelectField
        label={label("Layout")}
        value={layout.type}
        options={TYPES}
        disabled={disabled}
        onChange={retype}
      />
      {template("namespace", "Namespace template")}
      {template("tabular", "Table template")}
    </>
  );
}
