import { useRef, useState } from "preact/hooks";
import { engine } from "../../engine.js";
import type { ViewProps } from "../../state/state.js";
import { Card, Failed } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { Findings } from "../../ui/findings.js";
import { useAnswer } from "../../ui/hooks.js";
import { Location, TreePair, useSelection } from "../../ui/warehouse.js";
import { Comparison } from "./comparison.js";
import { Profile, showMe } from "./profile.js";

export function LayoutView({ state, update }: ViewProps) {
  const { value: checked, failure } = useAnswer(() => engine.check(state.profile), [state.profile]);
  const [chosen, setChosen] = useState(0);
  const report = checked?.reports[chosen] ?? checked?.reports[0];
  const accepted = report?.["storage-profile"];

  // While the text is half typed, the paths of its last accepted form stay on screen.
  const usable = useRef<string>(undefined);
  if (checked && accepted)
    usable.current = checked.reports.length > 1 ? JSON.stringify(accepted) : checked.text;
  const profile = usable.current;

  const placed = useAnswer(
    () => (profile ? engine.placeNames(profile, state.names) : undefined),
    [profile, state.names],
  );
  const trees = placed.value;
  const selection = useSelection(trees);

  return (
    <div class="split results-first">
      <div class="stack">
        <Failed failure={failure} />
        <Profile state={state} update={update} checked={checked} report={report} onChoose={setChosen} />
        {accepted && trees && trees.diagnostics.length > 0 && (
          <Card title="Findings on your tables">
            <Findings diagnostics={trees.diagnostics} onWitness={showMe(update)} />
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
        {trees && <Location selection={selection} describe={engine.describeName} />}
        {trees && <TreePair trees={trees} selection={selection} />}
        <Card title="Your tables" hint="type your own, one a line, as namespace.table">
          <Editor
            label="Table names"
            class="short"
            syntax="text"
            text={state.names}
            onChange={(names) => update({ names })}
          />
          <Failed failure={placed.failure} />
        </Card>
        {profile && <Comparison profile={profile} state={state} update={update} />}
      </div>
    </div>
  );
}
