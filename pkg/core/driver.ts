import type { Operation } from "#bindings";
import { invalidInput } from "./error.js";
import { type CoreReply, type CoreRequest, failureReply, type Host, perform } from "./host.js";
import { type Core, withCore } from "./wasm.js";

/** Starts an operation in the core, handing it `seed` as its only randomness. */
export type Start = (core: Core, seed: Uint8Array) => Operation;

export interface Outcome<T> {
  value: T;
  bytes: Uint8Array;
}

type Batch = [request: CoreRequest, payload: Uint8Array][];

/** The one driver loop: yields each batch of requests and takes the replies in the same order. */
function* steps<T>(start: Start, host: Host): Generator<Batch, Outcome<T>, CoreReply[]> {
  const operation = withCore((core) => start(core, crypto.getRandomValues(new Uint8Array(32))));
  const payload = (index: number): Uint8Array => operation.payload(index) ?? new Uint8Array();
  try {
    for (;;) {
      host.signal?.throwIfAborted();
      const value = JSON.parse(withCore(() => operation.step(Date.now())));
      if (operation.done) return { value, bytes: payload(0) };
      const replies = yield (value as CoreRequest[]).map((request, index) => [request, payload(index)]);
      for (const [reply, bytes] of replies) withCore(() => operation.reply(JSON.stringify(reply), bytes));
    }
  } finally {
    operation.free();
  }
}

/** Runs an operation to its end, each batch of requests in parallel. */
export async function drive<T>(start: Start, host: Host): Promise<Outcome<T>> {
  const answer = async ([request, payload]: Batch[number]): Promise<CoreReply> =>
    perform(host, request, payload);
  const loop = steps<T>(start, host);
  let step = loop.next();
  while (!step.done)
    step = loop.next(await Promise.all(step.value.map((entry) => answer(entry).catch(failureReply))));
  return step.value;
}

function answerSync(host: Host, [request, payload]: Batch[number]): CoreReply {
  if (request.type === "sleep") {
    // Blocking is not allowed everywhere, so a pause before a retry is skipped.
    return ["done"];
  }
  try {
    const reply = request.type === "http" ? undefined : perform(host, request, payload);
    if (reply && !(reply instanceof Promise)) return reply;
    reply?.catch(() => {});
    throw invalidInput("a synchronous connection needs synchronous storage: memory or the file system");
  } catch (thrown) {
    return failureReply(thrown);
  }
}

/** Runs an operation to its end over synchronous adapters. */
export function driveSync<T>(start: Start, host: Host): Outcome<T> {
  const loop = steps<T>(start, host);
  let step = loop.next();
  while (!step.done) step = loop.next(step.value.map((entry) => answerSync(host, entry)));
  return step.value;
}
