import type { Step } from "lakepath";
import { useState } from "preact/hooks";
import { engine } from "../../engine.js";
import type { Scenario, ViewProps } from "../../state/state.js";
import { Button, Failed } from "../../ui/controls.js";
import { download, json } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import { layoutOf } from "../../ui/layout-fields.js";
import { LayoutDialog } from "./dialogs.js";
import { StartDialog } from "./start.js";
import { Timeline } from "./timeline.js";
import { Workbench } from "./workbench.js";

const UNDO_DEPTH = 100;

function describeStart({ "storage-profile": profile, "lakekeeper-version": version }: Scenario): string {
  if (!profile) return "The snapshot";
  const layout = Object.values(layoutOf(profile)).join(" ");
  return `An empty warehouse${version ? ` on Lakekeeper ${version}` : ""}: ${layout}`;
}

export function SimulateView({ state: { scenario, profile }, update }: ViewProps) {
  const [scrubbed, setScrubbed] = useState<{ scenario: Scenario; position: number }>();
  const [history, setHistory] = useState<{ latest: Scenario; earlier: Scenario[] }>();
  const [dialog, setDialog] = useState<"start" | "layout">();
  const { steps } = scenario;
  const position = scrubbed?.scenario === scenario ? scrubbed.position : steps.length;
  const earlier = history?.latest === scenario ? history.earlier : [];
  const { value: replayed, failure } = useAnswer(
    () => engine.replay(scenario, position),
    [scenario, position],
  );

  function show(latest: Scenario, earlier: Scenario[]): void {
    setDialog(undefined);
    setHistory({ latest, earlier });
    update({ scenario: latest });
  }
  /** New steps replace those after the position. Undo brings them back. */
  const take = (added: Step[]): void =>
    show({ ...scenario, steps: [...steps.slice(0, position), ...added] }, [
      ...earlier.slice(-UNDO_DEPTH),
      scenario,
    ]);
  const undo = (): void =>
    show(earlier.at(-1) ?? { ...scenario, steps: steps.slice(0, -1) }, earlier.slice(0, -1));
  // Steps that came by link without their snapshot wait for it.
  const start = (next: Scenario | undefined): void =>
    show(next ?? { steps: failure && !scenario["storage-profile"] ? steps : [] }, next ? [scenario] : []);

  const canUpgrade =
    scenario["lakekeeper-version"] !== undefined &&
    !steps.slice(0, position).some(({ op }) => op === "upgrade");
  return (
    <div class="split">
      <div class="stack">
        <Timeline
          timeline={failure ? undefined : replayed?.timeline}
          start={describeStart(scenario)}
          total={steps.length}
          position={position}
          onPosition={(position) => setScrubbed({ scenario, position })}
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
          {canUpgrade && (
            <Button icon="plus" onClick={() => take([{ op: "upgrade" }])}>
              Upgrade to 0.13
            </Button>
          )}
        </Timeline>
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
        replayed && <Workbench replayed={replayed} step={steps[replayed.position - 1]} onSteps={take} />
      )}
      {dialog === "start" && (
        <StartDialog profile={profile} onStart={start} onClose={() => setDialog(undefined)} />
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
