// Who may use whom. docs/architecture.md gives the reasons.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/index.mjs";

const MAY_USE = {
  base: [],
  layout: ["base"],
  iceberg: ["base"],
  lakekeeper: ["base", "layout", "iceberg"],
  lance: ["base", "layout"],
  link: ["base", "layout", "iceberg", "lakekeeper"],
  audit: ["base", "layout", "iceberg", "lakekeeper", "lance"],
  edge: ["base", "layout", "iceberg", "lakekeeper", "lance"],
};

/** The code of each file below `folder`, without comments and unit tests, by its path. */
function sources(folder, pattern) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true }).filter((path) => pattern.test(path));
  const code = (path) =>
    readFileSync(join(ROOT, folder, path), "utf8")
      .split("#[cfg(test)]\nmod tests")[0]
      .replace(/^\s*\/\/.*/gm, "");
  return new Map(paths.map((path) => [join(folder, path), code(path)]));
}

const matches = (code, pattern) => [...code.matchAll(pattern)].map((match) => match[1]);
const RUST = sources("src", /\.rs$/);
const SCRIPTS = new Map([...sources("pkg", /\.ts$/), ...sources("scripts", /\.mjs$/)]);

const imports = (path) =>
  matches(SCRIPTS.get(path), /(?:from|import) "(\.[^"]+)"/g).map((to) =>
    join(dirname(path), to.replace(/\.js$/, ".ts")),
  );

const moduleOf = (path) => path.replace(/(\/mod)?\.rs$/, "").split("/");
const MODULES = new Set([...RUST.keys()].map((path) => moduleOf(path).join("/")));

/** The modules whose items a Rust file names, directly or as a `mod.rs` passes them on. */
function modulesUsed(path) {
  return [...RUST.get(path).matchAll(/\b(crate|super)((?:::[a-z_]+)*)::(\{[^}]*\}|\w+)/g)].flatMap(
    ([, from, way, names]) => {
      const folder = [
        ...(from === "crate" ? ["src"] : moduleOf(path).slice(0, -1)),
        ...way.split("::").slice(1),
      ];
      const passedOn = [...(RUST.get(join(...folder, "mod.rs")) ?? "").matchAll(/use (\w+)::([^;]+);/g)];
      const home = (name) => passedOn.find(([, , items]) => items.match(/\w+/g)?.includes(name))?.[1] ?? name;
      return (names.match(/\w+/g) ?? []).map((name) => [...folder, home(name)]);
    },
  );
}

/** For each use, the two files or folders that hold its ends and stand side by side. */
function rustUses() {
  return [...RUST.keys()].flatMap((path) =>
    modulesUsed(path).flatMap((to) => {
      const from = moduleOf(path);
      const fork = from.findIndex((name, at) => name !== to[at]);
      const ends = [from, to].map((module) => module.slice(0, fork + 1).join("/"));
      return fork > 0 && fork < to.length && ends.every((end) => MODULES.has(end)) ? [ends] : [];
    }),
  );
}

test("a folder uses only those below it", () => {
  const used = [
    ...[...RUST].flatMap(([path, code]) =>
      matches(code, /crate::([a-z_]+)\b(?![!;])/g).map((to) => [path, to]),
    ),
    ...[...SCRIPTS.keys()].flatMap((path) => imports(path).map((to) => [path, to.split("/")[1]])),
  ];
  const forbidden = used.filter(([path, to]) => {
    const from = path.split("/")[1];
    const isLayer = path.startsWith("src") || to in MAY_USE;
    return from in MAY_USE && isLayer && to !== from && !MAY_USE[from].includes(to);
  });
  assert.ok(used.length > 500);
  assert.deepEqual(forbidden, []);
});

test("pkg/base needs no other folder, and the adapters need only pkg/base", () => {
  const foldersUsed = (folder) => {
    const paths = [...SCRIPTS.keys()].filter((path) => path.startsWith(`pkg/${folder}/`));
    return [...new Set(paths.flatMap(imports).map((to) => to.split("/")[1]))].sort();
  };
  assert.deepEqual(foldersUsed("base"), ["base"]);
  assert.deepEqual(foldersUsed("adapters"), ["adapters", "base"]);
});

test("no two files or folders need each other", () => {
  const uses = [
    ...rustUses(),
    ...[...SCRIPTS.keys()].flatMap((path) => imports(path).map((to) => [path, to])),
  ];
  const known = new Set(uses.map(String));
  assert.ok(known.size > 500);
  assert.deepEqual(
    [...new Set(uses.filter(([from, to]) => from < to && known.has(`${to},${from}`)).map(String))],
    [],
  );
});
