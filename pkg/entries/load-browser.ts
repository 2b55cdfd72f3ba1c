import { init } from "../core/module.js";

const response = await fetch(new URL("./lakepath.wasm", import.meta.url));
init(await WebAssembly.compile(await response.arrayBuffer()));
