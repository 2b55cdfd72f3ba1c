import type { Answered } from "../../engine.js";
import { Card, Notice, Prose } from "../../ui/controls.js";
import { bytes, count } from "../../ui/format.js";

type Result = Answered<"audit">;

const STATES = {
  live: "Live",
  "soft-deleted": "Soft-deleted",
  unclaimed: "Unclaimed",
  unknown: "Unknown",
} as const;

export function Summary({
  result: { totals, summary, caveats },
  onChoose,
}: {
  result: Result;
  onChoose(filter: string): void;
}) {
  const figures = [
    { state: "", title: "In the listing", ...totals },
    ...Object.entries(STATES).map(([state, title]) => ({
      state,
      title,
      ...summary[state as keyof typeof STATES],
    })),
  ];
  return (
    <section class="card leading" aria-label="Totals">
      <div class="figures">
        {figures.map((figure) => (
          <button
            key={figure.title}
            type="button"
            data-state={figure.state}
            onClick={() => onChoose(figure.state)}
          >
            <span class="title">{figure.title}</span>
            <strong>{bytes(figure.bytes)}</strong>
            <span class="hint">{count(figure.objects, "object")}</span>
          </button>
        ))}
      </div>
      {caveats.length > 0 && (
        <Notice severity="note">
          {caveats.map((caveat) => (
            <p key={caveat} class="hint">
              <Prose text={caveat} />
            </p>
          ))}
        </Notice>
      )}
    </section>
  );
}

export function Concerns({ result: { warnings, overlaps, unreadable } }: { result: Result }) {
  const more = ({ count, first }: { count: number; first: unknown[] }, what: string) =>
    count > first.length ? [`${count - first.length} more ${what}: \`lakepath audit\` lists them`] : [];
  const concerns = [
    ...warnings,
    ...overlaps.first.map(([outer, inner]) => `The folders of \`${outer}\` and \`${inner}\` overlap`),
    ...more(overlaps, "overlaps"),
    ...unreadable.first.map(({ file, line, cause }) => `${file}, line ${line}: ${cause}`),
    ...more(unreadable, "unreadable lines"),
  ];
  if (concerns.length === 0) return null;
  return (
    <Card title="Warnings">
      <ul class="findings">
        {concerns.map((text, index) => (
          <li key={index}>
            <Notice severity="warning">
              <Prose text={text} />
            </Notice>
          </li>
        ))}
      </ul>
    </Card>
  );
}
