import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { memory, r2 } from "lakepath/adapters";
import { fileSystem } from "lakepath/node";
import { adapterTests, checkAdapter, withFaults, withLog } from "lakepath/testing";
import { readTree, seeded, succeed, tempDir } from "../support/index.mjs";

const bytes = (text) => new TextEncoder().encode(text);
const keysOf = (page) => page.objects.map(({ key }) => key);

describe("the contract", () => {
  for (const { name, run } of adapterTests) {
    test(`memory: ${name}`, () => run(memory()));
    test(`file system: ${name}`, async () => {
      const folder = tempDir();
      await run(fileSystem(folder));
      assert.deepEqual(readdirSync(folder), []);
    });
  }

  const BROKEN = {
    "ignores ifAbsent": (inner) => ({ put: (key, content) => inner.put(key, content) }),
    "ignores ranges": (inner) => ({ get: (key) => inner.get(key) }),
    "never says more": (inner) => ({ list: (...args) => ({ ...inner.list(...args), more: false }) }),
    "sorts as UTF-16": (inner) => ({
      list(...args) {
        const page = inner.list(...args);
        return { ...page, objects: page.objects.sort((a, b) => (a.key < b.key ? -1 : 1)) };
      },
    }),
    "deletes by prefix": (inner) => ({
      delete: (keys) => inner.delete(keys.flatMap((key) => keysOf(inner.list(key)))),
    }),
  };
  for (const [fault, override] of Object.entries(BROKEN)) {
    test(`the suite catches an adapter that ${fault}`, async () => {
      const inner = memory();
      assert.notDeepEqual(await checkAdapter({ ...inner, ...override(inner) }), []);
    });
  }

  test("memory lists in order while thousands of keys come and go", () => {
    const [random, adapter, keys] = [seeded(11), memory(), new Set()];
    for (const puts of [0.9, 0.5, 0, 0.9]) {
      for (let step = 0; step < 9000; step++) {
        const key = `${random.int(30)}/${random.int(200)}`;
        if (random.float() < puts) {
          adapter.put(key, new Uint8Array());
          keys.add(key);
        } else {
          adapter.delete([key]);
          keys.delete(key);
        }
      }
      const expected = [...keys].sort();
      assert.deepEqual(
        adapter.list("").objects.map(({ key }) => key),
        expected,
      );
      const folders = new Set(expected.map((key) => key.replace(/\d+$/, "")));
      assert.deepEqual(adapter.list("", { delimiter: "/" }).prefixes, [...folders]);
      if (puts > 0) continue;
      adapter.delete(expected);
      keys.clear();
    }
  });

  test("memory and the file system list random trees as a sort of their keys does", () => {
    const random = seeded(3);
    const name = () => random.text(1 + random.int(2), "a-0\uff5e😀");
    const path = () => `${Array.from({ length: random.int(3) }, () => `${name()}/`).join("")}${name()}.f`;
    const files = Object.fromEntries(Array.from({ length: 300 }, () => [path(), "x"]));
    const order = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
    const adapters = [memory(files), fileSystem(tempDir(files))];
    for (let round = 0; round < 400; round++) {
      const cut = () => [...path()].slice(0, random.int(5)).join("");
      const [prefix, after, limit] = [cut(), cut(), 1 + random.int(40)];
      const delimiter = random.pick(["/", undefined]);
      const fold = (key) => (delimiter && key.slice(0, key.indexOf("/", prefix.length) + 1)) || key;
      const all = [
        ...new Set(
          Object.keys(files)
            .filter((key) => key.startsWith(prefix))
            .map(fold),
        ),
      ];
      const expected = all.filter((key) => order(key, after) > 0).sort(order);
      for (const adapter of adapters) {
        const page = adapter.list(prefix, { delimiter, after, limit });
        assert.deepEqual([...keysOf(page), ...page.prefixes].sort(order), expected.slice(0, limit));
        assert.equal(page.more, expected.length > limit);
      }
    }
  });
});

