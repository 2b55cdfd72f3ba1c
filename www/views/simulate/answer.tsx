import type { Step, StepResult } from "lakepath";
import { engine } from "../../engine.js";
import { Button, Notice, Prose } from "../../ui/controls.js";
import { Findings } from "../../ui/findings.js";
import { count } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import { Icon } from "../../ui/icon.js";
import type { Taken } from "../../worker/simulate.js";

/** What the server says to a step, or would say. */
function Said({
  title,
  outcome,
  onPlan,
}: {
  title: string;
  outcome: StepResult;
  onPlan?(steps: Step[]): void;
}) {
  if (outcome.error === undefined) {
    return (
      <Notice severity="check">
        <p class="message">{title}: accepted</p>
        {outcome.location && <code class="help">{outcome.location}</code>}
      </Notice>
    );
  }
  const { error, status, message, help, plan } = outcome;
  return (
    <Notice severity="error">
      <p class="message">
        {title}: <strong>{error}</strong> ({status})
      </p>
      <p>
        <Prose text={message} />
      </p>
      {help && (
        <p class="help">
          <Prose text={help} />
        </p>
      )}
      {plan && onPlan && (
        <div class="actions">
          <Button icon="play" once onClick={() => onPlan(plan)}>
            Get there in {count(plan.length, "step")}
          </Button>
        </div>
      )}
    </Notice>
  );
}

export function LastAnswer({
  taken: { title, outcome, diagnostics },
  onPlan,
}: {
  taken: Taken;
  onPlan(steps: Step[]): void;
}) {
  const refusal = outcome.error;
  return (
    <>
      <Said title={title} outcome={outcome} onPlan={onPlan} />
      <Findings diagnostics={diagnostics.filter(({ code }) => code !== refusal)} />
    </>
  );
}

function useAttempt(step: Step): StepResult | undefined {
  return useAnswer(() => engine.attempt(step), [JSON.stringify(step)]).value;
}

export function Forecast({ title, step }: { title: string; step: Step }) {
  const outcome = useAttempt(step);
  return outcome ? <Said title={title} outcome={outcome} /> : null;
}

/** The short form of a forecast, at the end of a row. */
export function TargetBadge({ step }: { step: Step }) {
  const outcome = useAttempt(step);
  if (!outcome) return null;
  const error = outcome.error;
  return (
    <span class={error ? "pill bad" : "pill good"} title={error}>
      <Icon name={error ? "cross" : "check"} />
      <span>{error ?? "allowed"}</span>
    </span>
  );
}
