import { type Core, instantiate } from "#bindings";
import { invalidInput, LakepathError } from "./error.js";
import { compiledModule } from "./module.js";

export type { Core };

let current: Core | undefined;

function start(): Core {
  const module = compiledModule();
  if (!module)
    throw invalidInput(
      'there is no WebAssembly module yet: call "init" first, and await it in lakepath/layout',
    );
  return instantiate(module);
}

function isTrap(thrown: unknown): thrown is Error {
  const overflow = thrown instanceof Error && /call stack size|too much recursion/.test(thrown.message);
  return overflow || thrown instanceof WebAssembly.RuntimeError;
}

/** A trap unwinds nothing, so new work gets a new instance. Objects made earlier keep the old one alive. */
function recover(trap: Error): LakepathError {
  current = undefined;
  const message = `the call ran out of memory or met a bug in lakepath (${trap.message})`;
  return new LakepathError({ code: "Internal", kind: "storage", message }, { cause: trap });
}

/** Runs `use` on the Rust core, starting it if need be, and turns its errors into `LakepathError`s. */
export function withCore<T>(use: (core: Core) => T): T {
  current ??= start();
  try {
    return use(current);
  } catch (thrown) {
    if (typeof thrown === "string") throw new LakepathError(JSON.parse(thrown));
    throw isTrap(thrown) ? recover(thrown) : thrown;
  }
}

/** Frees an object of the core. One that a trap left borrowed cannot be, and goes with its instance. */
export function release(object: { free(): void }): void {
  try {
    object.free();
  } catch {}
}
