import type { Fix, ProfileReport, Span } from "lakepath";
import { useState } from "preact/hooks";
import type { Answered } from "../../engine.js";
import type { ViewProps } from "../../state/reducer.js";
import { Card, Confirm, CopyButton, Notice } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { SelectField } from "../../ui/fields.js";
import { Findings } from "../../ui/findings.js";
import { json } from "../../ui/format.js";
import { Icon } from "../../ui/icon.js";
import { LayoutFields } from "../../ui/layout-fields.js";
import { ReleaseField } from "../../ui/release-field.js";
import type { Found } from "../../worker/profile.js";
import { asCurl } from "./curl.js";
import { STORAGE_TYPES } from "./form.js";
import { useForm } from "./use-form.js";

interface ProfileProps extends ViewProps {
  checked: Answered<"check"> | undefined;
  report: Found | undefined;
}

/** Opens a finding's witness in the Simulate view. */
export function showMe(dispatch: ViewProps["dispatch"]) {
  return (witness: object): void => dispatch({ type: "showWitness", witness });
}

export function Profile({ state: { profile: text, release }, dispatch, checked, report }: ProfileProps) {
  const [reveal, setReveal] = useState<Span>();
  const edit = (text: string): void => dispatch({ type: "editProfile", text });
  const { values, change, replacement, dismiss } = useForm(text, checked?.text, report, edit);
  const [accepted, curl] = [report?.["storage-profile"], report && asCurl(text, report)];

  function fix({ span, replacement }: Fix): void {
    if (checked?.text !== text) return;
    edit(text.slice(0, span.start) + replacement + text.slice(span.end));
    // The button goes with its finding, so the focus moves to what it changed.
    setReveal({ ...span, end: span.start + replacement.length });
  }

  return (
    <>
      <Card
        title="Storage profile"
        actions={
          <>
            <CopyButton text={() => text}>Copy</CopyButton>
            <CopyButton disabled={!accepted} text={() => json(accepted)}>
              JSON
            </CopyButton>
            <CopyButton disabled={!curl} text={() => curl ?? ""}>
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
                onChange={(index) => dispatch({ type: "chooseWarehouse", index: Number(index) })}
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
          <ReleaseField
            release={release}
            onChange={(release) => dispatch({ type: "chooseRelease", release })}
          />
        </div>
        <Editor label="Storage profile text" text={text} onChange={edit} findings={checked} reveal={reveal} />
        <footer class="hint">Paste JSON, YAML, a curl command or a Python dict.</footer>
      </Card>
      {replacement && (
        <Confirm
          title="Replace the text?"
          action="Replace"
          onClose={dismiss}
          onConfirm={() => {
            dismiss();
            dispatch({ type: "replaceProfile", text: replacement });
          }}
        >
          The form cannot make this change inside your text. It can put the profile alone, as JSON, in its
          place.
        </Confirm>
      )}
      {checked && (
        <Card title="Findings" class="leading" actions={<Verdict reports={checked.reports} />}>
          {checked.diagnostics.length === 0 && <Notice severity="check">Nothing to warn about.</Notice>}
          <Findings
            diagnostics={checked.diagnostics}
            onFix={fix}
            onReveal={(span) => setReveal({ ...span })}
            onWitness={showMe(dispatch)}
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
