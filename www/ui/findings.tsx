import type { Diagnostic, Fix, Span } from "lakepath";
import { Button, Notice, Prose } from "./controls.js";

interface FindingsProps {
  diagnostics: Diagnostic[];
  onFix?(fix: Fix): void;
  onReveal?(span: Span): void;
  onWitness?(witness: Record<string, unknown>): void;
}

const MOST_SHOWN = 50;

export function Findings({ diagnostics, ...handlers }: FindingsProps) {
  return (
    <ul class="findings">
      {diagnostics.slice(0, MOST_SHOWN).map((diagnostic, index) => (
        <li key={index}>
          <Finding diagnostic={diagnostic} {...handlers} />
        </li>
      ))}
      {diagnostics.length > MOST_SHOWN && <li class="empty">and {diagnostics.length - MOST_SHOWN} more</li>}
    </ul>
  );
}

function Finding({
  diagnostic,
  onFix,
  onReveal,
  onWitness,
}: Omit<FindingsProps, "diagnostics"> & { diagnostic: Diagnostic }) {
  const { severity, code, message, help, span, fixes = [], witness } = diagnostic;
  return (
    <Notice severity={severity}>
      <p class="message">
        <span class="unseen">{severity}: </span>
        <Prose text={message} />
      </p>
      {help && (
        <p class="help">
          <Prose text={help} />
        </p>
      )}
      <div class="actions">
        {onFix &&
          fixes.map((fix) => (
            <Button key={fix.title} icon="fix" onClick={() => onFix(fix)}>
              <span>
                <Prose text={fix.title} />
              </span>
            </Button>
          ))}
        {witness && onWitness && (
          <Button icon="play" onClick={() => onWitness(witness)}>
            Show me
          </Button>
        )}
        {span && onReveal ? (
          <button type="button" class="code" onClick={() => onReveal(span)}>
            {code} · line {span.line}
          </button>
        ) : (
          <span class="code">{code}</span>
        )}
      </div>
    </Notice>
  );
}
