import { init } from "../base/module.js";
// workerd compiles no bytes at run time: the module must arrive as an import.
import module from "./lakepath.wasm";

init(module);
