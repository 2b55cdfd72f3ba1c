import { useMemo, useRef } from "preact/hooks";
import { engine } from "../../engine.js";
import type { ViewProps } from "../../state/reducer.js";
import { Card, Failed } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { Findings } from "../../ui/findings.js";
import { count } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import { useJob } from "../../ui/use-job.js";
import { Location, TreePair, useSelection } from "../../ui/warehouse.js";
import type { Asked } from "../../worker/layout.js";
import { Comparison } from "./comparison.js";
import { Profile, showMe } from "./profile.js";

/** Typing goes on for a while, and each start of a worker is wasted if it does. */
const PAUSE_MS = 500;

/** The names near the selection at once, and all of them when another worker has placed them. */
function usePlaced(profile: Asked | undefined, names: string, selected: string | undefined) {
  const first = useAnswer(
    async () =>
      profile ? { profile, names, trees: await engine.placeFirst(profile, names, selected) } : undefined,
    [profile, names],
  );
  const part = first.value?.trees.unplaced ? first.value : undefined;
  const all = useJob(
    part && (async (call) => ({ part, trees: await call.placeAll(part.profile, part.names) })),
    [part],
    PAUSE_MS,
  );
  if (all?.stage === "done" && all.result.part === part)
    return { trees: all.result.trees, call: all.worker.call, failure: first.failure };
  return {
    trees: first.value?.trees,
    call: engine,
    failure: all?.stage === "failed" ? all.failure : first.failure,
  };
}

export function LayoutView(props: ViewProps) {
  const { state, dispatch } = props;
  const { value: checked, failure } = useAnswer(
    async () => ({ ...(await engine.check(state.profile, state.release)), release: state.release }),
    [state.profile, state.release],
  );
  const report = checked?.reports[state.warehouse ?? 0] ?? checked?.reports[0];
  const accepted = report?.["storage-profile"];

  // While the text is half typed, the paths of its last accepted form stay on screen.
  const usable = useRef<Asked>(undefined);
  if (checked && accepted)
    usable.current = {
      text: checked.reports.length > 1 ? JSON.stringify(report.start) : checked.text,
      release: checked.release,
    };
  const profile = useMemo(() => usable.current, [usable.current?.text, usable.current?.release]);

  const placed = usePlaced(profile, state.names, state.selected?.layout);
  const { trees } = placed;
  const selection = useSelection(trees, "layout", props);

  return (
    <div class="split results-first">
      <div class="stack">
        <Failed failure={failure} />
        <Profile {...props} checked={checked} report={report} />
        {accepted && trees && trees.diagnostics.length > 0 && (
          <Card title="Findings on your tables">
            <Findings diagnostics={trees.diagnostics} onWitness={showMe(dispatch)} />
          </Card>
        )}
      </div>
      <div class={accepted ? "stack" : "stack stale"}>
        {checked && !accepted && (
          <p class="hint">
            {trees
              ? "These paths are those of the last accepted profile."
              : "Paths appear once the profile is accepted."}
          </p>
        )}
        {trees && <Location selection={selection} describe={placed.call.describeName} />}
        {trees && (
          <TreePair
            trees={trees}
            selection={selection}
            hint={trees.unplaced ? `placing ${count(trees.unplaced, "more name")}…` : undefined}
          />
        )}
        <Card title="Your tables" hint="type your own, one a line, as namespace.table">
          <Editor
            label="Table names"
            class="short"
            syntax="text"
            text={state.names}
            onChange={(text) => dispatch({ type: "editNames", text })}
          />
          <Failed failure={placed.failure} />
        </Card>
        {profile && <Comparison profile={profile} {...props} />}
      </div>
    </div>
  );
}
