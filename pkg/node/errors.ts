import { LakepathError, messageOf, storageFailure } from "../base/error.js";

export function hasCode(thrown: unknown, ...codes: string[]): boolean {
  return codes.includes((thrown as NodeJS.ErrnoException | undefined)?.code ?? "");
}

/** The call's result, or `null` if its path leads nowhere. */
export function orAbsent<T>(call: () => T): T | null {
  try {
    return call();
  } catch (thrown) {
    if (hasCode(thrown, "ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP")) return null;
    throw thrown;
  }
}

/** Turns the errors of a file system call into `LakepathError`s. */
export function guarded<Args extends unknown[], T>(call: (...args: Args) => T): (...args: Args) => T {
  return (...args) => {
    try {
      return call(...args);
    } catch (thrown) {
      if (thrown instanceof LakepathError) throw thrown;
      const code = hasCode(thrown, "EACCES", "EPERM", "EROFS") ? "PermissionDenied" : "Storage";
      throw storageFailure(messageOf(thrown), thrown, code);
    }
  };
}
