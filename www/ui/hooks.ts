import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Failure, toFailure } from "../worker/protocol.js";

export interface Answer<T> {
  /** The last good value. It stays while a newer one is computed, or fails. */
  value: T | undefined;
  failure: Failure | undefined;
  /** Whether a question is out. */
  busy: boolean;
}

/** A question that took this long waits for a pause as long, so that typing does not queue behind it. */
const SLOW_MS = 400;

/** Asks again whenever `inputs` change. While one question is out, only the newest waits its turn. */
export function useAnswer<T>(ask: () => Promise<T> | undefined, inputs: unknown[]): Answer<T> {
  const [answer, setAnswer] = useState<Omit<Answer<T>, "busy">>({ value: undefined, failure: undefined });
  const [busy, setBusy] = useState(false);
  const queue = useRef({ busy: false, isSlow: false, next: undefined as typeof ask | undefined }).current;

  async function drain(): Promise<void> {
    queue.busy = true;
    setBusy(true);
    for (let next = queue.next; next; next = queue.next) {
      queue.next = undefined;
      const start = performance.now();
      try {
        setAnswer({ value: await next(), failure: undefined });
      } catch (thrown) {
        setAnswer(({ value }) => ({ value, failure: toFailure(thrown) }));
      }
      queue.isSlow = performance.now() - start > SLOW_MS;
    }
    queue.busy = false;
    setBusy(false);
  }

  useEffect(() => {
    const enqueue = (): void => {
      queue.next = ask;
      if (!queue.busy) void drain();
    };
    const timer = setTimeout(enqueue, queue.isSlow ? SLOW_MS : 0);
    return () => clearTimeout(timer);
  }, inputs);
  return { ...answer, busy };
}

export interface Task {
  busy: boolean;
  failure: Failure | undefined;
  /** Does nothing while other work runs. */
  run(work: () => Promise<unknown>): Promise<void>;
  clear(): void;
}

/** Work that a click starts. */
export function useTask(): Task {
  const [state, setState] = useState<Pick<Task, "busy" | "failure">>({ busy: false, failure: undefined });
  const isRunning = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true, failure: undefined });
    const failure = await work().then(() => undefined, toFailure);
    isRunning.current = false;
    setState({ busy: false, failure });
  }
  return { ...state, run, clear: () => setState({ busy: isRunning.current, failure: undefined }) };
}

/** A ref for an element, and that element's current size. */
export function useSize<E extends HTMLElement>() {
  const ref = useRef<E>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, size] as const;
}
