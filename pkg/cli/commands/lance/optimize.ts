import { command, type ExitStatus } from "../../command.js";
import { single } from "../../options.js";
import { counted, plain } from "../../terminal.js";
import { CARE_DETAILS, CARE_OPTIONS, careFor, namespaceOf } from "./care.js";
import { CONNECT_OPTIONS } from "./open.js";
import { openTable } from "./table-command.js";

export const optimizeCommand = command({
  name: "lance optimize",
  operands: "ROOT [ID]",
  summary: "Merge a table's small fragments, rewrite those with deleted rows, and clean up",
  details: `The rows stay as they are. Old versions then go as with lance cleanup, whose --dry-run counts them, and a reader that is still on one fails. Fragments that an index covers are left. ${CARE_DETAILS}`,
  options: {
    "older-than": single("AGE", "A version stays this long after a newer one replaced it (7d)"),
    ...CARE_OPTIONS,
    ...CONNECT_OPTIONS,
  },
  examples: [
    "lance optimize ./data prod/items",
    "lance optimize ./data prod/items --older-than 12h",
    "lance optimize ./data --all --max-calls 5000",
  ],
  async run(invocation): Promise<ExitStatus> {
    const { terminal } = invocation;
    const cleanupOlderThan = invocation.options["older-than"];
    const namespace = namespaceOf(invocation);
    if (namespace)
      return careFor(invocation, false, (db, budget) =>
        db.optimizeTables(namespace, { cleanupOlderThan, ...budget }),
      );
    const table = await openTable(invocation);
    const { compaction, prune, left, retained } = await table.optimize({ cleanupOlderThan });
    if (invocation.json) {
      terminal.printJson({
        version: await table.version(),
        "fragments-removed": compaction.fragmentsRemoved,
        "fragments-added": compaction.fragmentsAdded,
        "versions-removed": prune.oldVersionsRemoved,
        "bytes-removed": prune.bytesRemoved,
        left: left.map(({ deletedRows, ...rest }) => ({ ...rest, "deleted-rows": deletedRows })),
        retained,
      });
      return 0;
    }
    terminal.print(
      compaction.fragmentsRemoved === 0
        ? "Rewrote no fragments"
        : `Rewrote ${counted(compaction.fragmentsRemoved, "fragment")} as ${compaction.fragmentsAdded}`,
    );
    terminal.print(
      `Deleted ${counted(prune.oldVersionsRemoved, "version")}, ${counted(prune.bytesRemoved, "byte")}`,
    );
    for (const { message } of [...left, ...retained])
      terminal.print(`${terminal.paint("blue", "note")}: ${plain(message)}`);
    return 0;
  },
});
