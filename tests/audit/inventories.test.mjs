import assert from "node:assert/strict";
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { audit } from "lakepath";
import { memory } from "lakepath/adapters";
import { LANCEDBS, lakepath, needs, python, tempDir, tempFile } from "../support/index.mjs";

const TIME = Date.UTC(2026, 0, 2);
const KEYS = ["wh/a+b%20c/data/1", 'wh/a+b%20c/data/"2",\n3', "wh/stray/é"];
const SIZES = [1, 20, 300];
const ROOTS = { s3: "s3://lake", gcs: "gs://lake", azure: "abfss://lake@account.dfs.core.windows.net" };
const each = (value) => KEYS.map(() => value);

/** Each service's manifest and columns, with one row more that is no object where it has such rows. */
const SERVICES = {
  s3: {
    manifest: (file) => ({
      sourceBucket: "lake",
      fileFormat: "Parquet",
      fileSchema: "message s3.inventory { }",
      files: [{ key: `inventory/data/${file}` }],
    }),
    columns: {
      bucket: ["string", [...each("lake"), "lake"]],
      key: ["string", [...KEYS, "wh/gone/x"]],
      is_delete_marker: ["bool", [...each(false), true]],
      size: ["int64", [...SIZES, null]],
      last_modified_date: ["timestamp[ms]", [...each(TIME), TIME]],
    },
  },
  gcs: {
    manifest: (file) => ({
      report_config: {
        csvOptions: { delimiter: ";" },
        objectMetadataReportOptions: { metadataFields: Object.keys(SERVICES.gcs.columns) },
      },
      shard_count: 1,
      report_shards_file_names: [file],
    }),
    columns: {
      project: ["string", each("p")],
      bucket: ["string", each("lake")],
      name: ["string", KEYS],
      updated: ["timestamp[us]", each(TIME * 1000)],
      size: ["int64", SIZES],
    },
  },
  azure: {
    manifest: (file) => ({
      destinationContainer: "reports",
      endpoint: "https://account.blob.core.windows.net",
      files: [{ blob: `2026/01/02/rule/${file}` }],
      ruleDefinition: { objectType: "blob" },
      status: "Succeeded",
    }),
    columns: {
      Name: ["string", [...KEYS, "wh/folder"].map((key) => `lake/${key}`)],
      "Last-Modified": ["int64", [...each(TIME), TIME]],
      "Content-Length": ["int64", [...SIZES, 0]],
      hdi_isfolder: ["bool", [...each(null), true]],
    },
  },
};

const catalogOf = (service) => `name,location\nt,${ROOTS[service]}/wh/a+b%20c\n`;

function check(service, { tabulars, unclaimed, totals, listing }) {
  assert.deepEqual(
    [
      tabulars[0].bytes,
      tabulars[0].newest,
      unclaimed.map(({ prefix }) => prefix),
      totals.objects,
      listing.formats,
    ],
    [21, new Date(TIME).toISOString(), [`${ROOTS[service]}/wh/stray/`], 3, [`${service}-inventory`]],
  );
}

async function checkFolder(service, folder, file) {
  writeFileSync(join(folder, "rule-manifest.json"), JSON.stringify(SERVICES[service].manifest(file)));
  const catalog = tempFile("tables.csv", catalogOf(service));
  check(service, (await lakepath(["audit", "--catalog", catalog, "--listing", folder, "--json"])).json());
}

