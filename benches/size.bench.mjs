// The module is gzipped at level 9. The installed size is the bytes of every file in node_modules after
// `npm install` of the packed tarball in an empty project; for LanceDB, only its own package and its
// native module for this platform, without its further dependencies.
import { join } from "node:path";
import {
  BUDGETS,
  folderSize,
  gzippedSize,
  installInProject,
  pack,
  ROOT,
  WASM,
  WASM_TARGET_SIZE,
} from "../tests/support/index.mjs";
import { report } from "./measure.mjs";

report({
  work: "The .wasm, gzipped",
  unit: "KB",
  lakepath: gzippedSize(WASM) / 1e3,
  target: { atMost: WASM_TARGET_SIZE / 1e3 },
});

const native = `lancedb-${process.platform}-${process.arch}${process.platform === "linux" ? "-gnu" : ""}`;
const lancedb = ["lancedb", native].map((name) =>
  folderSize(join(ROOT, "tests/node_modules/@lancedb", name)),
);
report({
  work: "The installed package with its dependencies",
  unit: "MB",
  lakepath: folderSize(join(await installInProject(await pack()), "node_modules")) / 1e6,
  peer: ["@lancedb/lancedb", (lancedb[0] + lancedb[1]) / 1e6],
  target: { atMost: BUDGETS.installed / 1e6 },
});
