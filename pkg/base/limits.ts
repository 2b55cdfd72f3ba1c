// The core holds these limits too. Checking them here spares the copy into its memory, which could fail first.
import { invalidInput, type LakepathError } from "./error.js";

export const MAX_FILE_BYTES = 512 * 2 ** 20;
const MAX_ROWS_BYTES = 2 ** 30;

export function fileTooLarge(name: string): LakepathError {
  return invalidInput(`${name || "the input"} is over the limit of 512 MiB`);
}

export function checkFileSize(name: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw fileTooLarge(name);
}

export function checkBatchSize(operations: number): void {
  if (operations > 10_000) throw invalidInput("a batch has at most 10000 operations");
}

export function checkRowsSize(bytes: number): void {
  if (bytes > MAX_ROWS_BYTES)
    throw invalidInput("the rows are larger than the limit of 1 GiB; add them in parts");
}
