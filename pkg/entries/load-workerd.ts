import { init } from "../base/module.js";
import { findModule } from "./find-workerd.js";

init(findModule);
