/** Hands a stream's rows to the core a piece at a time, as it asks for them. */

import { drain } from "../base/async.js";
import { joined } from "../base/bytes.js";
import { invalidInput } from "../base/error.js";
import type { Work } from "./link.js";
import { asBytes, type Cargo, checkUnread, NO_MORE_ROWS, type RowStream } from "./rows.js";
import { encodeTable, isArrowTable } from "./rows-arrow.js";
import { RowWriter } from "./rows-wire.js";

const PIECE_BYTES = 2 ** 20;

/** An item's rows: itself, or those of an array or of a batch that a query gave. */
function rowsOf(item: unknown): unknown[] {
  if (Array.isArray(item)) return item;
  if (typeof item === "string") throw invalidInput("the stream gives text; give its bytes, or rows");
  const batch = item as { toArray?: () => unknown[]; numRows?: number } | null;
  return typeof batch?.toArray === "function" && typeof batch.numRows === "number" ? batch.toArray() : [item];
}

/** A piece is valid only until the next one is asked for. */
async function* piecesOf(stream: RowStream): AsyncGenerator<Uint8Array> {
  const writer = new RowWriter();
  let givesBytes: boolean | undefined;
  for await (const item of "getReader" in stream ? drain(stream) : stream) {
    let bytes = asBytes(item);
    // A web stream reads ahead, and so may refill its buffer between two pieces.
    if (bytes && bytes.length > PIECE_BYTES && "getReader" in stream) bytes = bytes.slice();
    givesBytes ??= bytes !== undefined;
    if (givesBytes !== (bytes !== undefined)) throw invalidInput("the stream gives both bytes and rows");
    if (bytes) {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
    } else if (isArrowTable(item)) {
      if (!writer.isEmpty) yield writer.takePart();
      yield joined(encodeTable(item));
    } else {
      for (const row of rowsOf(item)) {
        writer.row(row);
        if (writer.isFull) yield writer.takePart();
      }
    }
  }
  if (!writer.isEmpty) yield writer.takePart();
}

/** Does `write` with the stream's rows, and closes the stream if that stops early. */
export function* streaming<T>(stream: RowStream, write: (cargo: Cargo) => Work<T>): Work<T> {
  const pieces = piecesOf(checkUnread(stream));
  const next = async () => (await pieces.next()).value as Uint8Array | undefined;
  // Reading starts at once: until it does, Node drops a process's output, and a stream's error ends the program.
  const first = next().then((piece) => piece?.slice());
  first.catch(() => {});
  let failure: { thrown: unknown } | undefined;
  const rows = async (index: number): Promise<unknown> => {
    try {
      return (await (index === 0 ? first : next())) ?? NO_MORE_ROWS;
    } catch (thrown) {
      failure = { thrown };
      throw invalidInput("the stream of rows failed");
    }
  };
  try {
    return yield* write({ feed: "stream", bytes: [], callbacks: { rows } });
  } catch (thrown) {
    pieces.return(undefined).catch(() => {});
    // The core sees only a message, but the caller expects the stream's own error.
    throw failure ? failure.thrown : thrown;
  }
}
