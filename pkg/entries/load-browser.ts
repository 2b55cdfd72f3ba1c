import { storageFailure } from "../base/error.js";
import { init } from "../base/module.js";

const response = await fetch(new URL("./lakepath.wasm", import.meta.url));
// A server that lacks the file often answers with the site's front page.
if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
  throw storageFailure(`${response.url} is not served: make the bundler copy it, or use lakepath/slim`);
}
init(await WebAssembly.compile(await response.arrayBuffer()));
