import { init } from "../base/module.js";
import { findModule } from "./find-browser.js";

init(await findModule());
