import type { Step } from "lakepath";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { findRow } from "../../packed-tree.js";
import type { ViewProps } from "../../state/reducer.js";
import { Button, Notice } from "../../ui/controls.js";
import { fullName, Location, TreePair, useSelection } from "../../ui/warehouse.js";
import type { CatalogRow } from "../../worker/trees.js";
import { Forecast, LastAnswer, TargetBadge } from "./answer.js";
import { NameDialog } from "./dialogs.js";
import { useSteadyTrees } from "./steady.js";
import { dropStep, isTarget, moveStep } from "./steps.js";

interface Action {
  title: string;
  /** As `KeyboardEvent.key` has it, and as the hint shows it. */
  key: string;
  applies: boolean;
  run(): void;
}

interface WorkbenchProps extends ViewProps {
  replayed: NonNullable<Answered<"replay">>;
  /** The step that `replayed` ends with. */
  step: Step | undefined;
  onSteps(steps: Step[]): void;
  /** Only a snapshot has the ids that a plan needs. */
  onPlan: ((namespace: string[]) => void) | undefined;
}

/** The warehouse at the timeline's position, and the ways to change it. */
export function Workbench({ replayed: { trees, last }, step, onSteps, onPlan, ...props }: WorkbenchProps) {
  const selection = useSelection(trees, "simulate", props);
  // The row that a link has selected beats the one that its last step is about.
  const isLinked = useRef(props.state.selected?.simulate !== undefined);
  const { row, select } = selection;
  const [naming, setNaming] = useState<"namespace" | "table" | "rename">();
  const [moving, setMoving] = useState<CatalogRow>();
  const frame = useRef<HTMLDivElement>(null);
  const holdTrees = useSteadyTrees(frame, moving !== undefined);

  const holder = last?.outcome["held-by"]?.uuid;
  const location = last?.outcome.location;
  useLayoutEffect(() => {
    setMoving(undefined);
    const subject = holder ?? findRow(trees.storage, location)?.owner;
    if (subject && !isLinked.current) select(subject);
    isLinked.current = false;
  }, [trees]);

  function finishMove(target: CatalogRow | undefined): void {
    if (moving && target && isTarget(moving, target)) {
      onSteps([moveStep(moving, target.namespace)]);
      select(moving.id);
    }
    setMoving(undefined);
  }
  function startMove(): void {
    setMoving(row);
    select(row?.id);
    frame.current?.querySelector<HTMLElement>("[role=tree]")?.focus();
  }

  const isEntry = row !== undefined && row.namespace.length > 0;
  const isLive = isEntry && !row.isDropped;
  const actions: Action[] = moving
    ? [
        {
          title: "Move here",
          key: "Enter",
          applies: row !== undefined && isTarget(moving, row),
          run: () => finishMove(row),
        },
        { title: "Cancel", key: "Escape", applies: true, run: () => setMoving(undefined) },
      ]
    : [
        { title: "New namespace", key: "N", applies: row !== undefined, run: () => setNaming("namespace") },
        { title: "New table", key: "T", applies: isEntry, run: () => setNaming("table") },
        { title: "Rename", key: "R", applies: isLive, run: () => setNaming("rename") },
        { title: "Move", key: "M", applies: isLive, run: startMove },
        {
          title: row?.isDropped ? "Undrop" : "Drop",
          key: "Delete",
          applies: isEntry,
          run: () => row && onSteps([dropStep(row)]),
        },
      ];
  function onKey(event: KeyboardEvent): void {
    const action = actions.find(
      ({ key, applies }) => applies && key.toLowerCase() === event.key.toLowerCase(),
    );
    if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action.run();
  }

  const inTheWay = <span class="pill bad">in the way</span>;
  function badge(other: CatalogRow) {
    if (moving?.id === other.id) return <span class="pill">moving</span>;
    if (moving)
      return isTarget(moving, other) ? <TargetBadge step={moveStep(moving, other.namespace)} /> : undefined;
    if (other.id === holder) return inTheWay;
    const wanted = holder && step && partyOf(step, other);
    return wanted ? (
      <span class="pill bad">
        <span>{wanted} is refused</span>
      </span>
    ) : undefined;
  }

  return (
    <div ref={frame} class="stack workbench">
      <div class="actions">
        {actions.map(({ title, key, applies, run }) => (
          <Button key={key} disabled={!applies} once onClick={run}>
            {title}
            <span aria-hidden="true">
              <kbd>{key}</kbd>
            </span>
          </Button>
        ))}
        <Button disabled={!onPlan} onClick={() => onPlan?.(row?.namespace ?? [])}>
          {onPlan ? "Plan a move…" : "Plan a move (needs a snapshot)"}
        </Button>
        <span class="hint">Drag a row onto a namespace to move it</span>
      </div>
      <TreePair
        trees={trees}
        selection={selection}
        marked={holder && !moving ? { id: holder, badge: inTheWay } : undefined}
        onKey={onKey}
        badge={badge}
        dragging={{
          onStart(dragged) {
            if (dragged.isDropped) return;
            holdTrees();
            setMoving(dragged);
          },
          onOver: (over) => over.id !== row?.id && select(over.id),
          onDrop: finishMove,
          onEnd: () => setMoving(undefined),
        }}
      />
      <section class="card answer leading" aria-label="Lakekeeper's answer" aria-live="polite">
        {moving && row && isTarget(moving, row) ? (
          <Forecast
            title={`Moving ${fullName(moving)} into ${fullName(row) || "the warehouse"}`}
            step={moveStep(moving, row.namespace)}
          />
        ) : moving || !last ? (
          <Notice severity="note">
            {moving
              ? `Choose a namespace for ${fullName(moving)}.`
              : "Take a step, and Lakekeeper's answer shows here."}
          </Notice>
        ) : (
          <LastAnswer taken={last} onPlan={onSteps} />
        )}
      </section>
      <Location selection={selection} describe={engine.describeEntry} />
      {naming && row && (
        <NameDialog
          action={naming}
          row={row}
          onClose={() => setNaming(undefined)}
          onStep={(step) => {
            setNaming(undefined);
            onSteps([step]);
          }}
        />
      )}
    </div>
  );
}

/** What a refused step wanted, if `row` stands for it: its subject, or the parent of what it would create. */
function partyOf(step: Step, row: CatalogRow): string | undefined {
  if (!("namespace" in step)) return undefined;
  const { op, namespace } = step;
  const subject = [namespace, "name" in step ? step.name : []].flat();
  const creates = op.startsWith("create");
  if (fullName(row) !== (creates ? subject.slice(0, -1) : subject).join(".")) return undefined;
  return creates ? `new ${subject.at(-1)}` : op.split("-")[0];
}
