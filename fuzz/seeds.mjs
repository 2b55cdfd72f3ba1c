// node fuzz/seeds.mjs TARGET FOLDER: writes first inputs, from the recorded data, the examples and the docs.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks } from "../tests/install/markdown.mjs";
import {
  DATA,
  fixture,
  fixtureNames,
  icebergTable,
  ROOT,
  readTree,
  recorded,
  tempDir,
} from "../tests/support/index.mjs";

const SEPARATOR = Buffer.from("\n--8<--\n");
const joined = (...parts) => Buffer.concat(parts.flatMap((part) => [SEPARATOR, Buffer.from(part)]).slice(1));
const text = (value) => JSON.stringify(value);
const filesOf = (folder) => Object.values(readTree(join(ROOT, folder)));
const matching = (tree, pattern) =>
  Object.keys(tree)
    .filter((path) => pattern.test(path))
    .map((path) => tree[path]);

const scenarios = () =>
  ["documented", "extras", "profiles"].flatMap((name) => recorded(`lakekeeper/${name}.jsonl`));
const crawl = () => JSON.parse(readFileSync(join(DATA, "lakekeeper/crawl.json"), "utf8"));
const crawlKeys = () => readFileSync(join(DATA, "lakekeeper/crawl-keys.txt"), "utf8").split("\n");
const docBlocks = () => filesOf("docs").flatMap((page) => codeBlocks(String(page)).map(({ code }) => code));

function unpacked(name) {
  const folder = tempDir();
  const archive = join(ROOT, `tests/lance/format/${name}.tar.gz`);
  execFileSync("tar", ["-xzf", archive, "-C", folder, "--no-same-owner"]);
  return folder;
}

/** The Lance files of the sample catalogs and the recorded databases, by path. */
function lanceFiles() {
  const roots = [unpacked("samples"), ...fixtureNames().map((name) => fixture(name).root)];
  return Object.fromEntries(
    roots.flatMap((root) =>
      Object.entries(readTree(root)).map(([path, bytes]) => [`${root}/${path}`, bytes]),
    ),
  );
}

/** Each version file that matches, followed by the data files that it names, in its order. */
function withData(files, pattern) {
  const versions = Object.keys(files).filter((path) => pattern.test(path));
  return versions.map((version) => {
    const folder = version.replace(/_versions\/.*/, "data/");
    const place = (path) => files[version].lastIndexOf(path.slice(folder.length));
    const data = Object.keys(files).filter((path) => path.startsWith(folder) && place(path) >= 0);
    return joined(files[version], ...data.sort((a, b) => place(a) - place(b)).map((path) => files[path]));
  });
}

const PROFILE = '{"type":"s3","bucket":"lake","key-prefix":"wh","region":"eu","sts-enabled":false}';
const FORMS = [
  `curl -X POST "$URL" -H "Authorization: Bearer x" \\\n  -d '{"storage-profile":${PROFILE},"storage-credential":{"aws-secret-access-key":"\${KEY}"}}'`,
  `cat <<EOF | curl -d @- $URL\n${PROFILE}\nEOF`,
  "body = {'type': 'default', 'on': True, 'off': None, 'list': (1, 2.5e3,),} # note",
  `// note\n{/* note */ type: "default", "text": "\\ud83d\\ude00\\n",}`,
  "base: &base {type: s3}\nprofile:\n  <<: *base\n  text: |\n    two\n    lines\n---\n- !!str 1\n",
  `# Notes\n\n\`\`\`json\n${PROFILE}\n\`\`\`\n`,
  Buffer.from(`\ufeff${PROFILE}`, "utf16le"),
];

const REQUESTS = [
  'POST v1/namespace/a/create\n{"mode":"exist_ok","properties":{"k":"v"}}',
  'POST v1/table/a%24t/declare?delimiter=%24\n{"id":["a","t"],"location":"s3://lake/db/x"}',
  'POST v1/table/a$u/register\n{"location":"u.lance","mode":"overwrite"}',
  "GET v1/namespace/a/table/list?limit=1&page_token=t&include_declared=true",
  "GET v1/namespace/$/list",
  'POST v1/table/a$t/describe?with_table_uri=true&load_detailed_metadata=true\n{"version":1}',
  'POST v1/table/a$t/version/create\n{"version":1,"manifest_path":"db/x/_versions/1.manifest-1","naming_scheme":"V2"}',
  "POST v1/table/a$t/version/list?limit=1&descending=true",
  'POST v1/table/a$t/version/delete\n{"ranges":[{"start_version":0,"end_version":-1}]}',
  'POST v1/table/a$t/rename\n{"new_table_name":"v","new_namespace_id":["a"]}',
  'POST v1/namespace/a/move\n{"new_id":["b"]}',
  "POST v1/table/b$u/deregister\n{}",
  "POST v1/table/b$v/drop",
  'POST v1/namespace/b/drop\n{"mode":"skip","behavior":"cascade"}',
];

const ROW =
  '{"id":1,"score":0.5,"name":"é\\n","on":true,"vector":[1,2.5],"at":"2026-01-02T03:04:05.678Z","no":null}';
const TYPES = ["int8", "uint64", "float16", "float32", "utf8", "binary", "bool", "date32", "timestamp"];
const schemaWith = (type) =>
  text({ fields: ["id", "at"].map((name) => ({ name, nullable: true, type: { type } })) });

