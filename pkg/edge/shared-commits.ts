import { sleep } from "../base/async.js";
import { storageFailure } from "../base/error.js";

const BEAT_MS = 250;
/** Counted in the waiter's own ticks, so that a busy event loop does not look like a dead leader. */
const SILENT_BEATS = 8;

/**
 * Writes that go into one commit. The request that opened the group leads it and does all its IO.
 *
 * workerd stops a cancelled request without running any more of its code, so a leader can vanish.
 * Its timer stops with it, and that silence is how the others find out.
 */
class Group<Write, Outcome> {
  readonly writes: Write[] = [];
  /** Whether storage may have seen the writes. */
  started = false;
  abandoned = false;
  beats = 0;
  result: { outcomes: Outcome[] } | { thrown: unknown } | undefined;
  readonly #waiters: (() => void)[] = [];

  get ended(): boolean {
    return this.abandoned || this.result !== undefined;
  }

  end(result: Group<Write, Outcome>["result"]): void {
    this.result = result;
    this.abandoned ||= result === undefined;
    // workerd warns when this wakes a cancelled request. Only polling would avoid that, and delay every write.
    for (const wake of this.#waiters.splice(0)) wake();
  }

  /** Waits on a timer of the calling request until the group has a result or has lost its leader. */
  async settled(): Promise<void> {
    if (this.ended) return;
    let [heard, silent] = [this.beats, 0];
    const watch = setInterval(() => {
      [heard, silent] = [this.beats, heard === this.beats ? silent + 1 : 0];
      if (silent >= SILENT_BEATS && !this.ended) this.end(undefined);
    }, BEAT_MS);
    await new Promise<void>((wake) => this.#waiters.push(wake));
    clearInterval(watch);
  }
}

/** Runs one commit at a time. Writes that arrive meanwhile share the next. */
export class SharedCommits<Write, Outcome> {
  readonly #commit: (writes: Write[]) => Promise<Outcome[]>;
  readonly #groupSize: number;
  #newest: Group<Write, Outcome> | undefined;

  constructor(groupSize: number, commit: (writes: Write[]) => Promise<Outcome[]>) {
    this.#groupSize = groupSize;
    this.#commit = commit;
  }

  async submit(write: Write): Promise<Outcome> {
    for (;;) {
      const newest = this.#newest;
      const hasRoom = newest && !newest.started && !newest.ended && newest.writes.length < this.#groupSize;
      const group = hasRoom ? newest : new Group<Write, Outcome>();
      const position = group.writes.push(write) - 1;
      this.#newest = group;
      await (hasRoom ? group.settled() : this.#lead(group, newest));
      if (group.result && "thrown" in group.result) throw group.result.thrown;
      if (group.result) return group.result.outcomes[position] as Outcome;
      // Repeating a write that may have landed could apply it twice.
      if (group.started) throw storageFailure("the request that led a shared commit was cancelled");
    }
  }

  async #lead(group: Group<Write, Outcome>, previous: Group<Write, Outcome> | undefined): Promise<void> {
    const heart = setInterval(() => group.beats++, BEAT_MS);
    try {
      await previous?.settled();
      // Lets requests that have already arrived join, which on synchronous storage they never could.
      await sleep(0);
      if (group.abandoned) return;
      group.started = true;
      group.end({ outcomes: await this.#commit(group.writes) });
    } catch (thrown) {
      group.end({ thrown });
    } finally {
      clearInterval(heart);
    }
  }
}
