// Tables that real pyiceberg writes, on disk and on MinIO. What they need is what pyiceberg reads.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { mergeOrphans, orphans, orphansCsv, preflightWithMetadata } from "lakepath";
import { s3 } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import {
  blockEnds,
  lakepath,
  needs,
  seeded,
  startMinio,
  startPython,
  tempDir,
} from "../../support/index.mjs";

const SCRIPT = fileURLToPath(new URL("warehouse.py", import.meta.url));
const locations = (rows) => rows.map(({ location }) => location).sort();

for (const where of ["disk", "MinIO"]) {
  describe(`pyiceberg's tables on ${where}`, await needs("pyiceberg", "minio"), () => {
    const cwd = tempDir();
    let minio, pyiceberg, root, storage, top, special, tables, sizes, needed, inFlight, options, report;

    before(async () => {
      minio = where === "MinIO" ? await startMinio() : undefined;
      [root, top] = minio ? ["s3://lake/wh", "s3://lake/"] : [`file://${tempDir()}`, "file:///"];
      storage = minio ? s3({ ...minio.storageOptions, bucket: "lake" }) : fileSystem();
      pyiceberg = await startPython("pyiceberg", [SCRIPT, root, join(cwd, "catalog.db")], {
        env: minio?.env,
      });
      special = await pyiceberg.ask(["build"]);
      tables = await pyiceberg.ask(["describe"]);
      needed = new Set(Object.values(tables).flatMap((table) => Object.values(table).flat()));
      await sleep(1100);
      const asOf = new Date();
      await sleep(1100);
      [inFlight] = await pyiceberg.ask(["write_uncommitted", "s.history"]);
      const { objects } = await storage.list(`${root.slice(top.length)}/`);
      sizes = new Map(objects.map(({ key, size }) => [top + key, size]));
      const rows = Object.entries(tables).map(([name, { metadata }]) => `${name},${metadata[0]}\n`);
      const catalog = `name,metadata_location\n${rows.join("")}`;
      writeFileSync(join(cwd, "tables.csv"), catalog);
      options = { catalog, listing: { uri: root }, warehouseBase: root, olderThan: 0, asOf, storage };
      report = await orphans(options);
    });
    after(() => Promise.all([pyiceberg?.stop(), minio?.stop()]));

    const isDropped = (path) => path.startsWith(`${root}/s/dropped/`);
    const bytes = (paths) => [...new Set(paths)].reduce((sum, path) => sum + sizes.get(path), 0);

    test("the orphans are the files that pyiceberg does not reach", () => {
      const unneeded = [...sizes.keys()].filter((path) => !needed.has(path) && !isDropped(path));
      const expected = unneeded.filter((path) => path !== inFlight && path !== special.beside);
      assert.ok(expected.length > 30);
      assert.deepEqual(locations(report.orphans), expected.sort());
      assert.deepEqual([report.missing, report.unreadable, report.incomplete], [[], [], false]);
      assert.deepEqual(
        report.unknown.map(({ location, reason }) => [location, reason]),
        [
          [special.beside, "beside-borrowed"],
          [inFlight, "too-young"],
        ],
      );
      assert.deepEqual(
        report.unclaimed.map(({ prefix }) => prefix),
        [`${root.replace("file://", "")}/s/dropped/`],
      );
      assert.deepEqual(report.totals, { objects: sizes.size, bytes: bytes(sizes.keys()) });
    });

    test("each table's bytes are split by what holds them", () => {
      for (const row of report.tabulars) {
        const { current, ref, history, metadata } = tables[row.name];
        assert.deepEqual(
          ["current", "ref", "history", "metadata"].map((hold) => row[`${hold}-bytes`]),
          [
            bytes(current),
            bytes([...current, ...ref]) - bytes(current),
            bytes([...current, ...ref, ...history]) - bytes([...current, ...ref]),
            bytes(metadata),
          ],
          row.name,
        );
      }
      const kept = Object.values(tables).flatMap(({ current, ref, metadata }) => [
        ...current,
        ...ref,
        ...metadata,
      ]);
      assert.equal(report.summary.history.bytes, bytes(needed) - bytes(kept));
    });

    test("it says who borrows from whom", () => {
      assert.deepEqual(report.borrowed, [
        { table: "s.borrower", from: null, location: `${root}/raw/events/`, files: 1 },
        { table: "s.borrower", from: "s.lender", location: `${root}/s/lender/`, files: 1 },
      ]);
      assert.ok(!tables["s.lender"].current.includes(special.lent));
    });

    test("each file is read once", async () => {
      const read = [];
      const get = (key, range) => read.push(top + key) && storage.get(key, range);
      await orphans({ ...options, storage: { ...storage, get } });
      const isRead = (path) =>
        path.endsWith(".avro") || Object.values(tables).some(({ metadata }) => metadata[0] === path);
      assert.deepEqual(read.filter((path) => needed.has(path)).sort(), [...needed].filter(isRead).sort());
      assert.equal(new Set(read).size, read.length);
    });

    test("shards merge into the same report", async () => {
      const shards = await Promise.all(
        [3, 1, 2].map((index) => orphans({ ...options, shard: `${index}/3` })),
      );
      assert.ok(shards.every((shard) => shard.orphans.length === 0));
      assert.deepEqual(mergeOrphans(shards), report);
      assert.throws(() => mergeOrphans(shards.slice(1)), /shard 3\/3 is absent/);
    });

    test("whichever read fails or is cut short, no needed file is written", {
      skip: where !== "disk",
    }, async () => {
      const random = seeded(Number(process.env.SEED ?? 13));
      const read = [...needed]
        .filter((path) => path.endsWith(".avro"))
        .concat(Object.values(tables).map(({ metadata }) => metadata[0]));
      assert.ok(read.length > 30);
      for (const path of read) {
        const whole = storage.get(path.slice(top.length));
        const ends = [
          random.int(whole.length),
          ...(path.endsWith(".avro") ? blockEnds(whole).slice(-2) : []),
        ];
        const fail = () => {
          throw new Error("the disk failed");
        };
        for (const fault of [fail, () => null, ...ends.map((end) => () => whole.subarray(0, end))]) {
          const get = (key, range) => (top + key === path ? fault() : storage.get(key, range));
          const damaged = await orphans({ ...options, storage: { ...storage, get } });
          assert.throws(() => orphansCsv(damaged), /could not be read whole/, path);
          assert.deepEqual(damaged.unclaimed, []);
        }
      }
    });

    test("preflight finds write paths and repeated UUIDs", { skip: where !== "MinIO" }, async () => {
      const profile = {
        type: "s3",
        bucket: "lake",
        "key-prefix": "wh",
        region: "us-east-1",
        "sts-enabled": false,
      };
      const rows = [["odd"], ["apart"], ["copy", "odd"]].map(
        ([name, of = name]) => `s.${name},${tables[`s.${of}`].metadata[0]}`,
      );
      const csv = ["name,metadata_location", ...rows, `s.lost,${root}/lost/metadata/1.metadata.json`].join(
        "\n",
      );
      const answers = await preflightWithMetadata(profile, csv, { storage });
      assert.deepEqual(
        answers.map((row) => [row.result.error, row["metadata-unread"]]),
        [
          [undefined, undefined],
          ["FailedToSetProperties", undefined],
          ["AlreadyExistsException", undefined],
          [undefined, "it is absent"],
        ],
      );
      assert.match(answers[2].result.message, /UUID is that of the table on line 2/);
      writeFileSync(join(cwd, "profile.json"), JSON.stringify(profile));
      const printed = await lakepath(["preflight", "profile.json", "-"], { cwd, env: minio.env, input: csv });
      assert.match(printed.stdout, /refused s.apart .*FailedToSetProperties.*by its row alone/s);
    });

    test("after deleting all that the command reports, every snapshot still reads", async () => {
      const rows = await pyiceberg.ask(["scan"]);
      const listing = root.replace("file://", "");
      const given = [
        "--catalog",
        "tables.csv",
        "--listing",
        listing,
        "--warehouse-base",
        root,
        "--older-than",
        "0",
      ];
      const run = await lakepath(["orphans", ...given, "--output", "orphans.csv", "--json"], {
        cwd,
        env: minio?.env,
      });
      assert.equal(run.status, 0, run.stderr);
      assert.match(run.stderr, /With an age below one day/);
      const written = readFileSync(join(cwd, "orphans.csv"), "utf8").trim().split("\n").slice(1);
      const folders = run.json().unclaimed.map(({ prefix }) => (minio ? prefix : `file://${prefix}`));
      const unclaimed = [...sizes.keys()].filter((path) => folders.some((folder) => path.startsWith(folder)));
      const doomed = [...written.map((line) => line.split(",")[0]), ...unclaimed];
      assert.equal(doomed.length, sizes.size - needed.size - 1);
      await storage.delete(doomed.map((path) => path.slice(top.length)));
      assert.deepEqual(await pyiceberg.ask(["scan"]), rows);
      const { summary, missing } = await orphans(options);
      assert.deepEqual([summary.orphans.objects, summary.needed.objects, missing], [0, needed.size, []]);
    });

    test("a file that a lender's cleanup took is missing from its borrower", async () => {
      await storage.delete([special.lent.slice(top.length)]);
      const { missing } = await orphans(options);
      assert.deepEqual(missing, [{ location: special.lent, table: "s.borrower", role: "data" }]);
    });
  });
}
