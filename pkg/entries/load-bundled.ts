import packed from "#packed";
import { init } from "../base/module.js";
import { unpack } from "./unpack.js";

init(() => unpack(packed));
