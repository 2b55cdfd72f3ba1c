import type { MoveStrategy, Step } from "lakepath";
import { useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { Button, Dialog, Failed, Notice, Prose } from "../../ui/controls.js";
import { Form, SelectField, TextField, Toggle } from "../../ui/fields.js";
import { count, download, json } from "../../ui/format.js";
import { useTask } from "../../ui/hooks.js";

const STRATEGIES = {
  "": "The gentlest that works",
  move: "move",
  recreate: "recreate",
  "switch-layout": "switch-layout",
};
const MOST_SHOWN = 200;

function applyCommand(strategy: MoveStrategy): string {
  const flags =
    strategy === "switch-layout" ? ` --strategy ${strategy} --storage-credential credential.json` : "";
  return `lakepath apply URL plan.json${flags}`;
}

interface PlanProps {
  /** The name under which the worker keeps the snapshot. */
  snapshot: string | undefined;
  namespace: string[];
  onRehearse(steps: Step[]): void;
  onClose(): void;
}

export function PlanDialog({ snapshot, namespace, onRehearse, onClose }: PlanProps) {
  const [asked, setAsked] = useState({ from: namespace.join("."), to: "", strategy: "" });
  const [force, setForce] = useState(false);
  const [plan, setPlan] = useState<Answered<"planMove">>();
  const task = useTask();
  const field = (name: keyof typeof asked) => ({
    value: asked[name],
    onChange(value: string) {
      setAsked({ ...asked, [name]: value });
      setPlan(undefined);
    },
  });
  // The selected namespace may have a dot in a name.
  const from = asked.from === namespace.join(".") ? namespace : asked.from.trim().split(".");
  const make = async (): Promise<void> =>
    setPlan(
      await engine.planMove(snapshot, from, asked.to.trim().split("."), {
        strategy: (asked.strategy || undefined) as MoveStrategy,
        force,
      }),
    );
  return (
    <Dialog title="Plan a move" onClose={onClose}>
      <Form onSubmit={() => task.run(make)}>
        <TextField label="From" required {...field("from")} />
        <TextField label="To" placeholder="Its whole new path" required {...field("to")} />
        <SelectField label="Strategy" options={STRATEGIES} {...field("strategy")} />
        <Toggle
          label="Move protected namespaces too (--force)"
          checked={force}
          onChange={(checked) => {
            setForce(checked);
            setPlan(undefined);
          }}
        />
        <div class="actions">
          <span class="hint">It starts from the snapshot, not from the timeline's steps.</span>
          <Button primary disabled={task.busy}>
            Plan
          </Button>
        </div>
      </Form>
      <Failed failure={task.failure} />
      {plan?.error !== undefined && (
        <Notice severity="error">
          <strong>{plan.error}</strong>:{" "}
          <Prose text={plan.help ? `${plan.message}; ${plan.help}` : plan.message} />
        </Notice>
      )}
      {plan && plan.error === undefined && (
        <>
          <h3>What changes for users</h3>
          <Notice severity="note">Tables and views answer to their new names. No file moves.</Notice>
          {plan.effects.map(({ message }) => (
            <Notice key={message} severity="warning">
              <Prose text={message} />
            </Notice>
          ))}
          <h3>
            {count(plan.steps.length, "step")}, by {plan.strategy}
          </h3>
          {plan.sentences.length !== plan.steps.length && (
            <p class="hint toolbar">
              On the server they take {count(plan.sentences.length, "change")}, listed here. Some, such as
              notes, tags and grants, are no steps of a rehearsal.
            </p>
          )}
          <ol class="sentences">
            {plan.sentences.slice(0, MOST_SHOWN).map((sentence, index) => (
              <li key={index}>
                <Prose text={sentence} />
              </li>
            ))}
          </ol>
          <div class="toolbar">
            <span class="hint">
              {plan.sentences.length > MOST_SHOWN && `These are the first ${MOST_SHOWN}. `}
              Check it with <code>{applyCommand(plan.strategy)}</code>, and add <code>--yes</code> to carry it
              out.
              {plan.strategy === "switch-layout" &&
                " The second file holds the warehouse's storage credential, or {} if it has none."}
            </span>
            <Button icon="play" once onClick={() => onRehearse(plan.steps)}>
              Rehearse
            </Button>
            <Button icon="download" onClick={() => download("plan.json", `${json(plan)}\n`)}>
              Download the plan
            </Button>
          </div>
        </>
      )}
    </Dialog>
  );
}
