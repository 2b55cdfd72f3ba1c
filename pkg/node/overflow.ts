import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Overflow } from "../audit/spool.js";
import { messageOf, storageFailure } from "../base/error.js";

function inTemporaryFolder<T>(work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    throw storageFailure(`cannot keep the listing in the temporary folder; set TMPDIR: ${messageOf(thrown)}`);
  }
}

/** A temporary file that has no name, so that it goes however the process ends. */
export function openOverflow(): Overflow {
  const file = inTemporaryFolder(() => {
    const path = join(tmpdir(), `lakepath-${crypto.randomUUID()}`);
    const opened = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    return opened;
  });
  let buffer = new Uint8Array();
  return {
    append: (chunk) => inTemporaryFolder(() => writeFileSync(file, chunk)),
    read(start, length) {
      if (buffer.length < length) buffer = new Uint8Array(length);
      if (inTemporaryFolder(() => readSync(file, buffer, 0, length, start)) === length)
        return buffer.subarray(0, length);
      throw storageFailure("the temporary copy of the listing is cut short");
    },
    close: () => closeSync(file),
  };
}
