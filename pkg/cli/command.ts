import type { ErrorKind } from "../base/generated.js";
import type { Options, Values } from "./options.js";
import type { Terminal } from "./terminal.js";

/** 0 fine; 1 a refusal, a failed `expect` or a finding to fail on; 2 unusable input; 3 storage or network. */
export type ExitStatus = 0 | 1 | 2 | 3;

export const EXIT_STATUS: Record<ErrorKind, ExitStatus> = { refused: 1, input: 2, storage: 3 };

export interface Invocation<Declared extends Options = Record<never, never>> {
  operands: string[];
  /** Whether `--json` was given. */
  json: boolean;
  options: Values<Declared>;
  terminal: Terminal;
}

export interface Command<Declared extends Options = Options> {
  /** One word, or two for a command in a group: `lance ls`. */
  name: string;
  /** `FILE`, `[OPTIONAL]` and `MANY...`; their number is checked before `run`. */
  operands: string;
  summary: string;
  details?: string;
  options?: Declared;
  /** Command lines without the leading `lakepath`. */
  examples: string[];
  /** Runs before any value is checked, with each as it was typed. */
  prepare?(given: Record<string, string[] | undefined>, operands: string[]): void;
  /** A thrown `LakepathError` is printed and sets the exit status by its kind. */
  run(invocation: Invocation<Declared>): ExitStatus | Promise<ExitStatus>;
}

/** Types `run`'s options by their declarations. */
export function command<Declared extends Options>(declaration: Command<Declared>): Command {
  return declaration;
}
