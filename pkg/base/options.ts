import { invalidInput } from "./error.js";
import { withCore } from "./wasm.js";

export function optionsObject<T extends object>(options: T | null | undefined): Partial<T> {
  if (typeof (options ?? {}) !== "object" || Array.isArray(options))
    throw invalidInput("the options must be an object");
  return options ?? {};
}

/** Refuses a misspelt option, which would otherwise get the answer to another question. */
export function knownOptions<T extends object>(
  options: T | null | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  const given = optionsObject(options);
  for (const [name, value] of Object.entries(given)) {
    if (value !== undefined && !known.some((each) => each === name))
      throw invalidInput(`there is no option ${JSON.stringify(name)}; use ${known.join(", ")}`);
  }
  return given;
}

/** A `layout` option, which may be a value or a file's text or bytes. */
export function layoutText(layout: object | string | undefined): string | undefined {
  if (layout instanceof Uint8Array) return withCore((core) => core.decodeFile(layout));
  return layout && typeof layout === "object" ? JSON.stringify(layout) : layout;
}