describe("the file system", () => {
  test("without a folder, a key is an absolute path", () => {
    const folder = tempDir({ file: "content" });
    assert.deepEqual(fileSystem().get(`${folder.slice(1)}/file`), bytes("content"));
  });

  test("an empty folder lists as a prefix, and a file still being written does not list", () => {
    const folder = tempDir({ "1.manifest#1": "half", "named#x": "" });
    mkdirSync(join(folder, "empty.lance"));
    const page = fileSystem(folder).list("", { delimiter: "/" });
    assert.deepEqual([keysOf(page), page.prefixes], [["named#x"], ["empty.lance/"]]);
  });

  test("deleting a folder's key takes empty folders and leftovers with it, and nothing above it", () => {
    const folder = tempDir({ "db/t.lance/data/x": "", "db/t.lance/_versions/1.manifest#2": "" });
    mkdirSync(join(folder, "db/t.lance/_indices/empty"), { recursive: true });
    fileSystem(folder).delete(["db/t.lance/data/x", "db/t.lance/", "", "/"]);
    assert.deepEqual(readdirSync(folder, { recursive: true }), ["db"]);
  });

  test("deleting what a listing found never reaches through a link", () => {
    const outside = tempDir({ "data/precious": "x" });
    const folder = tempDir({ "t.lance/own": "" });
    symlinkSync(outside, join(folder, "t.lance/link"));
    symlinkSync(outside, join(folder, "linked.lance"));
    symlinkSync(join(folder, "loop"), join(folder, "loop"));
    const adapter = fileSystem(folder);
    assert.deepEqual(adapter.list("", { delimiter: "/" }).prefixes, ["linked.lance/", "t.lance/"]);
    for (const table of ["t.lance/", "linked.lance/"])
      adapter.delete([...keysOf(adapter.list(table)), table]);
    assert.deepEqual(readdirSync(folder), ["loop"]);
    assert.deepEqual(Object.keys(readTree(outside)), ["data/precious"]);
  });

  test("a key cannot leave the folder", () => {
    const folder = tempDir({ secret: "x", "db/file": "" });
    const adapter = fileSystem(join(folder, "db"));
    const refused = { code: "InvalidInput" };
    assert.throws(() => adapter.get("../secret"), refused);
    assert.throws(() => adapter.list("../"), refused);
    assert.throws(() => adapter.put("a/../../new", bytes("")), refused);
    assert.throws(() => adapter.delete(["file", "../secret"]), refused);
    assert.deepEqual(Object.keys(readTree(folder)), ["db/file", "secret"]);
  });

  test("a named pipe is absent rather than a hang", () => {
    const folder = tempDir();
    execFileSync("mkfifo", [join(folder, "pipe")]);
    assert.equal(fileSystem(folder).get("pipe"), null);
  });

  test("a put that fails is a storage error and leaves nothing behind", () => {
    const folder = tempDir({ file: "" });
    for (const key of ["file/below", "x".repeat(300)]) {
      assert.throws(() => fileSystem(folder).put(key, bytes(""), { ifAbsent: true }), { code: "Storage" });
    }
    assert.deepEqual(readdirSync(folder), ["file"]);
  });

  test("a large folder's listing sees each change by another writer at once", async () => {
    const folder = tempDir(Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`v${index}`, ""])));
    const first = () => keysOf(fileSystem(folder).list("", { limit: 1 }));
    for (let round = 0; round < 12; round++) {
      for (let pause = 0; pause < round % 4; pause++) assert.deepEqual(await sleep(25).then(first), ["v0"]);
      writeFileSync(join(folder, "a"), "");
      assert.deepEqual(first(), ["a"]);
      rmSync(join(folder, "a"));
      assert.deepEqual(first(), ["v0"]);
    }
  });

  test("racing processes each win different keys, and all keys are won", async () => {
    const folder = tempDir();
    const script = `
      import { fileSystem } from "lakepath/node";
      const adapter = fileSystem(process.argv[1], { durable: false });
      const put = (key) => adapter.put("v/" + key, Buffer.from(process.argv[2]), { ifAbsent: true });
      adapter.put("ready/" + process.argv[2], new Uint8Array());
      while (adapter.list("ready/").objects.length < 3);
      console.log(JSON.stringify([...Array(500).keys()].filter((key) => put(key) === "written")));`;
    const race = (name) => succeed(process.execPath, ["--input-type=module", "-e", script, folder, name]);
    const results = await Promise.all(["0", "1", "2"].map(race));
    const won = results.flatMap((result, name) =>
      result.json().map((key) => [String(key), Buffer.from(`${name}`)]),
    );
    assert.equal(won.length, 500);
    assert.deepEqual(readTree(join(folder, "v")), Object.fromEntries(won));
  });

  test("reading a folder that is not there does not create it", () => {
    const folder = join(tempDir(), "missing");
    assert.deepEqual(fileSystem(folder).list(""), { objects: [], prefixes: [], more: false });
    assert.equal(existsSync(folder), false);
  });
});

describe("R2's rate limit", () => {
  const failing = (message, failures) => {
    const bucket = {
      puts: 0,
      head: async () => null,
      put: async () => (bucket.puts++ < failures ? Promise.reject(new Error(message)) : null),
    };
    return bucket;
  };

  test("a put that was turned away is repeated until it has an outcome", async () => {
    const bucket = failing("put: Reduce your concurrent request rate for the same object. (10058)", 1);
    assert.equal(await r2(bucket).put("key", bytes(""), { ifAbsent: true }), "exists");
  });

  test("a put whose outcome is unknown is not repeated", async () => {
    const bucket = failing("put: We encountered an internal error. (10001)", 1);
    await assert.rejects(r2(bucket).put("key", bytes(""), { ifAbsent: true }), { code: "Storage" });
    assert.equal(bucket.puts, 1);
  });
});

describe("wrappers", () => {
  test("an error stops a put, a lost reply does not, and the log has what got through", () => {
    const logged = withLog(memory());
    const faulty = withFaults(logged, (_, index) => ["error", "lost-reply", "denied"][index]);
    assert.throws(() => faulty.put("a", bytes("")), { code: "Storage" });
    assert.throws(() => faulty.put("b", bytes("")), { code: "Storage" });
    assert.throws(() => faulty.delete(["b"]), { code: "PermissionDenied" });
    assert.deepEqual(keysOf(faulty.list("")), ["b"]);
    assert.deepEqual(logged.requests, [
      { method: "put", key: "b" },
      { method: "list", key: "" },
    ]);
  });
});
