import * as bindings from "#bindings";
import { invalidInput, LakepathError } from "./error.js";
import { loadedModule } from "./module.js";

export type Core = typeof bindings;

let started = false;

/** Runs `use` on the Rust core, starting it if need be, and turns its errors into `LakepathError`s. */
export function withCore<T>(use: (core: Core) => T): T {
  if (!started) {
    const module = loadedModule();
    if (!module) throw invalidInput('lakepath/slim has no WebAssembly module yet: call "init" first');
    bindings.initSync({ module });
    started = true;
  }
  try {
    return use(bindings);
  } catch (thrown) {
    throw typeof thrown === "string" ? new LakepathError(JSON.parse(thrown)) : thrown;
  }
}

/** For exports that answer with JSON text. */
export function askCore<T>(use: (core: Core) => string): T {
  return JSON.parse(withCore(use));
}
