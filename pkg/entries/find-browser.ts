import { storageFailure } from "../base/error.js";

export async function findModule(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL(MODULE_FILE, import.meta.url));
  // A server that lacks the file often answers with the site's front page.
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
    throw storageFailure(`${response.url} is not served: make the bundler copy it, or use lakepath/slim`);
  }
  return WebAssembly.compile(await response.arrayBuffer());
}
