import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Answered } from "../../engine.js";
import { Card } from "../../ui/controls.js";
import { Icon } from "../../ui/icon.js";

interface TimelineProps {
  timeline: NonNullable<Answered<"replay">>["timeline"] | undefined;
  /** What the steps start from. */
  start: string;
  total: number;
  position: number;
  onPosition(position: number): void;
  actions: ComponentChildren;
  children: ComponentChildren;
}

export function Timeline({ timeline, start, total, position, onPosition, actions, children }: TimelineProps) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>("[aria-current]");
    if (current && list.current) list.current.scrollTop = current.offsetTop - list.current.clientHeight / 2;
  }, [timeline, position]);

  const entry = (number: number, body: ComponentChildren, isRefused = false) => (
    <li key={number} class={[number > position && "ahead", isRefused && "refused"].filter(Boolean).join(" ")}>
      <button
        type="button"
        aria-current={number === position ? "step" : undefined}
        onClick={() => onPosition(number)}
      >
        <span class="dot">{number || <Icon name="warehouse" />}</span>
        <span>{body}</span>
      </button>
    </li>
  );
  return (
    <Card title="Timeline" actions={actions}>
      <label class="scrubber">
        <span class="hint number">
          Step {position} of {total}
        </span>
        <input
          type="range"
          min={0}
          max={total}
          value={position}
          onInput={(event) => onPosition(event.currentTarget.valueAsNumber)}
        />
      </label>
      <ol ref={list} class="timeline">
        {entry(0, <span class="hint">{start}</span>)}
        {timeline?.steps.map(({ title, outcome, diagnostics }, index) => {
          const [op, subject] = title.split(/ (.*)/s);
          const error = outcome.error;
          const isUnmet = diagnostics.some(({ code }) => code === "failed-expectation");
          const remark = [error, isUnmet && "not as expected"].filter(Boolean).join(", ");
          const body = (
            <>
              <span class="op">{op?.replaceAll("-", " ")}</span> <bdi>{subject}</bdi>
              {remark && <small>{remark}</small>}
            </>
          );
          return entry(timeline.first + index + 1, body, remark !== "");
        })}
      </ol>
      <footer class="actions">{children}</footer>
    </Card>
  );
}
