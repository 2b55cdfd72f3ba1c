// The page's side of the worker: each of its methods as an async function.
import type { methods } from "./worker/methods.js";
import type { Call, Failure, Reply } from "./worker/protocol.js";

type Methods = typeof methods;
type Remote = {
  [Name in keyof Methods]: (
    ...args: Parameters<Methods[Name]>
  ) => Promise<Awaited<ReturnType<Methods[Name]>>>;
};

interface Waiting {
  resolve(value: unknown): void;
  reject(failure: Failure): void;
  listener: ((progress: unknown) => void) | undefined;
}

export const CANCELLED = "Cancelled";

export interface Engine {
  call: Remote;
  /** Ends the worker at once. Its unanswered calls fail with the code `CANCELLED`. */
  stop(): void;
}

export function startEngine(): Engine {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const waiting = new Map<number, Waiting>();
  let lastId = 0;
  let ended: Failure | undefined;

  const end = (failure: Failure): void => {
    ended = failure;
    worker.terminate();
    for (const call of waiting.values()) call.reject(failure);
    waiting.clear();
  };
  worker.onerror = () => end({ message: "The playground's worker stopped. Reload the page." });
  worker.onmessage = ({ data }: MessageEvent<Reply>) => {
    const call = waiting.get(data.id);
    if ("progress" in data) return call?.listener?.(data.progress);
    waiting.delete(data.id);
    if ("failure" in data) call?.reject(data.failure);
    else call?.resolve(data.value);
  };

  const send = (method: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      if (ended) return reject(ended);
      const listener = typeof args.at(-1) === "function" ? (args.pop() as Waiting["listener"]) : undefined;
      const id = ++lastId;
      waiting.set(id, { resolve, reject, listener });
      worker.postMessage({ id, method, args, listens: listener !== undefined } satisfies Call);
    });

  return {
    call: new Proxy({} as Remote, {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          send(method, args),
    }),
    stop: () => end({ message: "Cancelled.", code: CANCELLED }),
  };
}

/** Shared by all views. Work that the user can cancel gets an engine of its own. */
export const engine = startEngine().call;

export type Answered<Name extends keyof Remote> = Awaited<ReturnType<Remote[Name]>>;
