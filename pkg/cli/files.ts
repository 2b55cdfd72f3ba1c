import { createReadStream } from "node:fs";
import { invalidInput, type LakepathError } from "../core/error.js";

const MAX_FILE_BYTES = 512 * 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

/** How messages name a file operand. */
export function displayName(path: string): string {
  return path === "-" ? "<stdin>" : path;
}

export function unreadable(path: string, thrown: unknown): LakepathError {
  const { code, message } = thrown as NodeJS.ErrnoException;
  return invalidInput(`cannot read ${displayName(path)}: ${CAUSES[code ?? ""] ?? message}`);
}

/** A file's chunks, or standard input's for `-`. */
export async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
  } catch (thrown) {
    throw unreadable(path, thrown);
  }
}

/** A whole file, or standard input for `-`. */
export async function readInput(path: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw invalidInput(`${displayName(path)} is over the limit of 512 MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
