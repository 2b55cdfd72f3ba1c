import type { ViewProps } from "../../state/reducer.js";
import { Database } from "./database.js";
import { Routing } from "./routing.js";

export function LanceView(props: ViewProps) {
  return (
    <div class="stack">
      <Routing {...props} />
      <Database />
    </div>
  );
}
