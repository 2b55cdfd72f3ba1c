import "./local-machine.js";
import { registerOverflow } from "../audit/spool.js";
import { registerScheme } from "../base/stores.js";
import { openLocal } from "../node/file-system.js";
import { openOverflow } from "../node/overflow.js";

registerScheme("file", openLocal);
registerOverflow(openOverflow);