function csvOf(service, separator, hasHeader) {
  const columns = Object.entries(SERVICES[service].columns);
  const time = service === "gcs" ? new Date(TIME).toISOString() : new Date(TIME).toUTCString();
  const cell = (value) =>
    (value >= TIME ? time : `${value ?? ""}`).replace(
      /.*[",\n].*/s,
      (text) => `"${text.replaceAll('"', '""')}"`,
    );
  const rows = columns[0][1][1].map((_, row) => columns.map(([, [, values]]) => cell(values[row])));
  return [...(hasHeader ? [columns.map(([name]) => name)] : []), ...rows]
    .map((row) => `${row.join(separator)}\r\n`)
    .join("");
}

test("GCS's and Azure's CSV, with and without header and manifest", async () => {
  for (const [service, separator, hasHeader] of [
    ["gcs", ";", false],
    ["gcs", ";", true],
    ["azure", ",", true],
  ]) {
    const listing = csvOf(service, separator, hasHeader);
    await checkFolder(service, tempDir({ "0.csv": listing }), "0.csv");
    if (hasHeader) check(service, await audit({ catalog: catalogOf(service), listing }));
  }
});

test("Azure's CSV is known by its folder column, however the headings are spelt", async () => {
  const listing = csvOf("azure", ",", true).replace(/.*/, (header) => header.toUpperCase());
  check("azure", await audit({ catalog: catalogOf("azure"), listing }));
});

test("another account's inventory claims nothing, and one that did not succeed is partial", async () => {
  const manifest = {
    ...SERVICES.azure.manifest("0.csv"),
    endpoint: "https://other.blob.core.windows.net",
    status: "Pending",
  };
  const files = {
    "manifest.json": JSON.stringify(manifest),
    "0.csv": csvOf("azure", ",", true),
    "manifest.checksum": "9f2c",
  };
  const listing = Object.entries(files).map(([name, content]) => ({ name, content }));
  const report = await audit({ catalog: catalogOf("azure"), listing });
  assert.deepEqual([report.unclaimed, report.totals.objects, report.listing.partial], [[], 3, true]);
});

test("Azure's deleted blobs and earlier versions are told apart without sizes, and a date must be readable", async () => {
  const rows =
    "Name,Deleted,VersionId,IsCurrentVersion\nlake/wh/a,true,,\nlake/wh/b,,v1,\nlake/wh/b,,v2,true\n";
  const run = (more) =>
    audit({
      catalog: catalogOf("azure"),
      listing: [
        { name: "manifest.json", content: JSON.stringify({ ...SERVICES.azure.manifest("0.csv"), ...more }) },
        { name: "0.csv", content: rows },
      ],
    });
  const { listing } = await run();
  assert.deepEqual([listing["delete-markers"], listing["old-versions"]], [1, 1]);
  await assert.rejects(run({ inventoryStartTime: 17 }), /date is not like/);
});

/** The listing's notes when `stored` is what has arrived of the file `whole`, which has `rows` rows. */
async function delivered(service, { whole, stored, rows, format }) {
  const manifest = SERVICES[service].manifest("0");
  const more = {
    s3: { fileFormat: format, fileSchema: "Bucket, Key, Size" },
    gcs: { records_processed: String(rows) },
    azure: { summary: { objectCount: rows } },
  }[service];
  const files = manifest.files?.map((file) => ({ ...file, size: whole.length }));
  const listing = [
    { name: "manifest.json", content: JSON.stringify({ ...manifest, ...more, files }) },
    { name: "0", content: stored },
  ];
  return audit({ catalog: catalogOf(service), listing });
}

test("a file that is cut anywhere is partial, and its last half row makes up no object", async () => {
  const s3 = '"lake","wh/stray/a","10"\n"lake","wh/stray/b","20"\n';
  for (const [service, whole, rows] of [
    ["s3", Buffer.from(s3), 2],
    ["s3", gzipSync(s3), 2],
    ["azure", Buffer.from("Name,Content-Length\nlake/wh/stray/a,10\nlake/wh/stray/b,20\n"), 2],
  ])
    for (let length = 0; length <= whole.length; length++) {
      const { listing, totals } = await delivered(service, {
        whole,
        stored: whole.subarray(0, length),
        rows,
        format: "CSV",
      });
      assert.equal(listing.partial, length < whole.length, `${service}, ${length}`);
      assert.equal(totals.bytes, [0, 10, 30][totals.objects]);
    }
});

test("rows are counted over all files and threads, folders included", async () => {
  for (const [service, separator, rows] of [
    ["gcs", ";", 6],
    ["azure", ",", 8],
  ])
    for (const stated of [rows, rows + 1]) {
      const names = ["0.csv", "1.csv"];
      const manifest = {
        ...SERVICES[service].manifest(),
        ...(service === "gcs"
          ? { shard_count: 2, report_shards_file_names: names, records_processed: stated }
          : { files: names.map((blob) => ({ blob })), summary: { objectCount: stated } }),
      };
      const files = Object.fromEntries(names.map((name) => [name, csvOf(service, separator, true)]));
      const folder = tempDir({ ...files, "manifest.json": JSON.stringify(manifest) });
      const catalog = tempFile("tables.csv", catalogOf(service));
      const run = await lakepath([
        "audit",
        "--catalog",
        catalog,
        "--listing",
        folder,
        "--threads",
        "2",
        "--json",
      ]);
      assert.equal(run.json().listing.partial, stated > rows, service);
    }
});

test("ORC and YAML are refused by name", async () => {
  for (const [listing, words] of [
    ["ORC\n\u0003", /ORC cannot be read/],
    [JSON.stringify({ ...SERVICES.s3.manifest("0.orc"), fileFormat: "ORC" }), /in ORC format/],
    ["Contents:\n- ETag: x\n  Key: wh/a\n  Size: 1\n", /--output yaml/],
    ["- Contents:\n  - Key: wh/a\n", /--output yaml/],
  ])
    await assert.rejects(audit({ catalog: catalogOf("s3"), listing }), words);
});

describe("Parquet that pyarrow wrote", await needs(LANCEDBS[0]), () => {
  const script = fileURLToPath(new URL("write_parquet.py", import.meta.url));
  async function write(columns, options = {}) {
    const path = join(tempDir(), "0.parquet");
    await python(LANCEDBS[0], [script], { input: JSON.stringify([{ path, columns, options }]) });
    return path;
  }

  for (const [service, compression] of [
    ["s3", "snappy"],
    ["gcs", "zstd"],
    ["azure", "gzip"],
  ]) {
    test(`${service}, ${compression}: from a folder, bytes, a Blob, a stream and a bucket`, async () => {
      const path = await write(SERVICES[service].columns, { compression, row_group_size: 2 });
      await checkFolder(service, join(path, ".."), "0.parquet");
      const bytes = readFileSync(path);
      const rows = Object.values(SERVICES[service].columns)[0][1].length;
      for (const length of [0, 3, 5, 200, bytes.length - 1, bytes.length]) {
        const file = { whole: bytes, stored: bytes.subarray(0, length), rows, format: "Parquet" };
        assert.equal((await delivered(service, file)).listing.partial, length < bytes.length);
      }
      const manifest = SERVICES[service].manifest("0.parquet");
      const [{ key, blob } = { key: "in/0.parquet" }] = manifest.files ?? [];
      const storage = memory({ "in/manifest.json": JSON.stringify(manifest), [key ?? blob]: bytes });
      for (const listing of [
        bytes,
        new Blob([bytes]),
        createReadStream(path),
        gzipSync(bytes),
        { uri: "s3://b/in/manifest.json" },
      ])
        check(service, await audit({ catalog: catalogOf(service), listing, storage }));
    });
  }
});
