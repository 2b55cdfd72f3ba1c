import type { Ref } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Engine } from "../../engine.js";
import { Button, Card, Table } from "../../ui/controls.js";
import { TextField } from "../../ui/fields.js";
import { bytes, download } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import type { Order } from "../../worker/audit.js";

const PAGE = 100;
const COLUMNS: [Order["by"], string][] = [
  ["name", "Table or folder"],
  ["state", "State"],
  ["objects", "Objects"],
  ["bytes", "Size"],
  ["newest", "Newest"],
];
const TONES = { live: "good", "soft-deleted": "warn", unclaimed: "warn", unknown: "" };
const MAY_BE_READ = "A table may still read these files. The search for orphans below tells";

interface FoldersProps {
  call: Engine["call"];
  filter: string;
  onFilter(filter: string): void;
  /** Gets the element above the rows, to scroll to. */
  top: Ref<HTMLDivElement>;
}

export function Folders({ call, filter, onFilter, top }: FoldersProps) {
  const [order, setOrder] = useState<Order>({ by: "bytes", descending: true });
  const [start, setStart] = useState(0);
  useEffect(() => setStart(0), [filter, order]);
  const { value } = useAnswer(() => call.auditRows(filter, order, start, PAGE), [call, filter, order, start]);
  const total = value?.total ?? 0;

  const heading = ([by, title]: (typeof COLUMNS)[number], index: number) => {
    const isNumber = index > 1;
    const sorted = order.descending ? "descending" : "ascending";
    return (
      <th key={by} class={isNumber ? "number" : undefined} aria-sort={order.by === by ? sorted : undefined}>
        <button
          class="sorter"
          type="button"
          onClick={() => setOrder({ by, descending: order.by === by ? !order.descending : isNumber })}
        >
          {title}
        </button>
      </th>
    );
  };
  return (
    <Card
      title="Tables and folders"
      actions={
        <Button icon="download" onClick={async () => download("audit.csv", await call.auditCsv(filter))}>
          CSV
        </Button>
      }
    >
      <div ref={top} class="fields" tabIndex={-1}>
        <TextField label="Filter by name, location or state" value={filter} onChange={onFilter} />
      </div>
      <Table label="Tables and folders" columns={COLUMNS.map(heading)}>
        {value?.rows.map((row, index) => (
          <tr key={index}>
            <td class="wraps">
              <bdi>{row.name}</bdi>
              <p class="hint">{row.state === "unclaimed" ? MAY_BE_READ : row.note}</p>
            </td>
            <td>
              <span class={`pill ${TONES[row.state]}`}>{row.state}</span>
            </td>
            <td class="number">{row.objects.toLocaleString("en")}</td>
            <td class="number">{bytes(row.bytes)}</td>
            <td class="number">{row.newest?.slice(0, 10)}</td>
          </tr>
        ))}
      </Table>
      <footer class="actions">
        <span class="hint">
          {Math.min(start + 1, total)} to {Math.min(start + PAGE, total)} of {total.toLocaleString("en")}
        </span>
        <Button disabled={start === 0} onClick={() => setStart(start - PAGE)}>
          Previous
        </Button>
        <Button disabled={start + PAGE >= total} onClick={() => setStart(start + PAGE)}>
          Next
        </Button>
      </footer>
    </Card>
  );
}
