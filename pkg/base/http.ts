import { LakepathError, messageOf, storageFailure, unsupported } from "./error.js";

export interface HttpOptions {
  fetch?: typeof fetch;
  signal?: AbortSignal;
  /** For the whole exchange, the reply's body included. */
  timeoutMs?: number;
}

export interface HttpReply {
  status: number;
  headers: Headers;
  body: Uint8Array;
}

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_BODY_BYTES = 2 ** 30;

async function readBody(response: Response, origin: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const reader = response.body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    size += next.value.length;
    if (size > MAX_BODY_BYTES) throw unsupported(`the reply from ${origin} is over the limit of 1 GiB`);
    chunks.push(next.value);
  }
  const body = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    body.set(chunk, offset);
    offset += chunk.length;
  }
  return body;
}

/** `fetch` quotes an unusable URL or header value in its error, and either may be a credential. */
function checked(url: string, headers: HeadersInit | undefined): URL {
  try {
    new Headers(headers);
    const parsed = new URL(url);
    if (!parsed.username && !parsed.password) return parsed;
  } catch {}
  const message = "a request has a malformed URL, a password in its URL, or a header that HTTP cannot carry";
  throw new LakepathError({ code: "InvalidInput", kind: "input", message });
}

/** One request and its whole reply, whatever the status. A failure names the host and the cause. */
export async function exchange(url: string, init: RequestInit, options: HttpOptions): Promise<HttpReply> {
  const { origin } = checked(url, init.headers);
  const { fetch: send = fetch, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const controller = new AbortController();
  const abandon = (): void => controller.abort(signal?.reason);
  const timer = setTimeout(() => controller.abort(new Error(`timed out after ${timeoutMs} ms`)), timeoutMs);
  signal?.addEventListener("abort", abandon);
  try {
    // Following a redirect would carry credentials to a host that the user did not name.
    const response = await send(url, { ...init, redirect: "manual", signal: controller.signal });
    return { status: response.status, headers: response.headers, body: await readBody(response, origin) };
  } catch (thrown) {
    controller.abort();
    if (thrown instanceof LakepathError) throw thrown;
    const cause = (thrown as Error | undefined)?.cause;
    throw storageFailure(
      `no reply from ${origin}: ${(cause && messageOf(cause)) || messageOf(thrown)}`,
      thrown,
    );
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abandon);
  }
}
