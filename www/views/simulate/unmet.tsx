import type { Answered } from "../../engine.js";
import { Button, Notice, Prose } from "../../ui/controls.js";
import { count } from "../../ui/format.js";

/** The `expect`s that fail anywhere in the scenario, whichever step is shown. */
export function Unmet({
  unmet: { total, first },
  onPosition,
}: {
  unmet: NonNullable<Answered<"replay">>["unmet"];
  onPosition(position: number): void;
}) {
  if (total === 0) return null;
  const step = first?.step;
  return (
    <Notice severity="error">
      <p class="message">
        {count(total, "expectation")} {total === 1 ? "is" : "are"} not met.
      </p>
      {first && (
        <p>
          {step ? `Step ${step}` : "Creating the warehouse"}: <Prose text={first.message} />
        </p>
      )}
      {step ? (
        <div class="actions">
          <Button onClick={() => onPosition(step)}>Go to step {step}</Button>
        </div>
      ) : null}
    </Notice>
  );
}
