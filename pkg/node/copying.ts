import {
  chownSync,
  closeSync,
  constants,
  copyFileSync,
  fsyncSync,
  linkSync,
  openSync,
  renameSync,
} from "node:fs";
import { dirname, join, sep } from "node:path";
import { stagingName } from "../adapters/keys.js";
import type { CopyOptions, CopyOutcome } from "../base/adapter.js";
import { isAsListed, madeCopy } from "../base/copy.js";
import { unsupported } from "../base/error.js";
import { hasCode, orAbsent } from "./errors.js";
import { describeFile, onDisk } from "./folders.js";
import { entryAt, publish, removeFile } from "./writing.js";

/** Above the folder that the two paths share, a link leads both to the same place. */
function refuseLinks(path: string, other: string): void {
  for (let at = path; !other.startsWith(at + sep) && dirname(at) !== at; at = dirname(at))
    if (entryAt(at)?.isSymbolicLink())
      throw unsupported(`${at} is a symbolic link, which a copy does not follow`);
}

/** What a job run by root puts back must stay its owner's. Others may not give files away. */
function keepOwner(from: string, copy: string): void {
  const source = entryAt(from);
  try {
    if (source) chownSync(copy, source.uid, source.gid);
  } catch (thrown) {
    if (!hasCode(thrown, "EPERM", "EINVAL", "ENOTSUP", "ENOSYS")) throw thrown;
  }
}

function flush(path: string): void {
  // Windows flushes only what is open for writing, which elsewhere a read-only file would refuse.
  const descriptor = openSync(path, process.platform === "win32" ? "r+" : "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A file of its own and no hard link, so that a program which writes to one in place leaves the other. */
export function copyFile(from: string, to: string, options: CopyOptions, durable: boolean): CopyOutcome {
  const { source, ifAbsent = false } = options;
  refuseLinks(from, to);
  refuseLinks(to, from);
  if (onDisk(from) !== from)
    throw unsupported(`the name of ${from} is not UTF-8, so a copy could not keep it`);
  const found = describeFile(from);
  if (!found) return "absent";
  if (!isAsListed(found, source)) return "changed";
  let isUnchanged = true;
  const isWritten = publish(to, ifAbsent, durable, (staged) => {
    try {
      copyFileSync(from, staged, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (thrown) {
      if (!hasCode(thrown, "ENOENT") || describeFile(from)) throw thrown;
      isUnchanged = false;
      return false;
    }
    keepOwner(from, staged);
    if (durable) flush(staged);
    isUnchanged = describeFile(from)?.tag === found.tag;
    return isUnchanged;
  });
  if (isWritten) return madeCopy(to, describeFile(to), found);
  if (isUnchanged) return "exists";
  return describeFile(from) ? "changed" : "absent";
}

/**
 * Removes a copy's source if it still has `tag`, and gives whether it stays. No call unlinks on a condition, so the
 * file is first renamed: what is then looked at is what would be removed, whoever takes its name meanwhile.
 */
export function keepIfChanged(path: string, tag: string): boolean {
  const found = describeFile(path);
  if (found?.tag !== tag) return found !== null;
  const aside = join(dirname(path), stagingName());
  if (orAbsent(() => renameSync(path, aside)) === null) return false;
  const hasChanged = describeFile(aside)?.tag !== tag;
  try {
    if (hasChanged) linkSync(aside, path);
  } catch (thrown) {
    // A file that has taken the name is newer still. Without hard links, only a rename leads back.
    if (!hasCode(thrown, "EEXIST")) renameSync(aside, path);
  }
  removeFile(aside);
  return hasChanged;
}
