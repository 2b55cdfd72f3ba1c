import type { Step } from "lakepath";
import { useState } from "preact/hooks";
import { engine } from "../../engine.js";
import type { ViewProps } from "../../state/reducer.js";
import type { Scenario } from "../../state/state.js";
import { Button, Failed, Notice, Prose } from "../../ui/controls.js";
import { download, json } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import { layoutOf } from "../../ui/layout-fields.js";
import { ReleaseField } from "../../ui/release-field.js";
import { LayoutDialog } from "./dialogs.js";
import { NeedsSnapshot, snapshotOf } from "./needs-snapshot.js";
import { PlanDialog } from "./plan.js";
import { StartDialog } from "./start.js";
import { Timeline } from "./timeline.js";
import { Unmet } from "./unmet.js";
import { Workbench } from "./workbench.js";

const NO_STEPS: Scenario = { steps: [] };

function describeStart(scenario: Scenario, followsLayout = false): string {
  const { "storage-profile": profile, "lakekeeper-version": version, "delete-profile": deletion } = scenario;
  if (!profile)
    return followsLayout
      ? "The Layout view's profile"
      : (snapshotOf(scenario)?.replace("the", "The") ?? "A snapshot");
  const settings = [
    followsLayout && " with the Layout view's profile",
    version && ` on Lakekeeper ${version}`,
    deletion?.type === "soft" && ", with soft deletion",
  ];
  return `An empty warehouse${settings.filter(Boolean).join("")}: ${Object.values(layoutOf(profile)).join(" ")}`;
}

export function SimulateView(props: ViewProps) {
  const { state, dispatch } = props;
  const { profile, warehouse = 0, names, followsLayout, earlier = [] } = state;
  const [dialog, setDialog] = useState<"start" | "layout" | { plan: string[] }>();
  const [remark, setRemark] = useState<{ text: string; about: Scenario }>();
  const follows = followsLayout && state.view === "simulate";
  const derived = useAnswer(
    () => (follows ? engine.fromLayout(profile, warehouse, names, state.release) : undefined),
    [follows, profile, warehouse, names, state.release],
  );
  const scenario = followsLayout ? (!derived.failure && derived.value) || NO_STEPS : state.scenario;
  const { steps } = scenario;
  const position = Math.min(state.position ?? steps.length, steps.length);
  const answer = useAnswer(
    async () => ({ scenario, replayed: await engine.replay(scenario, position) }),
    [scenario, position],
  );
  const [replayed, failure] = [answer.value?.replayed, derived.failure ?? answer.failure];

  function show(next: Scenario, type: "changeScenario" | "startScenario" = "changeScenario"): void {
    setDialog(undefined);
    dispatch({ type, scenario: next });
  }
  /** New steps replace those after the position. Undo brings them back. */
  const take = (added: Step[]): void => show({ ...scenario, steps: [...steps.slice(0, position), ...added] });
  const undo = (): void => dispatch({ type: "undo", shown: scenario });
  const isWaiting = answer.value?.scenario === scenario && !replayed && !followsLayout;
  function start(next: Scenario, text?: string): void {
    show(next, "startScenario");
    setRemark(text ? { text, about: next } : undefined);
  }
  const scrub = (position: number): void =>
    dispatch({ type: "scrub", position: position < steps.length ? position : undefined });

  const upgrade = steps.slice(0, position).findLast((step) => step.op === "upgrade");
  const release = String((upgrade ? upgrade.version : scenario["lakekeeper-version"]) ?? "");
  const nextRelease = { 12: "0.13", 13: "0.14" }[Number(/^v?0\.(\d+)/.exec(release)?.[1])];
  return (
    <div class="split results-first">
      <div class="stack">
        {remark?.about === scenario && (
          <Notice severity="warning">
            <Prose text={remark.text} />
          </Notice>
        )}
        {replayed && !failure && <Unmet unmet={replayed.unmet} onPosition={scrub} />}
        <Timeline
          timeline={failure ? undefined : replayed?.timeline}
          start={describeStart(scenario, followsLayout)}
          total={steps.length}
          position={position}
          onPosition={scrub}
          actions={
            <>
              <Button icon="undo" disabled={steps.length + earlier.length === 0} onClick={undo}>
                Undo
              </Button>
              <Button onClick={() => setDialog("start")}>Start from…</Button>
              <Button icon="download" onClick={() => download("scenario.json", `${json(scenario)}\n`)}>
                Export
              </Button>
            </>
          }
        >
          <Button icon="plus" disabled={!replayed} onClick={() => setDialog("layout")}>
            Change the layout
          </Button>
          {nextRelease && (
            <Button icon="plus" once onClick={() => take([{ op: "upgrade", version: nextRelease }])}>
              Upgrade to {nextRelease}
            </Button>
          )}
        </Timeline>
        {(followsLayout || scenario["storage-profile"]) && (
          <div class="card fields">
            <ReleaseField
              release={followsLayout ? state.release : scenario["lakekeeper-version"]}
              onChange={(release) => dispatch({ type: "chooseRelease", release })}
            />
          </div>
        )}
        <p class="hint">
          Run an export with{" "}
          <code>
            lakepath simulate scenario.json{scenario["storage-profile"] ? "" : " --from snapshot.json"}
          </code>
        </p>
      </div>
      {failure ? (
        <div class="stack">
          <Failed failure={failure} />
        </div>
      ) : (
        replayed && (
          <Workbench
            {...props}
            replayed={replayed}
            step={steps[replayed.position - 1]}
            onSteps={take}
            onPlan={scenario["storage-profile"] ? undefined : (plan) => setDialog({ plan })}
          />
        )
      )}
      {isWaiting && !failure && (
        <div class="stack">
          <NeedsSnapshot
            scenario={scenario}
            onScenario={(scenario) => dispatch({ type: "attachSnapshot", scenario })}
          />
        </div>
      )}
      {typeof dialog === "object" && (
        <PlanDialog
          snapshot={scenario.name}
          namespace={dialog.plan}
          onRehearse={(steps) => show({ ...scenario, steps })}
          onClose={() => setDialog(undefined)}
        />
      )}
      {dialog === "start" && (
        <StartDialog
          profile={profile}
          warehouse={warehouse}
          release={state.release}
          waiting={isWaiting ? scenario : undefined}
          onStart={start}
          onClose={() => setDialog(undefined)}
        />
      )}
      {dialog === "layout" && (
        <LayoutDialog
          current={layoutOf(replayed?.profile)}
          onStep={(step) => take([step])}
          onClose={() => setDialog(undefined)}
        />
      )}
    </div>
  );
}
