import type { StorageAdapter } from "../base/adapter.js";
import { messageOf } from "../base/error.js";
import { CASES, listAll } from "./cases.js";
import { COPY_CASES } from "./copies.js";

export { type Fault, type StorageRequest, withFaults, withLog } from "./wrappers.js";

export interface AdapterTest {
  name: string;
  /** Rejects if the adapter breaks the contract. It writes only to a new folder in `prefix`, and clears it. */
  run(adapter: StorageAdapter, prefix?: string): Promise<void>;
}

/** The storage adapter contract as tests, for any runner and any runtime. */
export const adapterTests: readonly AdapterTest[] = Object.entries({ ...CASES, ...COPY_CASES }).map(
  ([name, check]) => ({
    name,
    async run(adapter, prefix = "") {
      const top = `${prefix}lakepath-test-${crypto.randomUUID()}/`;
      const clear = async (): Promise<unknown> => adapter.delete([...(await listAll(adapter, top)), top]);
      try {
        await check(adapter, top);
      } catch (thrown) {
        await clear().catch(() => {});
        throw thrown;
      }
      await clear();
    },
  }),
);

/** Runs every test where no runner is at hand, such as in a Worker, and gives those that failed. */
export async function checkAdapter(
  adapter: StorageAdapter,
  prefix?: string,
): Promise<{ name: string; error: string }[]> {
  const failures = [];
  for (const { name, run } of adapterTests) {
    try {
      await run(adapter, prefix);
    } catch (thrown) {
      failures.push({ name, error: messageOf(thrown) });
    }
  }
  return failures;
}
