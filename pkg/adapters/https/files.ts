// Reads files from a host that may ignore ranges, or answer with a page of its own.

import type { ByteRange } from "../../base/adapter.js";
import { storageFailure, unsupported } from "../../base/error.js";
import type { HttpReply } from "../../base/http.js";
import type { ClientSettings } from "../client-settings.js";
import { codeFor, encodePath, rangeHeader, sendOnce, withRetries } from "../service.js";
import { checksumOf, type ListedFile } from "./listing-file.js";

/** What is kept of the files that came whole although a range was asked for. */
const MAX_WHOLE_BYTES = 64 * 2 ** 20;

/** A bucket that may not be listed answers 403 for an absent file. */
const isAbsent = (status: number): boolean => status === 403 || status === 404 || status === 410;

/** Another origin's `Content-Range` is usually hidden, and then only its type tells a page from a file. */
function isRangeOf({ headers, body }: HttpReply, { start, end }: ByteRange, size: number): boolean {
  const stated = headers.get("content-range");
  if (body.length !== end - start) return false;
  if (stated === null) return !headers.get("content-type")?.startsWith("text/html");
  return [size, "*"].some((whole) => stated === `bytes ${start}-${end - 1}/${whole}`);
}

export class HostedFiles {
  readonly url: string;
  readonly #settings: ClientSettings;
  /** The oldest comes first. */
  readonly #whole = new Map<string, Uint8Array>();

  /** `url` ends in a slash. */
  constructor(url: string, settings: ClientSettings) {
    this.url = url;
    this.#settings = settings;
  }

  /** Whatever the host gives for a path, or nothing if it says that there is no such file. */
  async unchecked(path: string): Promise<Uint8Array | undefined> {
    return (await this.#ask(path))?.body;
  }

  /** Nothing if the host lacks the file, or gives something else for it. */
  async read(path: string, file: ListedFile, range?: ByteRange): Promise<Uint8Array | undefined> {
    const start = range?.start ?? 0;
    const end = Math.min(range?.end ?? file.size, file.size);
    if (start >= end) return new Uint8Array();
    const kept = this.#whole.get(path);
    if (kept?.length === file.size) return kept.slice(start, end);
    const isPart = file.checksum === undefined && end - start < file.size;
    const reply = await this.#ask(path, isPart ? { start, end } : undefined, file.size);
    if (reply?.status === 206) return isRangeOf(reply, { start, end }, file.size) ? reply.body : undefined;
    if (reply?.body.length !== file.size) return undefined;
    if (file.checksum !== undefined && checksumOf(reply.body) !== file.checksum) return undefined;
    if (!isPart) return reply.body.subarray(start, end);
    this.#keep(path, reply.body);
    return reply.body.slice(start, end);
  }

  #keep(path: string, bytes: Uint8Array): void {
    this.#whole.set(path, bytes);
    let total = [...this.#whole.values()].reduce((sum, { length }) => sum + length, 0);
    for (const [oldest, { length }] of this.#whole) {
      if (total <= MAX_WHOLE_BYTES) break;
      this.#whole.delete(oldest);
      total -= length;
    }
  }

  async #ask(path: string, range?: ByteRange, size = 0): Promise<HttpReply | undefined> {
    const url = this.url + encodePath(path);
    const { fetch: send = fetch, headers: own } = this.#settings;
    // Static hosts often redirect to a CDN. That is followed unless a header could carry a secret there.
    const redirect = Object.keys(own).every((name) => name === "user-agent") ? "follow" : "manual";
    const guarded: typeof fetch = async (input, init) => {
      const response = await send(input, { ...init, redirect });
      if (range && response.status === 200 && size > MAX_WHOLE_BYTES)
        throw unsupported(`${url} is over 64 MiB, and its host does not answer range requests for it`);
      return response;
    };
    const settings = { ...this.#settings, fetch: guarded };
    const headers = { ...own, ...(range && { range: rangeHeader(range) }) };
    const reply = await withRetries(settings, false, () => sendOnce(url, { headers }, settings));
    if (reply.status === 200 || (reply.status === 206 && range)) return reply;
    if (isAbsent(reply.status) || reply.status === 416) return undefined;
    throw storageFailure(
      `${url} was answered with the status ${reply.status}`,
      undefined,
      codeFor(reply.status),
    );
  }
}
