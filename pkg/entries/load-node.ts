import { readFileSync } from "node:fs";
import { init } from "../core/module.js";

init(() => readFileSync(new URL("./lakepath.wasm", import.meta.url)));
