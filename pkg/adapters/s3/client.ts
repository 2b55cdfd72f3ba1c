import { AwsV4Signer } from "aws4fetch";
import { backOff } from "../../base/async.js";
import { invalidInput, LakepathError, type StorageCode, storageFailure } from "../../base/error.js";
import { exchange, type HttpReply } from "../../base/http.js";
import { checkKey } from "../keys.js";
import type { S3Settings } from "./settings.js";
import { text } from "./xml.js";

export interface S3Request {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** Empty for the bucket itself. */
  key: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: Uint8Array;
}

const ATTEMPTS = 4;
/** A racing put turned away unapplied is worth more patience: R2 takes one write a second per key. */
const PUT_ATTEMPTS = 7;
const BAD_CREDENTIALS = /^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken)$/;

/** Leaves nothing raw that signer and server could read differently: aws4fetch takes `+` for a space. */
const encode = (part: string): string =>
  encodeURIComponent(part).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

export const bodyText = (reply: HttpReply): string => new TextDecoder().decode(reply.body);

export const errorCode = (reply: HttpReply): string | undefined => text(bodyText(reply), "Code");

/** 409 and 429 mean that nothing was applied. After any other failure a put may have been. */
function mayRepeat(method: string, status: number): boolean {
  return status === 429 || (method === "PUT" ? status === 409 : status >= 500 && status !== 501);
}

function codeFor(status: number, code = ""): StorageCode {
  if (status === 401 || BAD_CREDENTIALS.test(code)) return "Unauthenticated";
  if (status === 403) return "PermissionDenied";
  return status === 429 ? "Throttling" : "Storage";
}

/** Signs, sends and, where that is safe, repeats requests to one bucket. */
export class S3Client {
  readonly #settings: S3Settings;
  readonly #fetch: typeof fetch | undefined;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #region: string;

  constructor(settings: S3Settings, send: typeof fetch | undefined) {
    this.#settings = settings;
    this.#fetch = send;
    this.#region = settings.region ?? "us-east-1";
  }

  get bucketUrl(): string {
    const { bucket, endpoint, virtualHosted } = this.#settings;
    // As in LanceDB, a virtual-hosted endpoint already holds the bucket's name.
    if (endpoint) return endpoint.href.replace(/\/+$/, "") + (virtualHosted ? "" : `/${bucket}`);
    const host = `s3.${this.#region}.amazonaws.com${this.#region.startsWith("cn-") ? ".cn" : ""}`;
    return virtualHosted ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
  }

  async send(request: S3Request): Promise<HttpReply> {
    const isPut = request.method === "PUT";
    for (let attempt = 1; ; attempt++) {
      const isLast = attempt === (isPut ? PUT_ATTEMPTS : ATTEMPTS);
      const region = this.#region;
      try {
        const reply = await this.#sendOnce(request);
        if (!isLast && this.#learnRegion(reply, region)) continue;
        if (isLast || !mayRepeat(request.method, reply.status)) return reply;
      } catch (thrown) {
        if (isPut || isLast || !(thrown instanceof LakepathError && thrown.code === "Storage")) throw thrown;
      }
      await backOff(50, attempt);
    }
  }

  /** The error for a reply that its caller did not expect. */
  failure(key: string, reply: HttpReply): LakepathError {
    const code = errorCode(reply);
    const region = reply.headers.get("x-amz-bucket-region");
    const details = [
      `s3://${this.#settings.bucket}/${key}: ${[reply.status, code].filter(Boolean).join(" ")}`,
      text(bodyText(reply), "Message")?.slice(0, 300),
      region && region !== this.#region && `the bucket is in the region ${region}`,
    ];
    return storageFailure(details.filter(Boolean).join(": "), undefined, codeFor(reply.status, code));
  }

  /** AWS turns away a request signed for the wrong region and names the right one. */
  #learnRegion({ status, headers }: HttpReply, signedFor: string): boolean {
    const region = headers.get("x-amz-bucket-region") ?? "";
    const wrong = (status === 301 || status === 400) && region !== signedFor && /^[\w-]+$/.test(region);
    if (!wrong || this.#settings.region) return false;
    this.#region = region;
    return true;
  }

  async #sendOnce({ method, key, query = {}, headers, body }: S3Request): Promise<HttpReply> {
    const search = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encode(value)}`,
    );
    const path = checkKey(key).split("/").map(encode).join("/");
    const url = `${this.bucketUrl}/${path}${search.length > 0 ? `?${search.join("&")}` : ""}`;
    const init: RequestInit = {
      method,
      headers: await this.#sign(method, url, { ...this.#settings.headers, ...headers }),
      body: body as BodyInit | undefined,
      // A browser's cache would hide other writers. Older Workers runtimes refuse the field.
      ...("cache" in Request.prototype && { cache: "no-store" }),
    };
    return exchange(url, init, { fetch: this.#fetch, timeoutMs: this.#settings.timeoutMs });
  }

  /** Only the signer is used: aws4fetch's client would repeat a put whose outcome is unknown. */
  async #sign(method: string, url: string, headers: Record<string, string>): Promise<HeadersInit> {
    const credentials = await this.#settings.credentials?.();
    if (!credentials) return headers;
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    const scope = { service: "s3", region: this.#region, cache: this.#signingKeys };
    try {
      const signer = new AwsV4Signer({
        method,
        url,
        headers,
        accessKeyId,
        secretAccessKey,
        sessionToken,
        ...scope,
      });
      return (await signer.sign()).headers;
    } catch {
      // The signer's own error would quote the value.
      throw invalidInput(
        "cannot sign for S3: a credential is missing or holds a line break, or the page is not HTTPS",
      );
    }
  }
}
