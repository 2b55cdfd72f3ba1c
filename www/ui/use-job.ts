import { useEffect, useState } from "preact/hooks";
import { type Engine, startEngine } from "../engine.js";
import { type Failure, toFailure } from "../worker/protocol.js";

export type Job<Result, Progress> = { worker: Engine } & (
  | { stage: "running"; progress?: Progress }
  | { stage: "done"; result: Result }
  | { stage: "failed"; failure: Failure }
);

type Work<Result, Progress> = (
  call: Engine["call"],
  onProgress: (progress: Progress) => void,
) => Promise<Result>;

/** Long work in a worker of its own, which starts again whenever `inputs` change and is kept for further questions. */
export function useJob<Result, Progress = never>(
  work: Work<Result, Progress> | undefined,
  inputs: unknown[],
  delayMs = 0,
): Job<Result, Progress> | undefined {
  const [job, setJob] = useState<Job<Result, Progress>>();
  useEffect(() => {
    setJob(undefined);
    if (!work) return;
    let worker: Engine | undefined;
    const timer = setTimeout(() => {
      const own = startEngine();
      const advance = (next: Job<Result, Progress>): void =>
        setJob((job) => (job?.worker === own ? next : job));
      worker = own;
      setJob({ worker, stage: "running" });
      work(own.call, (progress) => advance({ worker: own, stage: "running", progress })).then(
        (result) => advance({ worker: own, stage: "done", result }),
        (thrown) => advance({ worker: own, stage: "failed", failure: toFailure(thrown) }),
      );
    }, delayMs);
    return () => {
      clearTimeout(timer);
      worker?.stop();
    };
  }, inputs);
  return job;
}
