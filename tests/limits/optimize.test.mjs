import assert from "node:assert/strict";
import * as lancedb from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { connect } from "lakepath";
import { tempDir } from "../support/files.mjs";
import { capped } from "./capped.mjs";

/** Rows of 4 KiB. */
function vectors(first, length) {
  const child = arrow.makeData({
    type: new arrow.Float32(),
    data: new Float32Array(length * 1024).fill(first),
  });
  const type = new arrow.FixedSizeList(1024, new arrow.Field("item", child.type, true));
  const id = arrow.makeVector(Int32Array.from({ length }, (_, index) => first + index));
  return new arrow.Table({ id, vector: arrow.makeVector(arrow.makeData({ type, length, child })) });
}

const HOST = { host: 1024 };

capped(
  "optimize rewrites a fragment of 128 MiB in a module of 64",
  async () => {
    const root = tempDir();
    const theirs = await (await lancedb.connect(root)).createTable("t", vectors(0, 32_768));
    await theirs.delete("id = 7");
    const table = await (await connect(root)).openTable("t");
    assert.ok((await table.optimize()).compaction.fragmentsAdded > 10);
    assert.equal(await table.countRows("id >= 0"), 32_767);
  },
  HOST,
);

capped(
  "optimize merges 128 MiB of small fragments in a module of 64",
  async () => {
    const table = await (await connect(tempDir())).createTable("t", arrow.tableToIPC(vectors(0, 512)));
    for (let part = 1; part < 64; part++) await table.add(arrow.tableToIPC(vectors(part * 512, 512)));
    assert.equal((await table.optimize()).compaction.fragmentsRemoved, 64);
    assert.equal(await table.countRows("id >= 0"), 32_768);
  },
  HOST,
);
