import { sizeOf } from "../base/bytes.js";
import { drive, driveSync, type Outcome, type Start } from "../base/driver.js";
import { invalidInput, messageOf } from "../base/error.js";
import type { Callback, Host } from "../base/host.js";
import { SHARED_ROW_BYTES, SharedCommits, valueOrThrow, type WriteOutcome } from "../base/shared-commits.js";
import { withCore } from "../base/wasm.js";
import type { LanceCall } from "./generated.js";

/** Whether a connection's methods return promises or the results themselves. */
export type Mode = "async" | "sync";
export type Result<M extends Mode, T> = M extends "sync" ? T : Promise<T>;

/** A call of the core, with what travels beside it. */
export interface Call {
  request: LanceCall;
  /** The state of the table that it is about, as JSON. It is asked for when the call's turn comes. */
  table?: () => string;
  /** Hears of the outcome before the next call in the queue starts. */
  onOutcome?: (outcome: Outcome<never>) => void;
  /** In parts, which the core joins as it copies them in. */
  bytes?: Uint8Array[];
  callbacks?: Record<string, Callback>;
  /** Calls that name the same queue take turns, where they would race each other for every version. */
  queue?: string;
  /** It starts after the calls that are in its queue, but later ones do not wait for it. */
  takesNoTurn?: boolean;
  /** Appends that wait in a queue share a commit if they have the same text here. */
  sharesWith?: string;
}

/** A method's work: it yields calls and is resumed with their outcomes, in either mode. */
export type Work<T> = Generator<Call, T, Outcome<never>>;

/** JSON would drop a function and turn NaN into null, and the core would take either for an absent option. */
function plainData(key: string, value: unknown): unknown {
  if (typeof value === "function") throw new TypeError(`"${key}" is a function`);
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`"${key}" is ${value}`);
  return typeof value === "bigint" ? Number(value) : value;
}

export function toJson(value: unknown): string {
  try {
    return JSON.stringify(value ?? null, plainData);
  } catch (thrown) {
    throw invalidInput(`an argument is not plain data: ${messageOf(thrown).split("\n")[0]}`);
  }
}

/** Refuses arguments past a method's last, which in ported code would have meant something. */
export function noMore(method: string, extra: unknown[]): void {
  if (extra.some((argument) => argument !== undefined))
    throw invalidInput(`${method} got too many arguments`);
}

const MAX_SHARING = 1000;
const bytesOf = (call: Call): number => sizeOf(call.bytes ?? []);

function canShare(waiting: Call[], call: Call): boolean {
  if (call.sharesWith === undefined || call.sharesWith !== waiting[0]?.sharesWith) return false;
  return (
    waiting.length < MAX_SHARING &&
    waiting.reduce((sum, other) => sum + bytesOf(other), bytesOf(call)) <= SHARED_ROW_BYTES
  );
}

function reported(call: Call, outcome: Outcome<never>): Outcome<never> {
  call.onOutcome?.(outcome);
  return outcome;
}

/** A call that has to wait. The caller may refill its buffers and change its options meanwhile. */
function frozen(call: Call): Call {
  const bytes = call.bytes?.map((part) => new Uint8Array(part));
  return { ...call, request: JSON.parse(toJson(call.request)), bytes };
}

let links = 0;

/** What a connection, its tables and its namespace client share: the way to the core's connection. */
export class Link<M extends Mode> {
  readonly #id = ++links;
  readonly mode: M;
  readonly #config: string;
  readonly #host: Host;
  readonly #queues = new SharedCommits<Call, WriteOutcome<Outcome<never>>>({
    pauses: false,
    fits: canShare,
    commit: (calls) => this.#commit(calls),
  });

  constructor(mode: M, config: object, host: Host) {
    this.mode = mode;
    this.#config = toJson(config);
    this.#host = host;
  }

  run<T>(work: Work<T>): Result<M, T> {
    return (this.mode === "sync" ? this.#runSync(work) : this.#runAsync(work)) as Result<M, T>;
  }

  /** Frees the core's caches now rather than when they are crowded out. */
  release(): void {
    withCore((core) => core.releaseConnection(this.#id));
  }

  async #runAsync<T>(work: Work<T>): Promise<T> {
    let step = work.next();
    while (!step.done) {
      step = await this.#inTurn(step.value).then(
        (outcome) => work.next(outcome),
        (thrown) => work.throw(thrown),
      );
    }
    return step.value;
  }

  async #inTurn(given: Call): Promise<Outcome<never>> {
    const { queue, takesNoTurn } = given;
    const waits = queue !== undefined && this.#queues.isBusy(queue);
    const call = waits ? frozen(given) : given;
    if (queue !== undefined && !takesNoTurn) return valueOrThrow(await this.#queues.submit(queue, call));
    if (waits) await this.#queues.passed(queue);
    return reported(call, await this.#drive(call));
  }

  async #commit(calls: Call[]): Promise<WriteOutcome<Outcome<never>>[]> {
    const first = calls[0] as Call;
    if (calls.length === 1) return [{ Ok: reported(first, await this.#drive(first)) }];
    const { value: answer, bytes } = await this.#drive<{ value: WriteOutcome<number>[] }>({
      request: { table: { addEach: { sizes: calls.map(bytesOf) } } },
      table: first.table,
      bytes: calls.flatMap((call) => call.bytes ?? []),
    });
    return answer.value.map((version, index) => {
      if ("Err" in version) return version;
      const value = { ...answer, value: version.Ok } as never;
      return { Ok: reported(calls[index] as Call, { value, bytes }) };
    });
  }

  #drive<T = never>(call: Call): Promise<Outcome<T>> {
    return drive(this.#start(call), this.#hostFor(call));
  }

  #runSync<T>(work: Work<T>): T {
    let step = work.next();
    while (!step.done) {
      let outcome: Outcome<never>;
      try {
        outcome = driveSync(this.#start(step.value), this.#hostFor(step.value));
      } catch (thrown) {
        step = work.throw(thrown);
        continue;
      }
      step = work.next(reported(step.value, outcome));
    }
    return step.value;
  }

  #start(call: Call): Start {
    return (core, seed) => {
      const config = core.hasConnection(this.#id) ? undefined : this.#config;
      return core.callConnection(
        this.#id,
        config,
        toJson(call.request),
        call.table?.(),
        call.bytes ?? [],
        seed,
      );
    };
  }

  #hostFor({ callbacks }: Call): Host {
    return callbacks ? { ...this.#host, callbacks: { ...this.#host.callbacks, ...callbacks } } : this.#host;
  }
}
