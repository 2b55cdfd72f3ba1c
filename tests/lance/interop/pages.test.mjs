// Every page encoding of formats 2.1 and 2.2, read whole and in scattered rows, and no more bytes than those need.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { connect } from "lakepath";
import { fileSystem } from "lakepath/node";
import { LANCEDBS, needs, ROOT, seeded, startPython, tempDir } from "../../support/index.mjs";

const ROWS = 5000;
const ENCODINGS = [
  "MiniBlock",
  "FullZip",
  "Constant",
  "InlineBitpacking",
  "OutOfLineBitpacking",
  "Rle",
  "ByteStreamSplit",
  "Fsst",
  "Lz4",
  "Zstd",
  "has_validity: true",
];

for (const release of LANCEDBS) {
  describe(`pages written by ${release}`, await needs(release), () => {
    let lance;
    before(async () => {
      lance = await startPython(release, ["-B", join(ROOT, "tests/lance/interop/pages.py")]);
    });
    after(() => lance.stop());

    for (const format of ["2.1", "2.2"]) {
      test(`any rows of every encoding in format ${format}`, async () => {
        const root = tempDir();
        const location = join(root, "t.lance");
        const chosen = await lance.ask({ do: "write", location, format });
        assert.deepEqual(
          ENCODINGS.filter((name) => !chosen.includes(name)),
          [],
        );
        const random = seeded(1);
        const all = Array.from({ length: ROWS }, (_, id) => id);
        const edges = [0, 6, 7, 1023, 1024, 2008, 4007, 4095, 4096, ROWS - 1];
        for (const ids of [all, [2007], all.filter((id) => edges.includes(id) || random.int(200) === 0)]) {
          const table = await (await connect(root)).openTable("t");
          const query = ids === all ? table.query() : table.query().where("id IN ($1)", [ids]);
          const stream = join(root, "rows.arrow");
          writeFileSync(stream, await query.toIPC());
          assert.deepEqual(await lance.ask({ do: "judge", location, stream, ids }), []);
        }
      });

      test(`one row of large pages in format ${format} takes a few chunks`, async () => {
        const root = tempDir();
        await lance.ask({ do: "write_large", location: join(root, "t.lance"), format, rows: 40_000 });
        const files = fileSystem("/");
        let fetched = 0;
        const get = async (key, range) => {
          const bytes = await files.get(key, range);
          fetched += bytes?.length ?? 0;
          return bytes;
        };
        const table = await (await connect(root, { storage: { ...files, get } })).openTable("t");
        const [row] = await table.query().offset(30_001).limit(1).toArray();
        assert.match(row.name, /^30001 \d+$/);
        assert.equal(row.body.length, 304);
        assert.deepEqual([...row.vector], Array(128).fill(30_001));
        assert.deepEqual(
          [...row.list],
          Array.from({ length: 9 }, (_, item) => (30_001 * 9 + item) / 4),
        );
        assert.ok(fetched > 0 && fetched < 200_000, `${fetched} bytes of 35 MB`);
      });

      test(`what an array cannot hold is refused by name in format ${format}`, async () => {
        const refusals = {
          packed: /packed struct/,
          3: /vectors that hold a null/,
          80: /vectors that hold a null/,
        };
        for (const [kind, message] of Object.entries(refusals)) {
          const root = tempDir();
          await lance.ask({ do: "write_odd", location: join(root, "t.lance"), format, kind });
          const table = await (await connect(root)).openTable("t");
          await assert.rejects(table.query().toArray(), { message });
        }
      });
    }
  });
}
