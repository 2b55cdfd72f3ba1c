import type { Decision, Reason, RoutePlan, RouteRefusal } from "lakepath";
import { engine } from "../../engine.js";
import type { ViewProps } from "../../state/reducer.js";
import { Card, Facts, Failed, Notice, Prose } from "../../ui/controls.js";
import { Editor } from "../../ui/editor.js";
import { SelectField, TextField } from "../../ui/fields.js";
import { json, parsedJson } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import { Icon } from "../../ui/icon.js";

type Routed = RoutePlan | RouteRefusal;

const PLATFORMS = { posix: "Linux or macOS", windows: "Windows" };

export function Routing({ state: { uri, options }, dispatch }: ViewProps) {
  const { value, failure } = useAnswer(() => engine.route(uri, options), [uri, options]);
  const given = parsedJson(options);
  return (
    <div class="split">
      <Card title="Connection" hint="Nothing is opened">
        <div class="fields">
          <TextField
            label="Connection string"
            value={uri}
            onChange={(uri) => dispatch({ type: "editUri", uri })}
          />
          <SelectField
            label="Platform"
            options={PLATFORMS}
            value={String(Object(given).platform ?? "posix")}
            disabled={!given}
            onChange={(platform) =>
              dispatch({ type: "editOptions", text: json({ ...Object(given), platform }) })
            }
          />
        </div>
        <Editor
          label="Options as JSON"
          class="short"
          text={options}
          onChange={(text) => dispatch({ type: "editOptions", text })}
        />
        <Failed failure={failure} />
        {value && !failure && <Outcome routed={value} />}
      </Card>
      <Card title="The route LanceDB takes" class={failure && "stale"}>
        {value && <Diagram routed={value} />}
      </Card>
    </div>
  );
}

function Outcome({ routed }: { routed: Routed }) {
  if ("error" in routed) {
    return (
      <Notice severity="error">
        <p class="message">LanceDB refuses this with {routed.error}</p>
        <p class="help">
          <Prose text={routed.message} />
        </p>
      </Notice>
    );
  }
  const rows = [
    ...Object.entries(routed.properties),
    ...Object.entries(routed["new-table"]),
    ["table URI", routed["table-uri"]?.join("NAME.lance")] as const,
  ];
  return (
    <>
      <Notice severity="check">LanceDB takes the {routed.route} route.</Notice>
      <h3>Derived properties</h3>
      <Facts
        rows={rows.map(([name, value]) => [name, value == null ? null : <code>{String(value)}</code>])}
      />
      {routed["read-only"] && <Notice severity="note">{routed["read-only"]}</Notice>}
    </>
  );
}

/** The two forks that choose among the three routes, and the further checks on the way taken. */
function Diagram({ routed }: { routed: Routed }) {
  const answerTo = (decision: Decision) =>
    routed.reasons.find((reason) => reason.decision === decision)?.answer;
  const [remote, manifest] = [answerTo("remote"), answerTo("manifest")];
  const end = (taken: boolean) => (taken ? ("error" in routed ? "refused" : "taken") : "");
  return (
    <div class="routing">
      <svg
        class="diagram"
        viewBox="0 0 420 250"
        role="img"
        aria-label={"error" in routed ? "The connection is refused" : `The ${routed.route} route is taken`}
      >
        <Edge d="M210 36V58" taken />
        <Edge d="M140 76H78q-10 0-10 10V196" taken={remote === true} answer={["yes", 104, 69]} />
        <Edge d="M210 94V128" taken={remote === false} answer={["no", 225, 115]} />
        <Edge d="M210 164V196" taken={manifest === true} answer={["yes", 227, 184]} />
        <Edge d="M280 146h62q10 0 10 10V196" taken={manifest === false} answer={["no", 314, 139]} />
        <Box x={210} y={4} height={32} width={100} title="connect()" state="passed" />
        <Box x={210} y={58} title="Starts with “db”?" state="passed" />
        <Box x={210} y={128} title="Manifest enabled?" state={manifest === undefined ? "" : "passed"} />
        <Box
          x={68}
          y={196}
          width={128}
          height={50}
          title="Remote"
          detail="a REST server"
          state={end(remote === true)}
        />
        <Box
          x={210}
          y={196}
          width={128}
          height={50}
          title="Namespace"
          detail="the __manifest table"
          state={end(manifest === true)}
        />
        <Box
          x={352}
          y={196}
          width={128}
          height={50}
          title="Listing"
          detail="*.lance folders"
          state={end(manifest === false)}
        />
      </svg>
      <ol class="trail">
        {routed.reasons.map((reason) => (
          <Stop
            key={reason.decision}
            reason={reason}
            refuses={"error" in routed && reason === routed.reasons.at(-1)}
          />
        ))}
      </ol>
    </div>
  );
}

function Edge({
  d,
  taken,
  answer,
}: {
  d: string;
  taken: boolean;
  answer?: [text: string, x: number, y: number];
}) {
  return (
    <g class={taken ? "edge taken" : "edge"}>
      <path d={d} />
      {answer && (
        <text x={answer[1]} y={answer[2]}>
          {answer[0]}
        </text>
      )}
    </g>
  );
}

interface BoxProps {
  x: number;
  y: number;
  width?: number;
  height?: number;
  title: string;
  detail?: string;
  state: string;
}

function Box({ x, y, width = 140, height = 36, title, detail, state }: BoxProps) {
  return (
    <g class={`box ${state}`} transform={`translate(${x} ${y})`}>
      <rect x={-width / 2} width={width} height={height} rx={detail ? 8 : height / 2} />
      <text y={detail ? 21 : height / 2 + 4}>{title}</text>
      <text y={38} class="detail">
        {detail}
      </text>
    </g>
  );
}

function Stop({ reason, refuses }: { reason: Reason; refuses: boolean }) {
  return (
    <li class={refuses ? "refused" : undefined}>
      <Icon name={refuses ? "error" : "chevron"} />
      <div>
        {reason.question} <strong>{reason.answer ? "Yes" : "No"}</strong>
        <p class="help">
          <Prose text={reason.effect} />
        </p>
      </div>
    </li>
  );
}
