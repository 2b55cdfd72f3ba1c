import type { Fix, ProfileReport, Span } from "lakepath";
import { useState } from "preact/hooks";
import type { Answered } from "../../engine.js";
import type { ViewProps } from "../../state/state.js";
import { Card, CopyButton, Notice, SelectField } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { Findings } from "../../ui/findings.js";
import { json } from "../../ui/format.js";
import { Icon } from "../../ui/icon.js";
import { LayoutFields } from "../../ui/layout-fields.js";
import { asCurl, type FormValues, STORAGE_TYPES, valuesOf, withValues } from "./form.js";

interface ProfileProps extends ViewProps {
  checked: Answered<"check"> | undefined;
  report: ProfileReport | undefined;
  onChoose(index: number): void;
}

/** Opens a finding's witness in the Simulate view. */
export function showMe(update: ViewProps["update"]) {
  return (witness: object): void => update({ view: "simulate", scenario: { steps: [], ...witness } });
}

export function Profile({ state: { profile: text }, update, checked, report, onChoose }: ProfileProps) {
  // The form shows what was typed into it, without waiting for the worker to read that back.
  const [typed, setTyped] = useState<{ text: string; values: FormValues }>();
  const [reveal, setReveal] = useState<Span>();
  const values = typed?.text === text ? typed.values : checked && report && valuesOf(checked.text, report);
  const accepted = report?.["storage-profile"];

  function change(changes: Partial<FormValues>): void {
    if (!checked || !report || !values) return;
    const next = { ...values, ...changes };
    const profile = withValues(checked.text, report, next);
    setTyped({ text: profile, values: next });
    update({ profile });
  }
  function fix({ span, replacement }: Fix): void {
    if (checked?.text === text)
      update({ profile: text.slice(0, span.start) + replacement + text.slice(span.end) });
  }

  return (
    <>
      <Card
        title="Storage profile"
        actions={
          <>
            <CopyButton disabled={!accepted} text={() => json(accepted)}>
              JSON
            </CopyButton>
            <CopyButton disabled={!accepted} text={() => (report ? asCurl(report) : "")}>
              curl
            </CopyButton>
          </>
        }
      >
        <div class="fields">
          {checked && report && checked.reports.length > 1 && (
            <div class="wide">
              <SelectField
                label="Warehouse"
                value={String(checked.reports.indexOf(report))}
                options={Object.fromEntries(
                  checked.reports.map(({ name }, index) => [index, name ?? `Profile ${index + 1}`]),
                )}
                onChange={(index) => onChoose(Number(index))}
              />
            </div>
          )}
          <SelectField
            label="Storage"
            value={values?.storage ?? ""}
            options={STORAGE_TYPES}
            disabled={!values}
            onChange={(storage) => change({ storage })}
          />
          <LayoutFields
            layout={values?.layout ?? { type: "" }}
            disabled={!values}
            onChange={(layout) => change({ layout })}
          />
        </div>
        <Editor
          label="Storage profile text"
          text={text}
          onChange={(profile) => update({ profile })}
          findings={checked}
          reveal={reveal}
        />
        <footer class="hint">Paste JSON, YAML, a curl command or a Python dict.</footer>
      </Card>
      {checked && (
        <Card title="Findings" actions={<Verdict reports={checked.reports} />}>
          {checked.diagnostics.length === 0 && <Notice severity="check">Nothing to warn about.</Notice>}
          <Findings
            diagnostics={checked.diagnostics}
            onFix={fix}
            onReveal={(span) => setReveal({ ...span })}
            onWitness={showMe(update)}
          />
        </Card>
      )}
    </>
  );
}

function Verdict({ reports }: { reports: ProfileReport[] }) {
  const isAccepted = reports.length > 0 && reports.every(({ result }) => !result.error);
  const refusal = reports.length > 0 ? "Lakekeeper refuses this" : "Cannot be read";
  return (
    <span class={isAccepted ? "pill good" : "pill bad"} role="status">
      <Icon name={isAccepted ? "check" : "cross"} />
      {isAccepted ? "Lakekeeper accepts this" : refusal}
    </span>
  );
}
