import assert from "node:assert/strict";
import { test } from "node:test";
import * as lancedb from "@lancedb/lancedb";
import { connect } from "lakepath";
import { LANCEDBS, needs, startPython, tempDir, tempFile } from "../../support/index.mjs";

const HOLDER = `
import datetime, json, sys
import lance, lancedb

root = sys.argv[1]
for line in sys.stdin:
    step = json.loads(line)
    if step == "create":
        table = lancedb.connect(root).create_table("t", [{"id": 0.0}])
    elif step == "clean":
        lance.dataset(f"{root}/t.lance").cleanup_old_versions(datetime.timedelta(0), delete_unverified=True)
    else:
        table.add([{"id": 3.0}])
    print(json.dumps(table.version))
`;

test(
  "an old LanceDB handle adds on top of lakepath's versions after a cleanup",
  await needs(LANCEDBS[0]),
  async () => {
    const root = tempDir();
    const holder = await startPython(LANCEDBS[0], [tempFile("holder.py", HOLDER), root]);
    try {
      await holder.ask("create");
      const table = await (await connect(root)).openTable("t");
      for (const id of [1, 2]) await table.add([{ id }]);
      await holder.ask("clean");
      assert.equal(await holder.ask("add"), 4);
      assert.equal(await (await (await lancedb.connect(root)).openTable("t")).countRows(), 4);
    } finally {
      await holder.stop();
    }
  },
);
