import type { Preview, Segment } from "lakepath";
import { Fragment } from "preact";
import { CopyButton } from "./controls.js";

/** A location, each segment in the colour of the rule that made it. */
export function Path({ segments }: { segments: Segment[] }) {
  return (
    <code class="path">
      {segments.map(({ text, rule, reason }, index) => (
        <Fragment key={index}>
          {index > 0 && "/"}
          <span class={rule} title={reason}>
            {text}
          </span>
        </Fragment>
      ))}
    </code>
  );
}

/** A location, and the reason for each of its segments. */
export function ExplainedPath({ segments }: { segments: Segment[] }) {
  return (
    <div class="explained">
      <Path segments={segments} />
      <ol aria-label="Where each segment comes from">
        {segments
          .filter(({ reason }) => reason)
          .map(({ rule, reason }, index) => (
            <li key={index} class={rule}>
              <span class="hint">{reason}</span>
            </li>
          ))}
      </ol>
    </div>
  );
}

export function CopyPath({ preview }: { preview: Preview }) {
  if (preview.error !== undefined) return null;
  return (
    <>
      <CopyButton text={() => preview.location}>Location</CopyButton>
      <CopyButton text={() => preview.key}>Key</CopyButton>
      <CopyButton text={() => preview["list-prefix"]}>List prefix</CopyButton>
    </>
  );
}
