import type { Diagnostic } from "lakepath";

export interface Call {
  id: number;
  method: string;
  args: unknown[];
  /** The last argument is a function, which hears each `progress` message. */
  listens: boolean;
}

export interface Failure {
  message: string;
  code?: string;
  diagnostic?: Diagnostic;
}

export type Reply = { id: number } & ({ value: unknown } | { progress: unknown } | { failure: Failure });

export function toFailure(thrown: unknown): Failure {
  const { message, code, diagnostic } = Object(thrown) as Partial<Failure>;
  return { message: message ?? String(thrown), code, diagnostic };
}
