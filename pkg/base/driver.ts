import type { Operation } from "#bindings";
import { isPromise, mapParallel } from "./async.js";
import { directWrites, type Space } from "./direct-reads.js";
import { invalidInput } from "./error.js";
import type { CoreRequest } from "./generated.js";
import { type CoreReply, failureReply, type Host, perform } from "./host.js";
import { type Core, release, withCore } from "./wasm.js";

/** Starts an operation in the core, handing it `seed` as its only randomness. */
export type Start = (core: Core, seed: Uint8Array) => Operation;

export interface Outcome<T> {
  value: T;
  bytes: Uint8Array;
}

type Batch = [request: CoreRequest, payload: () => Uint8Array, space: Space][];

const SEED_BYTES = 32;
const seeds = new Uint8Array(SEED_BYTES * 128);
let seedsEnd = seeds.length;

/** Randomness is drawn in bulk, since one draw costs a tenth of a warm read. */
function nextSeed(): Uint8Array {
  if (seedsEnd === seeds.length) {
    crypto.getRandomValues(seeds);
    seedsEnd = 0;
  }
  seedsEnd += SEED_BYTES;
  return seeds.subarray(seedsEnd - SEED_BYTES, seedsEnd);
}

/** The one driver loop: yields each batch of requests and takes the replies in the same order. */
function* steps<T>(start: Start, host: Host): Generator<Batch, Outcome<T>, CoreReply[]> {
  const operation = withCore((core) => start(core, nextSeed()));
  const payload = (index: number): Uint8Array => operation.payload(index) ?? new Uint8Array();
  const payloadFor = (request: CoreRequest, index: number): Uint8Array => {
    const put = request.type === "put" && host.stores?.get(request.store)?.put;
    return (put && directWrites.has(put) && operation.lendPayload(index)) || payload(index);
  };
  try {
    for (;;) {
      host.signal?.throwIfAborted();
      const value = JSON.parse(withCore(() => operation.step(Date.now())));
      if (operation.done) return { value, bytes: payload(0) };
      const replies = yield (value as CoreRequest[]).map((request, index) => [
        request,
        () => payloadFor(request, index),
        (length) => withCore(() => operation.space(index, length)),
      ]);
      for (const [reply, bytes] of replies) {
        withCore(() =>
          typeof bytes === "number"
            ? operation.replyFromSpace(bytes)
            : operation.reply(JSON.stringify(reply), bytes),
        );
      }
    }
  } finally {
    release(operation);
  }
}

async function answer(host: Host, [request, payload, space]: Batch[number]): Promise<CoreReply> {
  try {
    return await perform(host, request, payload(), space);
  } catch (thrown) {
    return failureReply(thrown);
  }
}

/** Runs an operation to its end, each batch of requests in parallel. */
export async function drive<T>(start: Start, host: Host): Promise<Outcome<T>> {
  const loop = steps<T>(start, host);
  let step = loop.next();
  while (!step.done) step = loop.next(await mapParallel(step.value, (entry) => answer(host, entry)));
  return step.value;
}

function block(ms: number): CoreReply {
  try {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  } catch {
    // A page's main thread may not block, and there the pause before a retry is skipped.
  }
  return ["done"];
}

function answerSync(host: Host, [request, payload, space]: Batch[number]): CoreReply {
  if (request.type === "sleep") return block(request.ms);
  try {
    const reply = request.type === "http" ? undefined : perform(host, request, payload(), space);
    if (reply && !isPromise(reply)) return reply;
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
