import { signedHeaders } from "../../base/aws.js";
import { type LakepathError, storageFailure } from "../../base/error.js";
import type { HttpReply } from "../../base/http.js";
import { bodyText, codeFor, encodePath, type Query, sendOnce, withQuery, withRetries } from "../service.js";
import { text } from "../xml.js";
import type { S3Settings } from "./settings.js";

export interface S3Request {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** Empty for the bucket itself. */
  key: string;
  query?: Query;
  headers?: Record<string, string>;
  body?: Uint8Array;
}

const BAD_CREDENTIALS = /^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken)$/;

export const errorCode = (reply: HttpReply): string | undefined => text(bodyText(reply), "Code");

/** Signs, sends and, where that is safe, repeats requests to one bucket. */
export class S3Client {
  readonly #settings: S3Settings;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #region: string;

  constructor(settings: S3Settings) {
    this.#settings = settings;
    this.#region = settings.region ?? "us-east-1";
  }

  get bucketUrl(): string {
    const { bucket, endpoint, virtualHosted } = this.#settings;
    // As in LanceDB, a virtual-hosted endpoint already holds the bucket's name.
    if (endpoint) return endpoint.href.replace(/\/+$/, "") + (virtualHosted ? "" : `/${bucket}`);
    const host = `s3.${this.#region}.amazonaws.com${this.#region.startsWith("cn-") ? ".cn" : ""}`;
    return virtualHosted ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
  }

  send(request: S3Request): Promise<HttpReply> {
    const isPut = request.method === "PUT";
    const send = async (): Promise<HttpReply> => {
      const region = this.#region;
      const reply = await this.#sendOnce(request);
      return this.#learnRegion(reply, region) ? this.#sendOnce(request) : reply;
    };
    // A put that met a racing one, and a request whose body came too slowly.
    const wasTurnedAway = (reply: HttpReply): boolean =>
      (isPut && reply.status === 409) || (reply.status === 400 && errorCode(reply) === "RequestTimeout");
    return withRetries(this.#settings, isPut, send, wasTurnedAway);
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
    return storageFailure(
      details.filter(Boolean).join(": "),
      undefined,
      codeFor(BAD_CREDENTIALS.test(code ?? "") ? 401 : reply.status),
    );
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
    const url = withQuery(`${this.bucketUrl}/${encodePath(key)}`, query);
    const [{ credentials }, all] = [this.#settings, { ...this.#settings.headers, ...headers }];
    const signing = { service: "s3", region: this.#region, cache: this.#signingKeys };
    const signed = credentials
      ? await signedHeaders({ method, url, headers: all }, credentials, signing)
      : all;
    return sendOnce(url, { method, headers: signed, body: body as BodyInit | undefined }, this.#settings);
  }
}
