import "./local-files.js";
import { init } from "../base/module.js";
import { findModule } from "./find-node.js";

init(findModule);
