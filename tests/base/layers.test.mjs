// Who may use whom. docs/architecture.md gives the reasons.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/index.mjs";

const MAY_USE = {
  base: [],
  layout: ["base"],
  iceberg: ["base"],
  lakekeeper: ["base", "layout", "iceberg"],
  lance: ["base", "layout"],
  audit: ["base", "layout", "iceberg", "lakekeeper", "lance"],
  edge: ["base", "layout", "iceberg", "lakekeeper", "lance"],
};

/** The code of each file below `folder`, without comments and unit tests, by its path. */
function sources(folder, pattern) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true }).filter((path) => pattern.test(path));
  const code = (path) =>
    readFileSync(join(ROOT, folder, path), "utf8")
      .split("#[cfg(test)]")[0]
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

/** The files beside a Rust file whose items it names, directly or as their folder's `mod.rs` passes them on. */
function neighbours(path) {
  const isModule = basename(path) === "mod.rs";
  const folder = isModule ? dirname(dirname(path)) : dirname(path);
  const names = matches(RUST.get(path), /super::(\{[^}]*\}|\w+)/g).flatMap((list) => list.match(/\w+/g));
  const passedOn = [...(RUST.get(join(folder, "mod.rs")) ?? "").matchAll(/use (\w+)::([^;]+);/g)];
  const home = (name) => passedOn.find(([, , items]) => items.match(/\w+/g)?.includes(name))?.[1] ?? name;
  return names
    .flatMap((name) => [`${home(name)}.rs`, `${home(name)}/mod.rs`])
    .map((file) => join(folder, file));
}

function mutual(files, uses) {
  const pairs = [...files.keys()].flatMap((path) => [...new Set(uses(path))].map((other) => [path, other]));
  assert.ok(pairs.filter(([, other]) => files.has(other)).length > 50);
  return pairs.filter(([path, other]) => path < other && files.has(other) && uses(other).includes(path));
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

test("no two files need each other", () => {
  assert.deepEqual([...mutual(RUST, neighbours), ...mutual(SCRIPTS, imports)].map(String), []);
});
