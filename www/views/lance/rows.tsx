import { useRef, useState } from "preact/hooks";
import { type Answered, engine } from "../../engine.js";
import { Button, Card, Failed, Table, Waiting } from "../../ui/controls.js";
import { Form, SelectField, TextField } from "../../ui/fields.js";
import { count } from "../../ui/format.js";
import { useAnswer } from "../../ui/hooks.js";
import type { Distance, RowsQuestion } from "../../worker/lance-rows.js";
import type { Shown } from "../../worker/lance-shown.js";
import { toFailure } from "../../worker/protocol.js";
import type { Recorder } from "./requests.js";

type Page = Answered<"tableRows">;

const DISTANCES = { "": "The index's, or else l2", l2: "l2", cosine: "cosine", dot: "dot" };

function summaryOf({ start, rows, hasMore, columnsLeftOut }: Page, { filter, near }: RowsQuestion): string {
  if (rows.length === 0)
    return filter.trim() && start === 0 ? "No row passes the filter." : "There are no rows here.";
  const order = near ? `, nearest by ${near.column} first` : "";
  const left =
    columnsLeftOut > 0 ? ` ${count(columnsLeftOut, "more column")} can be named under Columns.` : "";
  return `Rows ${start + 1} to ${start + rows.length}${order}${hasMore ? ", and there are more" : ""}.${left}`;
}

function Grid({ page, onNear }: { page: Page; onNear(column: string, vector: number[]): void }) {
  const isSearch = page.rows[0]?.distance !== undefined;
  return (
    <Table label="Rows" columns={[...(isSearch ? ["Distance"] : []), ...page.columns]}>
      {page.rows.map(({ cells, distance }, index) => (
        <tr key={index}>
          {isSearch && <td>{distance}</td>}
          {cells.map(({ text, vector }, at) => {
            const column = page.columns[at] ?? "";
            return (
              <td key={column}>
                {vector && (
                  <Button
                    label={`Nearest to row ${page.start + index + 1} by ${column}`}
                    onClick={() => onNear(column, vector)}
                  >
                    Nearest
                  </Button>
                )}
                {text === null ? <i class="hint">null</i> : <bdi>{text}</bdi>}
              </td>
            );
          })}
        </tr>
      ))}
    </Table>
  );
}

/** The rows of the version that the details show. `shown` is absent while those are read. */
export function Rows({ name, shown, record }: { name: string; shown: Shown | undefined; record: Recorder }) {
  const [typed, setTyped] = useState({ filter: "", columns: "" });
  const [question, setQuestion] = useState<RowsQuestion>({ ...typed, page: 0 });
  const summary = useRef<HTMLParagraphElement>(null);
  const { value } = useAnswer(async () => {
    if (!shown) return undefined;
    const listener = record(`${question.near ? "Search" : "Read rows of"} ${name}`);
    const outcome = await engine.tableRows(shown, question, listener).then(
      (page) => ({ page, failure: undefined }),
      (thrown) => ({ page: undefined, failure: toFailure(thrown) }),
    );
    return { shown, question, ...outcome };
  }, [shown, question]);
  const answer = value?.shown === shown && value?.question === question ? value : undefined;
  const page = answer?.page;
  const { near } = question;

  /** For a button that goes away with the rows, and would take the focus with it. */
  function turnTo(change: Partial<RowsQuestion>): void {
    setQuestion({ ...question, page: 0, ...change });
    summary.current?.focus();
  }

  return (
    <Card title={`Rows of ${name}`} hint={shown?.read && `Version ${shown.read.version}`} class="rows">
      <Form onSubmit={() => setQuestion({ ...question, ...typed, page: 0 })}>
        <TextField
          label="Filter"
          placeholder="SQL, such as id < 10 AND text LIKE '%lakes%'"
          value={typed.filter}
          onChange={(filter) => setTyped({ ...typed, filter })}
        />
        <TextField
          label="Columns"
          placeholder="All, or names with commas between"
          value={typed.columns}
          onChange={(columns) => setTyped({ ...typed, columns })}
        />
        {near && (
          <SelectField
            label="Distance"
            options={DISTANCES}
            value={near.distance ?? ""}
            onChange={(distance) =>
              setQuestion({
                ...question,
                page: 0,
                near: { ...near, distance: (distance as Distance) || undefined },
              })
            }
          />
        )}
        <div class="actions">
          {near && <Button onClick={() => turnTo({ near: undefined })}>Back to stored order</Button>}
          <Button primary>Show rows</Button>
        </div>
      </Form>
      <div class="toolbar">
        <p ref={summary} class="hint" role="status" tabIndex={-1}>
          {page && summaryOf(page, question)}
        </p>
        <Button disabled={question.page === 0} onClick={() => turnTo({ page: question.page - 1 })}>
          Previous rows
        </Button>
        <Button disabled={!page?.hasMore} onClick={() => turnTo({ page: question.page + 1 })}>
          Next rows
        </Button>
      </div>
      {!answer && <Waiting label="Reading rows…" onCancel={() => engine.cancelRequests()} />}
      <Failed failure={answer?.failure} />
      {page && page.rows.length > 0 && (
        <Grid page={page} onNear={(column, vector) => turnTo({ near: { ...near, column, vector } })} />
      )}
    </Card>
  );
}
