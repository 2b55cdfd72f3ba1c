import type { Growth as Row, TableGrowth } from "lakepath";
import { useState } from "preact/hooks";
import type { Answered } from "../../engine.js";
import { Button, Card, Notice, Table, Waiting } from "../../ui/controls.js";
import { FileDrop } from "../../ui/file-drop.js";
import { bytes, download } from "../../ui/format.js";
import { useJob } from "../../ui/use-job.js";
import { More } from "./orphans-result.js";
import { Stopped } from "./stopped.js";

const PARTS: Record<string, string> = { other: "not looked into", history: "history, within needed" };

const signed = (size: number): string => `${size < 0 ? "-" : size > 0 ? "+" : ""}${bytes(Math.abs(size))}`;

function noteOf({ change, "old-name": oldName }: Partial<TableGrowth>): string {
  return [change !== "renamed" && change, oldName && `was ${oldName}`].filter(Boolean).join(", ");
}

function Changes({ by, rows }: { by: string; rows: Row[] }) {
  const sizes = ["Before", "After", "Growth"].map((title) => (
    <th key={title} class="number">
      {title}
    </th>
  ));
  return rows.length > 0 ? (
    <Table label={`Growth by ${by.toLowerCase()}`} columns={[by, ...sizes]}>
      {rows.map((row, index) => (
        <tr key={index}>
          <td class="wraps">
            <bdi>{row.name || "(the root)"}</bdi> <bdi class="hint">{noteOf(row)}</bdi>
          </td>
          <td class="number">{bytes(row["old-bytes"])}</td>
          <td class="number">{bytes(row["new-bytes"])}</td>
          <td class="number">{signed(row.growth)}</td>
        </tr>
      ))}
    </Table>
  ) : null;
}

function Result({ changes }: { changes: Answered<"growth"> }) {
  const { total, summary, namespaces, tabulars, warnings } = changes;
  const timeOf = (report: typeof changes.old): string =>
    report["as-of"] ? `${report["as-of"].slice(0, 16).replace("T", " ")}Z` : "an unknown time";
  const parts = summary.filter(({ growth }) => growth !== 0);
  return (
    <>
      <Notice severity={warnings.length > 0 ? "warning" : "note"}>
        <p class="message">
          <bdi>{changes.new.warehouse}</bdi>: {signed(total.growth)}, from {bytes(total["old-bytes"])} at{" "}
          {timeOf(changes.old)} to {bytes(total["new-bytes"])} at {timeOf(changes.new)}.
        </p>
        {warnings.map((warning) => (
          <p key={warning}>{warning}</p>
        ))}
      </Notice>
      <Changes by="Kind" rows={parts.map((part) => ({ ...part, name: PARTS[part.name] ?? part.name }))} />
      <Changes by="Namespace" rows={namespaces.first} />
      <More list={namespaces} />
      <Changes by="Table" rows={tabulars.first} />
      <More list={tabulars} />
    </>
  );
}

/** `search` is the finished search for orphans on this page, which stands in for a new report. */
export function Growth({ search }: { search: { orphansJson(): Promise<string> } | undefined }) {
  const [older, setOlder] = useState<File>();
  const [newer, setNewer] = useState<File>();
  const [turn, setTurn] = useState(0);
  const reportOfSearch = async (): Promise<string> => (await search?.orphansJson()) ?? "";
  const job = useJob<Answered<"growth">>(
    older && (newer || search)
      ? async (call) => call.growth(older, newer ?? new File([await reportOfSearch()], "the search"))
      : undefined,
    [older, newer ?? search, turn],
  );
  return (
    <Card
      title="Growth"
      hint="between two reports of orphans"
      actions={
        <>
          {newer && search && <Button onClick={() => setNewer(undefined)}>Compare with the search</Button>}
          <Button
            icon="download"
            disabled={!search}
            onClick={async () => download("orphans.json", await reportOfSearch())}
          >
            Save the search's report
          </Button>
        </>
      }
    >
      <FileDrop
        label={`Old report${older ? `: ${older.name}` : ""}`}
        hint="Drop one that you saved here, or what lakepath orphans --json printed"
        accepts="file"
        onFiles={([file]) => setOlder(file)}
      />
      <FileDrop
        label={`New report${newer ? `: ${newer.name}` : search ? ": the search above" : ""}`}
        hint="Drop a later one"
        accepts="file"
        onFiles={([file]) => setNewer(file)}
      />
      {job?.stage === "running" && <Waiting label="Comparing…" onCancel={job.worker.stop} />}
      {job?.stage === "failed" && (
        <Stopped what="comparison" failure={job.failure} onAgain={() => setTurn(turn + 1)} />
      )}
      {job?.stage === "done" && <Result changes={job.result} />}
    </Card>
  );
}
