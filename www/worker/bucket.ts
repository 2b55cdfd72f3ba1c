import { type StorageAdapter, s3 } from "lakepath/adapters";
import { LakepathError } from "lakepath/slim";
import type { BucketKeys } from "../ui/bucket-fields.js";

const refusal = (message: string): LakepathError =>
  new LakepathError({ code: "PermissionDenied", kind: "storage", message });

/** A bucket whose waits can be ended, and whose first failure names its likely cause. */
export class Bucket {
  readonly storage: StorageAdapter;
  readonly #pending = new Set<AbortController>();
  #isCancelled = false;
  #hasAnswered = false;

  constructor(uri: string, keys: BucketKeys) {
    const bucket = /^s3a?:\/\/([^/]+)/.exec(uri)?.[1];
    if (!bucket) throw new Error("The location must look like `s3://bucket/folder`.");
    const given: BucketKeys = Object.fromEntries(
      Object.entries(keys).map(([name, value]) => [name, value.trim()]),
    );
    const implied = {
      allow_http: !!given.endpoint?.startsWith("http:"),
      skip_signature: !given.access_key_id && !given.secret_access_key,
    };
    this.storage = s3({
      ...given,
      ...implied,
      bucket,
      client_max_retries: 2,
      fetch: (url, init) => this.#fetch(url, init),
    });
  }

  /** Ends every request, and refuses further ones until `resume`. */
  cancel(): void {
    this.#isCancelled = true;
    for (const request of this.#pending) request.abort();
  }

  resume(): void {
    this.#isCancelled = false;
  }

  async #fetch(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
    const request = new AbortController();
    init?.signal?.addEventListener("abort", () => request.abort(init.signal?.reason));
    if (this.#isCancelled) request.abort();
    this.#pending.add(request);
    try {
      const response = await fetch(url, { ...init, signal: request.signal });
      this.#hasAnswered = true;
      return new Response(
        response.status === 204 ? null : await response.arrayBuffer(),
        response.status ? response : { status: 301 },
      );
    } catch (thrown) {
      if (this.#isCancelled) throw refusal("Cancelled.");
      // A browser does not say why a request failed.
      if (this.#hasAnswered || !(thrown instanceof TypeError)) throw thrown;
      throw refusal(
        `The browser cannot reach ${new URL(String(url)).origin}. The likely cause is CORS: the bucket's rules must allow ${location.origin}. Check the endpoint and the region too.`,
      );
    } finally {
      this.#pending.delete(request);
    }
  }
}
