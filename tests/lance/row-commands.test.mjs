import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "lakepath";
import { lakepath, tempDir, tempFile } from "../support/index.mjs";

const LONG = 2n ** 53n;
const HOSTILE = "x' OR 1=1 --\x1b[2J\u202e";

async function database() {
  const root = tempDir();
  const rows = Array.from({ length: 12 }, (_, n) => ({
    id: LONG + BigInt(n),
    name: n === 1 ? HOSTILE : `n${n}`,
    vector: [n, 0.1, -1, 0],
  }));
  const table = await (await connect(root)).createTable("t", rows);
  return {
    table,
    run: (command, args, options) => lakepath(["lance", command, root, "t", ...args], options),
  };
}

const names = (result) => result.json().map(({ name }) => name);

test("head shows ten rows, keeps every digit, and leaves users' text plain", async () => {
  const { run } = await database();
  const [text, json, all, none] = await Promise.all(
    [
      [],
      ["--offset", "1", "--limit", "1", "--json"],
      ["--all", "--json"],
      ["--where", "false", "--json"],
    ].map((args) => run("head", args)),
  );
  assert.match(text.stdout, /^ {2}id +name +vector\n {2}9007199254740992 +n0 +\[0,0\.1,-1,… 4 in all\]\n/);
  assert.match(text.stdout, /--\\u\{1b\}\[2J\\u\{202e\}.*\n10 rows\n$/s);
  const row = String.raw`{"id":9007199254740993,"name":"x' OR 1=1 --\u001b[2J\u202e","vector":[1,0.1,-1,0]}`;
  assert.equal(json.stdout, `[${row}]\n`);
  assert.deepEqual([all.json().length, none.json()], [12, []]);
});

test("parameters are values, and long integers are not rounded", async () => {
  const { run } = await database();
  const where = (...args) => run("head", ["--select", "name", "--json", "--where", ...args]);
  assert.deepEqual(names(await where("name = $n", "--param", `n=${HOSTILE}`)), [HOSTILE]);
  assert.deepEqual(names(await where("id IN ($ids)", "--param-json", `ids=[${LONG + 3n}, 1]`)), ["n3"]);
  const refused = [
    ["--param", "n=1", "--param", "n=2"],
    ["--param-json", "n=pen"],
    ["--param-json", 'n={"long":"1"}'],
    [],
  ];
  for (const { status } of await Promise.all(refused.map((args) => where("name = $n", ...args))))
    assert.equal(status, 2);
});

test("a number that was given as text is pointed to --param-json", async () => {
  const { run } = await database();
  const filter = ["--where", "id = $id", "--param", "id=1"];
  const commands = [["head"], ["search", "0,0,0,0"], ["delete"], ["delete", "--dry-run"]];
  for (const { status, stderr } of await Promise.all(
    commands.map(([name, ...args]) => run(name, [...args, ...filter])),
  )) {
    assert.equal(status, 2);
    assert.match(stderr, /"id" is int64.*--param-json/s);
  }
  assert.doesNotMatch((await run("head", ["--where", "id = '1'"])).stderr, /--param/);
});

test("search takes a vector as people type or save it", async () => {
  const { run } = await database();
  const search = (...args) => run("search", [...args, "--limit", "1", "--select", "name", "--json"]);
  const inFile = (text) => search("--vector-file", tempFile("vector", text));
  const same = [
    search("[3, 0.1, -1, 0]"),
    search("3,0.1,-1,0"),
    inFile("\ufeff3;1e-1;-1;0;\r\n\r\n"),
    inFile("3.0e+00\n1.0e-01\n\n-1\n0\n"),
    inFile("[[ 3.  0.1\n  -1.  0. ]]"),
    inFile('{"data":[{"index":0,"embedding":[3,0.1,-1,0]}]}'),
    inFile('{"shape":[1,4],"data":[[3,0.1,-1,0]]}'),
  ];
  for (const result of await Promise.all(same))
    assert.deepEqual(result.json(), [{ name: "n3", _distance: 0 }]);
  const refused = [
    [inFile("3;0,1;-1;0"), /"0,1" is not a number/],
    [inFile("3,0\n0,1\n"), /several rows and columns/],
    [inFile("3,,-1,0"), /"" is not a number/],
    [inFile("[[3,0.5,0,0],[1,0,0,0]]"), /2 lists/],
    [search(), /either VECTOR or --vector-file/],
  ];
  for (const [running, message] of refused) {
    const { status, stderr } = await running;
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("delete needs a filter, can only count, and is undone by restore until optimize cleans up", async () => {
  const { run, table } = await database();
  const filter = ["--where", "name LIKE 'n1%'", "--json"];
  for (const args of [[], ["--where", ""]]) assert.equal((await run("delete", args)).status, 2);
  const counted = { deleted: 2, version: 1, rows: 12, "dry-run": true };
  assert.deepEqual((await run("delete", [...filter, "--dry-run"])).json(), counted);
  assert.deepEqual((await run("delete", filter)).json(), {
    deleted: 2,
    version: 2,
    rows: 10,
    "dry-run": false,
  });
  assert.match((await run("optimize", [])).stdout, /^Rewrote 1 fragment as 1\nDeleted 0 versions/);
  assert.equal((await run("head", ["--version", "1", "--all", "--json"])).json().length, 12);
  const erased = (await run("optimize", ["--older-than", "0s", "--json"])).json();
  assert.ok(erased["versions-removed"] >= 2);
  assert.match((await run("optimize", [])).stdout, /^Rewrote no fragments\n/);
  assert.equal((await run("head", ["--version", "1"])).status, 1);
  await table.checkoutLatest();
  assert.equal(await table.countRows(), 10);
});
