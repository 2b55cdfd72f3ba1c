// Which of LanceDB's tables lakepath can write, and what `doctor` says of the others.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { connect } from "lakepath";
import { LANCEDBS, lakepath, lancedbJudge, needs, tempDir } from "../../support/index.mjs";

/** Whether the newest version's writer flags are those of stable row ids and an index of row addresses. */
function hasAddressFlag(root) {
  const folder = join(root, "t.lance/_versions");
  const [newest] = readdirSync(folder).sort();
  return readFileSync(join(folder, newest)).includes(Buffer.from([0x50, 0x82, 0x80, 0x10]));
}

describe("tables that LanceDB made", await needs(LANCEDBS[0]), () => {
  const lancedb = lancedbJudge(LANCEDBS[0], "lance_types.py");

  for (const indexType of ["BTREE", "BITMAP", "ZONEMAP"]) {
    test(`a ${indexType} index over stable row ids stays right through each kind of write`, async () => {
      const root = tempDir();
      const finds = async (ids, name = "t") =>
        assert.deepEqual(await lancedb("through_index", root, name, "n = 3"), { ids, usesIndex: true });
      await lancedb("create_indexed", root, indexType);
      assert.ok(hasAddressFlag(root));
      const db = await connect(root);
      const table = await db.openTable("t");
      await table.add([{ id: 30, n: 3 }]);
      assert.ok(hasAddressFlag(root));
      await finds([3, 13, 23, 30]);

      await table.checkout(2);
      await table.restore();
      await table.add([{ id: 31, n: 3 }]);
      await finds([3, 13, 23, 31]);
      await table.cleanupOldVersions({ olderThan: new Date(Date.now() + 1000) });
      assert.equal((await table.listVersions()).length, 1);
      await finds([3, 13, 23, 31]);

      const clone = await db.cloneTable("copy", join(root, "t.lance"));
      await clone.add([{ id: 32, n: 3 }]);
      await finds([3, 13, 23, 31, 32], "copy");
      await db.dropTable("copy");

      await lancedb("optimise", root);
      await table.checkoutLatest();
      await table.add([{ id: 33, n: 3 }]);
      await finds([3, 13, 23, 31, 33]);
      await table.add([{ id: 34, n: 3 }], { mode: "overwrite" });
      assert.ok(!hasAddressFlag(root));
      assert.deepEqual(await lancedb("through_index", root, "t", "n = 3"), { ids: [34], usesIndex: false });
    });
  }

  test("doctor gives the reason for each table that add refuses", async () => {
    const root = tempDir();
    await lancedb("create_unwritable", root);
    await lancedb("create_indexed", root, "BTREE");
    const { findings } = JSON.parse((await lakepath(["lance", "doctor", root, "--json"])).stdout);
    assert.deepEqual(
      findings.map(({ code, location }) => `${code} ${location}`),
      ["table-read-only legacy.lance", "column-read-only optional.lance", "table-read-only required.lance"],
    );
    const db = await connect(root);
    for (const { id, message } of findings.filter(({ code }) => code === "table-read-only"))
      await assert.rejects((await db.openTable(id[0])).add([{ id: 2 }]), (error) =>
        error.message.includes(message),
      );
    assert.match(findings[1].message, /column "flags" has type fixed_size_list:bool:1/);
    await (await db.openTable("optional")).add([{ id: 2 }]);
  });
});
