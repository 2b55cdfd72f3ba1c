import { invalidInput, messageOf } from "../../../core/error.js";
import { withCore } from "../../../core/wasm.js";
import { displayName, readInput } from "../../files.js";

/** A file in UTF-8, UTF-16 or Windows-1252, or standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const bytes = await readInput(path);
  try {
    return withCore((core) => core.decodeFile(bytes));
  } catch (thrown) {
    // The core's excerpt is left out, since the file may hold a key.
    throw invalidInput(`cannot read ${displayName(path)}: ${messageOf(thrown)}`);
  }
}
