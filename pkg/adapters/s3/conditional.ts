import { unsupported } from "../../base/error.js";
import type { S3Client } from "./client.js";
import type { S3Settings } from "./settings.js";

/** Services whose documentation promises conditional puts. Load balancers have names under amazonaws.com too. */
const TRUSTED_HOSTS = [
  /(^|\.)s3(-fips|-accelerate|-accesspoint(-fips)?)?(\.dualstack)?([.-][a-z]{2}(-[a-z]+)+-\d+)?(\.vpce)?\.amazonaws\.com(\.cn)?$/,
  /\.r2\.cloudflarestorage\.com$/,
];

const isTrusted = ({ endpoint }: S3Settings): boolean =>
  !endpoint || TRUSTED_HOSTS.some((hosts) => hosts.test(endpoint.hostname));

export function ifAbsentHeaders(settings: S3Settings): Record<string, string> {
  // After a 412, MinIO drops the connection unannounced, which would fail the next request sent on it.
  return {
    ...settings.putHeaders,
    "if-none-match": "*",
    ...(!isTrusted(settings) && { connection: "close" }),
  };
}

/** Buckets that have passed, by the `fetch` that reached them, so that a process probes each once. */
const passed = new WeakMap<typeof fetch, Set<string>>();

/** Writes a scratch object twice. It lies beside `key`, where the credentials are known to reach. */
async function probe(client: S3Client, settings: S3Settings, key: string): Promise<boolean> {
  const scratch = `${key.slice(0, key.lastIndexOf("/") + 1)}~lakepath-probe-${crypto.randomUUID()}`;
  const headers = ifAbsentHeaders(settings);
  const put = () => client.send({ method: "PUT", key: scratch, headers, body: new Uint8Array(1) });
  try {
    const first = await put();
    const last = first.status === 200 ? await put() : first;
    if (![200, 412, 501].includes(last.status)) throw client.failure(key, last);
    return first.status === 200 && last.status === 412;
  } finally {
    await client.send({ method: "DELETE", key: scratch }).catch(() => {});
  }
}

/** A check to await before each put. On a store that ignores `If-None-Match`, racing commits overwrite each other. */
export function conditionalPutCheck(client: S3Client, settings: S3Settings, send: typeof fetch) {
  const buckets = passed.get(send) ?? new Set();
  passed.set(send, buckets);
  // Only the answer is shared: in a Worker, a promise never settles once its own request is cancelled.
  let hasFailed = false;

  return async (key: string): Promise<void> => {
    if (!settings.conditionalPut)
      throw unsupported('lakepath does not write while conditional_put is "disabled"');
    if (isTrusted(settings) || buckets.has(client.bucketUrl)) return;
    hasFailed ||= !(await probe(client, settings, key));
    if (hasFailed) {
      throw unsupported(
        `${client.bucketUrl} ignores If-None-Match, so racing writers would lose commits: lakepath only reads it`,
      );
    }
    buckets.add(client.bucketUrl);
  };
}
