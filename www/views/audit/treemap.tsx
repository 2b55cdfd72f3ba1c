import { useState } from "preact/hooks";
import type { Engine } from "../../engine.js";
import { Button, Card } from "../../ui/controls.js";
import { bytes } from "../../ui/format.js";
import { useAnswer, useSize } from "../../ui/hooks.js";

const FAMILIES = 5;
/** Smaller tiles show no text. */
const [LABEL_WIDTH, LABEL_HEIGHT] = [44, 20];

export function Treemap({ call, onChoose }: { call: Engine["call"]; onChoose(filter: string): void }) {
  const [path, setPath] = useState<string[]>([]);
  const [ref, size] = useSize<HTMLDivElement>();
  const { value: tiles = [] } = useAnswer(
    () => call.auditTiles(path, size.width, size.height),
    [call, path, size],
  );
  return (
    <Card
      title="Bytes by namespace and table"
      hint={path.join(".") || "Click a namespace to open it"}
      actions={
        path.length > 0 && (
          <Button icon="undo" onClick={() => setPath(path.slice(0, -1))}>
            Up
          </Button>
        )
      }
    >
      <div ref={ref} class="treemap">
        {tiles.map(({ label, name, state, box: [left, top, width, height], ...tile }, index) => (
          <button
            key={index}
            type="button"
            class={tile.frames ? "frame" : "tile"}
            data-state={state}
            data-family={tile.family % FAMILIES}
            title={`${name ?? label}: ${bytes(tile.bytes)}${name ? `, ${state}` : ""}`}
            style={{ left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` }}
            onClick={() => (tile.path ? setPath(tile.path) : onChoose(name ?? ""))}
          >
            {width > LABEL_WIDTH && height > LABEL_HEIGHT && (
              <>
                <bdi>
                  {label}
                  {tile.path && !tile.frames && " ›"}
                </bdi>{" "}
                {(tile.frames
                  ? width > 3 * LABEL_WIDTH
                  : width > 1.5 * LABEL_WIDTH && height > 2 * LABEL_HEIGHT) && (
                  <small>{bytes(tile.bytes)}</small>
                )}
              </>
            )}
          </button>
        ))}
      </div>
    </Card>
  );
}
