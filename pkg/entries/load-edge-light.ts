import { init } from "../base/module.js";
import { findModule } from "./find-edge-light.js";

init(findModule);
