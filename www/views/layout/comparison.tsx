import type { ComparedLayout as Side } from "lakepath";
import type { ComponentChildren } from "preact";
import { engine } from "../../engine.js";
import type { ViewProps } from "../../state/reducer.js";
import { Card, Notice, Prose, Table } from "../../ui/controls.js";
import { useAnswer } from "../../ui/hooks.js";
import { Icon } from "../../ui/icon.js";
import { LayoutFields } from "../../ui/layout-fields.js";
import { Path } from "../../ui/path.js";
import type { Asked } from "../../worker/layout.js";

/** The move table and the paths of the profile's layout, beside those of another. */
export function Comparison({ profile, state: { other, names }, dispatch }: ViewProps & { profile: Asked }) {
  const { value } = useAnswer(() => engine.compare(profile, other, names), [profile, other, names]);
  const sides = value?.sides;
  const refusal = sides?.[1].result;
  const rows = (titles: string[], cell: (side: Side, index: number) => ComponentChildren) =>
    titles.map((title, index) => (
      <tr key={title}>
        <th scope="row">{title}</th>
        {sides?.map((side, column) => (
          <td key={column}>{cell(side, index)}</td>
        ))}
      </tr>
    ));
  return (
    <Card title="What you can still change" hint="under your layout, and under another" class="comparison">
      <div class="fields">
        <LayoutFields
          prefix="Other"
          layout={other}
          onChange={(layout) => dispatch({ type: "compareWith", layout })}
        />
      </div>
      {refusal?.error !== undefined && (
        <Notice severity="error">
          Lakekeeper refuses the other layout: <Prose text={refusal.message} />
        </Notice>
      )}
      {sides && (
        <Table label="Moves and paths" columns={["Action or table", "Your layout", "Other layout"]}>
          {rows(
            sides[0].moves.map(({ action }) => action),
            ({ moves }, index) => (
              <Move rule={moves[index]} />
            ),
          )}
          {rows(
            sides[0].paths.map(({ name }) => name),
            ({ paths }, index) => (
              <Placed path={paths[index]} />
            ),
          )}
        </Table>
      )}
      {value && value.total > value.compared && (
        <footer class="hint">
          These are the first {value.compared} of your {value.total.toLocaleString("en")} names.
        </footer>
      )}
    </Card>
  );
}

function Move({ rule }: { rule: Side["moves"][number] | undefined }) {
  if (!rule) return null;
  return (
    <>
      <span class={rule.allowed ? "pill good" : "pill bad"}>
        <Icon name={rule.allowed ? "check" : "cross"} />
        {rule.allowed ? "allowed" : "refused"}
      </span>{" "}
      <span class="code">{rule.error}</span>
    </>
  );
}

function Placed({ path }: { path: Side["paths"][number] | undefined }) {
  if (!path) return null;
  return path.segments ? <Path segments={path.segments} /> : <span class="code">{path.error}</span>;
}
