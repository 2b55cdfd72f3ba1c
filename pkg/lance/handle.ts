import type { Outcome } from "../base/driver.js";
import { invalidInput } from "../base/error.js";
import type { TableCall, TablePlace } from "./generated.js";
import type { TableSchema } from "./json-schema.js";
import type { Call, Link, Mode, Work } from "./link.js";

/** The part of the core's `Table` that is read here. */
export interface TableState {
  place: TablePlace;
  version: number;
  schema: TableSchema;
  pinned: boolean;
}

/** A schema may be large, and the core needs it only to send rows. */
function withoutSchema({ schema: _schema, ...rest }: TableState): string {
  return JSON.stringify(rest);
}

function choosesVersion(call: TableCall): boolean {
  if (typeof call === "string") return call === "checkoutLatest" || call === "restore";
  return "checkout" in call || "checkoutTag" in call;
}

/** An open table's state, and the calls that carry it. A table shares it with its queries and merges. */
export class Handle<M extends Mode> {
  readonly link: Link<M>;
  isOpen = true;
  /** The core keeps nothing of a table, so a trap loses nothing and there is nothing to free. */
  #state: TableState;
  /** That state as it goes with each call. */
  #stateText: string;
  /** How often a checkout or a restore has moved it. */
  #choices = 0;

  constructor(link: Link<M>, state: TableState) {
    this.link = link;
    this.#state = state;
    this.#stateText = withoutSchema(state);
  }

  get state(): TableState {
    return this.#state;
  }

  *call<T>(call: TableCall): Work<T> {
    return (yield* this.exchange<T>(call)).value;
  }

  /** A call that changes rows. Those of one connection and table take turns. */
  *write<T>(call: TableCall, bytes?: Uint8Array[], more?: Partial<Call>): Work<T> {
    const choices = this.#choices;
    let sent = this.#state;
    const table = () => {
      // It builds on the writes ahead of it, but not on a checkout, which may have led to another table.
      if (this.#choices === choices) sent = this.#state;
      return JSON.stringify(sent);
    };
    const onOutcome = (outcome: Outcome<never>) => this.#follow(call, sent, outcome.value);
    const queue = sent.place.id.join("/");
    return (yield* this.exchange<T>(call, { table, onOutcome, bytes, queue, ...more })).value;
  }

  /** The same for all handles that have seen the same version of a table, whenever they looked. */
  get standpoint(): string {
    return JSON.stringify({ ...this.#state, schema: undefined, checkedAt: undefined });
  }

  *exchange<T>(call: TableCall, beside?: Partial<Call>): Work<Outcome<T>> {
    const before = this.#state;
    if (!this.isOpen) throw invalidInput(`the table "${before.place.id.at(-1)}" is closed`);
    const outcome = yield {
      request: { table: call },
      table: () => this.#stateText,
      onOutcome: ({ value }) => this.#follow(call, before, value),
      ...beside,
    };
    const { value }: { value: T | null } = outcome.value;
    return { value: (value ?? undefined) as T, bytes: outcome.bytes };
  }

  /** Takes on the state that a call has left. `before` is the one that it started from. */
  #follow(call: TableCall, before: TableState, { state }: { state: TableState | null }): void {
    const after = state ? { ...state, schema: state.schema ?? before.schema } : before;
    // A slow call must not undo what another did to the handle meanwhile.
    const isLater = state && !after.pinned && !this.#state.pinned && after.version >= this.#state.version;
    if (after === this.#state || !(choosesVersion(call) || this.#state === before || isLater)) return;
    if (choosesVersion(call)) this.#choices++;
    this.#state = after;
    this.#stateText = withoutSchema(after);
  }
}
