import { sleep } from "./async.js";
import { type ErrorDetails, LakepathError, storageFailure } from "./error.js";
import { Turn } from "./turn.js";

/** What the core says of each write in a commit. */
export type WriteOutcome<T = unknown> = { Ok: T } | { Err: ErrorDetails };

export function valueOrThrow<T>(outcome: WriteOutcome<T>): T {
  if ("Err" in outcome) throw new LakepathError(outcome.Err);
  return outcome.Ok;
}

/** How many bytes of rows share one commit. They are in memory together. */
export const SHARED_ROW_BYTES = 4 * 2 ** 20;

export interface Sharing<Write, Outcome> {
  /** Whether a write may join those that already wait together. */
  fits(waiting: Write[], write: Write): boolean;
  commit(writes: Write[]): Promise<Outcome[]>;
  /** Whether a write first lets requests that have already arrived join, which on synchronous storage they never could. */
  pauses: boolean;
}

/** Writes that go into one commit. The request that opened the group leads it and does all its IO. */
class Group<Write, Outcome> {
  readonly writes: Write[] = [];
  readonly turn = new Turn();
  /** Whether storage may have seen the writes. */
  started = false;
  /** A turn that is over without a result has lost its leader. */
  result: { outcomes: Outcome[] } | { thrown: unknown } | undefined;
}

/** Runs one commit at a time in each queue. Writes that arrive meanwhile share the next. */
export class SharedCommits<Write, Outcome> {
  readonly #sharing: Sharing<Write, Outcome>;
  /** The last group in each queue. */
  readonly #newest = new Map<string, Group<Write, Outcome>>();

  constructor(sharing: Sharing<Write, Outcome>) {
    this.#sharing = sharing;
  }

  isBusy(queue: string): boolean {
    return this.#newest.get(queue)?.turn.isOver === false;
  }

  /** Waits for the writes that are in the queue now, and takes no place in it. */
  async passed(queue: string): Promise<void> {
    await this.#newest.get(queue)?.turn.over();
  }

  async submit(queue: string, write: Write): Promise<Outcome> {
    for (;;) {
      const newest = this.isBusy(queue) ? this.#newest.get(queue) : undefined;
      const hasRoom = newest && !newest.started && this.#sharing.fits(newest.writes, write);
      const group = hasRoom ? newest : new Group<Write, Outcome>();
      const position = group.writes.push(write) - 1;
      this.#newest.set(queue, group);
      await (hasRoom ? group.turn.over() : group.turn.run(() => this.#lead(group, newest)));
      if (this.#newest.get(queue) === group) this.#newest.delete(queue);
      if (group.result && "thrown" in group.result) throw group.result.thrown;
      if (group.result) return group.result.outcomes[position] as Outcome;
      // Repeating a write that may have landed could apply it twice.
      if (group.started)
        throw storageFailure(
          "the request that led a shared commit was cancelled; this write may or may not be in it",
        );
    }
  }

  async #lead(group: Group<Write, Outcome>, previous: Group<Write, Outcome> | undefined): Promise<void> {
    try {
      if (previous) await previous.turn.over();
      if (this.#sharing.pauses) await sleep(0);
      if (group.turn.isOver) return;
      group.started = true;
      group.result = { outcomes: await this.#sharing.commit(group.writes) };
    } catch (thrown) {
      group.result = { thrown };
    }
  }
}
