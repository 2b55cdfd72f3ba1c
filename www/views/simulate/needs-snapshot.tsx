import { useState } from "preact/hooks";
import { engine } from "../../engine.js";
import { ON_SNAPSHOT, type Scenario } from "../../state/state.js";
import { Button, Card, Failed, Notice } from "../../ui/controls.js";
import { FileDrop } from "../../ui/file-drop.js";
import { useTask } from "../../ui/hooks.js";

/** As in "the snapshot of demo, taken at…". Steps of the first release name none. */
export const snapshotOf = ({ name }: Pick<Scenario, "name">): string | undefined =>
  name?.startsWith(ON_SNAPSHOT) ? name.slice("On ".length) : undefined;

/** Steps from a link or an export wait here for the snapshot that they were made on. */
export function NeedsSnapshot({
  scenario,
  onScenario,
}: {
  scenario: Scenario;
  onScenario(scenario: Scenario): void;
}) {
  const [other, setOther] = useState<Scenario>();
  const [task, needed] = [useTask(), snapshotOf(scenario)];
  async function open(file: File): Promise<void> {
    const { scenario: given, isSnapshot } = await engine.openStart(file);
    if (!isSnapshot) throw new Error("That is no snapshot. `lakepath snapshot` makes one.");
    if (await engine.isMadeOn(scenario.name, given.name)) onScenario({ ...scenario, name: given.name });
    else setOther(given);
  }
  return (
    <Card title="A snapshot is needed" class="leading">
      <Notice severity="note">
        These steps run on {needed ?? "a snapshot that they do not name"}. No link or export carries it.
      </Notice>
      <FileDrop
        label="Drop or choose that snapshot"
        hint="It is read here, and never uploaded"
        accepts="file"
        onFiles={([file]) => file && task.run(() => open(file))}
      />
      <Failed failure={task.failure} />
      {other && (
        <Notice severity="warning">
          That file is {snapshotOf(other)}. The steps were made on other contents, so the answers may differ.
          <div class="actions">
            <Button onClick={() => onScenario({ ...scenario, name: other.name })}>
              Run the steps on it anyway
            </Button>
          </div>
        </Notice>
      )}
    </Card>
  );
}
