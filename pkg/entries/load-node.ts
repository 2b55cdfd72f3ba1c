import { readFileSync } from "node:fs";
import { init } from "../base/module.js";
import { registerScheme } from "../base/stores.js";
import { openLocal } from "../node/file-system.js";

init(() => readFileSync(new URL("./lakepath.wasm", import.meta.url)));
registerScheme("file", openLocal);
