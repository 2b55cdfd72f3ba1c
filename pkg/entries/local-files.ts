import { registerScheme } from "../base/stores.js";
import { openLocal } from "../node/file-system.js";

registerScheme("file", openLocal);
