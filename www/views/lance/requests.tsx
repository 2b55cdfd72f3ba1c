import type { StorageRequest } from "lakepath/testing";
import { Card } from "../../ui/controls.js";
import { count } from "../../ui/format.js";

export interface LoggedAction {
  number: number;
  title: string;
  requests: StorageRequest[];
}

/** Gives the listener that logs an action's requests under this title. */
export type Recorder = (title: string) => (requests: StorageRequest[]) => void;

const MOST_SHOWN = 200;

export function RequestLog({ actions }: { actions: LoggedAction[] }) {
  return (
    <Card title="Storage requests" hint="Newest first">
      <div class="log">
        {actions.map(({ number, title, requests }, index) => {
          const writes = requests.filter(({ method }) => method === "put" || method === "delete").length;
          return (
            <details key={number} open={index === 0}>
              <summary>
                {title}
                <span class="hint">
                  {count(requests.length - writes, "read")}, {count(writes, "write")}
                </span>
              </summary>
              <ol>
                {requests.slice(0, MOST_SHOWN).map(({ method, key }, at) => (
                  <li key={at}>
                    <span class={`method ${method}`}>{method}</span> <code>{key || "/"}</code>
                  </li>
                ))}
                {requests.length > MOST_SHOWN && <li>and {requests.length - MOST_SHOWN} more</li>}
              </ol>
            </details>
          );
        })}
      </div>
    </Card>
  );
}
