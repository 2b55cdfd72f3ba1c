import { closeSync, createReadStream, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { readWhole } from "../audit/chunks.js";
import { invalidInput, LakepathError, messageOf, storageFailure } from "../base/error.js";
import { withCore } from "../base/wasm.js";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

const STANDARD_INPUT = "<stdin>";

/** How messages name a file operand. */
export function displayName(path: string): string {
  return path === "-" ? STANDARD_INPUT : path;
}

/** What a user types in a shell for the file that messages call `name`. */
export function shellOperand(name: string): string {
  if (name === STANDARD_INPUT) return "-";
  if (/^[\w./:@+-]+$/.test(name)) return name;
  return process.platform === "win32" ? `"${name}"` : `'${name.replaceAll("'", "'\\''")}'`;
}

export function unreadable(path: string, thrown: unknown): LakepathError {
  // The address is not repeated, since it may hold a password or a signature.
  if (/^https?:\/\//.test(path))
    return invalidInput("this takes a file, not a URL; pipe curl's output to - instead");
  const { code, message } = thrown as NodeJS.ErrnoException;
  return invalidInput(`cannot read ${displayName(path)}: ${CAUSES[code ?? ""] ?? message}`);
}

/** A wrong path is the user's to put right; a full or failing disk is not. */
export function unwritable(path: string, thrown: unknown): LakepathError {
  const isPath = ["ENOENT", "ENOTDIR", "EISDIR", "EACCES"].includes(
    (thrown as NodeJS.ErrnoException).code ?? "",
  );
  return (isPath ? invalidInput : storageFailure)(`cannot write ${path}: ${messageOf(thrown)}`);
}

/** An earlier file under that name is replaced whole or not at all. */
export function save(path: string, parts: Iterable<string>): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    const file = openSync(draft, "w");
    try {
      for (const part of parts) writeFileSync(file, part);
    } finally {
      closeSync(file);
    }
    renameSync(draft, path);
  } catch (thrown) {
    rmSync(draft, { force: true });
    throw thrown instanceof LakepathError ? thrown : unwritable(path, thrown);
  }
}

/** A file's chunks, or standard input's for `-`. */
export async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
  if (path === "-" && process.stdin.readableEnded) throw invalidInput("only one input can be standard input");
  try {
    yield* path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
  } catch (thrown) {
    throw unreadable(path, thrown);
  }
}

/** A whole file, unpacked if it is gzipped, or standard input for `-`. */
export function readUnpacked(path: string): Promise<Uint8Array> {
  return readWhole(displayName(path), readChunks(path));
}

/** A file in UTF-8, UTF-16 or Windows-1252, or standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const bytes = await readUnpacked(path);
  try {
    return withCore((core) => core.decodeFile(bytes));
  } catch (thrown) {
    // The core's excerpt is left out, since the file may hold a key.
    throw invalidInput(`cannot read ${displayName(path)}: ${messageOf(thrown)}`);
  }
}
