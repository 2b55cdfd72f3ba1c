import { isUtf8 } from "node:buffer";
import { closeSync, createReadStream, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { decodeFile, readWhole, unpacked, webGunzip } from "../audit/chunks.js";
import { joined } from "../base/bytes.js";
import { invalidInput, LakepathError, messageOf, storageFailure } from "../base/error.js";
import { decodeAs, encodingNamed, markedEncoding } from "../base/text.js";
import { isWebUrl } from "../base/uri.js";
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
  if (isWebUrl(path)) return invalidInput("this takes a file, not a URL; pipe curl's output to - instead");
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

let encoding = "utf-8";

/** Takes `--encoding`, which holds for every file of the run. */
export function setEncoding(label: string): void {
  encoding = encodingNamed(label);
}

export const givenEncoding = (): string => encoding;

/** lakepath writes these in UTF-8, so `--encoding` is meant for the files beside them. */
function isOwnFile(bytes: Uint8Array): boolean {
  const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return (
    isUtf8(bytes) && ["snapshot", "plan", "shard"].some((kind) => content.includes(`"lakepath-${kind}"`))
  );
}

/** A file's bytes as the core reads them: UTF-8, or with a byte order mark. */
export function asUnicode(name: string, bytes: Uint8Array): Uint8Array {
  const isMarked = markedEncoding(bytes) !== undefined;
  const isLabelled = encoding !== "utf-8" && !isMarked && !isOwnFile(bytes);
  try {
    if (isLabelled) return Buffer.from(decodeAs(name, bytes, encoding));
    // The core would refuse it too, but knows neither the file's name nor the option.
    if (!isUtf8(bytes) || bytes.includes(0)) decodeFile(name, bytes);
    return bytes;
  } catch (thrown) {
    const remedy = isMarked
      ? "Its byte order mark overrides --encoding"
      : "If it is text in another encoding, name that with --encoding LABEL";
    throw invalidInput(`${messageOf(thrown)}. ${remedy}`);
  }
}

/** A whole text file for the core, unpacked if it is gzipped, or standard input for `-`. */
export async function readUnicode(path: string): Promise<Uint8Array> {
  return asUnicode(displayName(path), await readWhole(displayName(path), readChunks(path)));
}

/** The same for rows or a schema, which may be Arrow instead. */
export async function readRows(path: string): Promise<Uint8Array> {
  return asRows(path, await readWhole(displayName(path), readChunks(path)));
}

function asRows(path: string, bytes: Uint8Array): Uint8Array {
  return withCore((core) => core.isText(bytes.subarray(0, 64))) ? asUnicode(displayName(path), bytes) : bytes;
}

const STREAM_FROM_BYTES = 16 * 2 ** 20;

/** As `readRows`, but a large file comes as a stream, unless `--encoding` has to be undone. */
export async function streamRows(path: string): Promise<Uint8Array | AsyncIterable<Uint8Array>> {
  if (encoding !== "utf-8") return readRows(path);
  const rest = unpacked(displayName(path), readChunks(path), webGunzip)[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  for (let size = 0; size <= STREAM_FROM_BYTES; ) {
    const { done, value } = await rest.next();
    if (done) return asRows(path, joined(head));
    head.push(new Uint8Array(value));
    size += value.length;
  }
  return (async function* () {
    try {
      yield* head.splice(0);
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  })();
}

export async function readText(path: string): Promise<string> {
  return decodeFile(displayName(path), await readUnicode(path));
}
