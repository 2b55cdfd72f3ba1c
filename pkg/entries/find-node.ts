import { readFileSync } from "node:fs";

export function findModule(): Uint8Array {
  return readFileSync(new URL(MODULE_FILE, import.meta.url));
}