function icebergFiles(pattern) {
  const snapshots = [
    { id: 1, manifests: [{ name: "m", entries: ["data/a", { path: "data/b", status: 2 }] }] },
  ];
  const forms = [
    { codec: "null", rowsPerBlock: 1 },
    { gzip: true },
    { inline: true },
    { codec: "snappy" },
    { codec: "zstandard" },
  ];
  return forms.flatMap((form) =>
    matching(Object.fromEntries(icebergTable("s3://lake/t", snapshots, form).files), pattern),
  );
}

const SEEDS = {
  connection_string: () =>
    recorded("lance/routing.jsonl").map(({ uri, options }) => `${uri}\n${text(options)}`),
  document: () => [...FORMS, ...filesOf("examples"), ...docBlocks(), ...scenarios().slice(0, 20).map(text)],
  filter: () => [
    "i NOT IN (1, -1, NULL) or not (f >= .1e1 AND `on`) -- note",
    "s NOT LIKE '%é_\\%%' ESCAPE '\\' AND b <> X'61' AND h BETWEEN 0 AND 1 IS NOT TRUE",
    "day = date '2026-01-02' OR at < timestamp(3) '2026-01-02 03:04:05.678+01:00' OR i < u",
    "array_has(tags, 'a') AND u = CAST('1.5' AS decimal(5, 2))",
    joined("u IN $1 AND at > $2 AND b = $3", '[[1,{"bigint":"2"}],{"nanoseconds":"2"},{"bytes":"YQ=="}]'),
    joined("meta.x = $x OR meta IS NULL", '{"x":{"float":"0.5"}}', '{"meta":{"x":0.5}}\n{}'),
  ],
  iceberg_avro: () => icebergFiles(/\.avro$/),
  iceberg_metadata: () => [
    ...icebergFiles(/\.json$/),
    ...Object.values(crawl()).flatMap(({ metadata }) => (metadata ? text(metadata) : [])),
  ],
  lance_data: () => withData(lanceFiles(), /__manifest\/_versions\/\d+\.manifest$/),
  lance_deletions: () => matching(lanceFiles(), /_deletions\//),
  lance_pages: () => withData(readTree(unpacked("columns")), /\.manifest$/),
  lance_version: () => matching(lanceFiles(), /\.manifest$/),
  listing: () => [
    ...filesOf("tests/data/listings"),
    ...filesOf("tests/data/parquet"),
    ...docBlocks(),
    crawlKeys().slice(0, 10).join("\n"),
    joined(
      '"lake","wh/a/x%20y","v","true","false","12","2026-01-02T03:04:05.000Z"\n',
      "Bucket, Key, VersionId, IsLatest, IsDeleteMarker, Size, LastModifiedDate",
    ),
    "key;size;last_modified\r\nwh/a/x;12;2026-01-02 03:04:05\r\n",
    '{"sourceBucket":"lake","fileFormat":"CSV","fileSchema":"Bucket, Key","files":[{"key":"data/1.csv.gz"}]}',
    Buffer.from("\ufeffwh/a/x\r\n", "utf16le"),
  ],
  rest_request: () => [
    joined(...REQUESTS),
    ...REQUESTS,
    ...["check", "simulate", "preview", "move"].map((path) => `POST ${path}\n${text(scenarios()[0])}`),
  ],
  rows: () => [
    ...matching(lanceFiles(), /\/arrow\//),
    `${ROW}\n${ROW}\n`,
    `[${ROW}]`,
    ...TYPES.map((type) => joined('{"id":1}\n{"at":"2026-01-02"}', schemaWith(type))),
  ],
  scenario: () => [
    ...FORMS,
    ...filesOf("examples"),
    ...scenarios().map(text),
    ...[
      '{"namespace":["a","b"],"name":"t"}',
      '{"from":"a.b","to":"c.b"}',
      "a.b\tt\n",
      "s.t,s3://lake/wh/t\n",
      PROFILE,
    ].map((second) => joined(PROFILE, second)),
  ],
  server_reply: () => [
    joined(
      ...Object.entries(crawl()).map(([url, reply]) => `200 ${url}\n${text(reply)}`),
      '404 *\n{"code":4,"error":"no"}',
    ),
    '200 *\n{"tables":["t"],"namespaces":["a"],"location":"s3://lake/t","storage_options":{"k":"v"},"managed_versioning":true,"versions":[{"version":1,"manifest_path":"t/_versions/1.manifest"}],"version":1,"schema":{"fields":[]},"page_token":""}',
    '503 *\n{"code":17,"error":"later"}',
  ],
  snapshot: () => [
    "s3://lake/wh/t/metadata/00001-x.gz.metadata.json\nname,location\ns.a,s3a://lake/wh/t\ns.b,s3://lake/wh/t/\n",
    'abfss://c@a.blob.core.windows.net/t/x\nname;location\n"s.a";abfss://c@a.dfs.core.windows.net/t\n',
    ...[...docBlocks(), ...filesOf("examples")]
      .filter((file) => file.includes("lakepath-snapshot"))
      .map((file) => `${crawlKeys()[0]}\n${file}`),
  ],
};

const [target, folder] = process.argv.slice(2);
for (const [index, seed] of SEEDS[target]().entries()) writeFileSync(join(folder, `seed-${index}`), seed);
