import { invalidInput, storageFailure, unsupported } from "../../base/error.js";
import type { MaybePromise } from "../adapter.js";

export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/**
 * LanceDB's storage options, with or without `aws_`, in snake or camel case: `endpoint`, `region`,
 * `access_key_id` and so on. What is not given comes from the `AWS_*` environment variables.
 */
export interface S3Options {
  bucket: string;
  /** Asked before each request, for credentials that expire. */
  credentials?: () => MaybePromise<S3Credentials>;
  fetch?: typeof fetch;
  [storageOption: string]: unknown;
}

export interface S3Settings {
  bucket: string;
  /** Not given, it is found from the bucket's first redirect. */
  region: string | undefined;
  /** Not given, the service is AWS. */
  endpoint: URL | undefined;
  virtualHosted: boolean;
  /** Not given, requests go unsigned. */
  credentials: (() => MaybePromise<S3Credentials>) | undefined;
  timeoutMs: number | undefined;
  conditionalPut: boolean;
  headers: Record<string, string>;
  putHeaders: Record<string, string>;
}

/** The first of these options that is set. */
type Source = (...names: string[]) => string | undefined;

function fromOptions(options: S3Options): Source {
  const plain = (name: string): string =>
    name
      .replace(/([a-z\d])([A-Z])/g, "$1_$2")
      .toLowerCase()
      .replace(/^aws_/, "");
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== null);
  const values = new Map(given.map(([name, value]) => [plain(name), String(value)]));
  return (...names) => names.map((name) => values.get(name)).find(Boolean);
}

const fromEnvironment: Source = (...names) => {
  try {
    return names.map((name) => globalThis.process?.env[`AWS_${name.toUpperCase()}`]).find(Boolean);
  } catch {
    // Deno without --allow-env.
    return undefined;
  }
};

/** The three values come from one source, so that a shell's session token never joins a given key. */
function keysOf(source: Source): (() => S3Credentials) | undefined {
  const [accessKeyId, secretAccessKey] = [source("access_key_id"), source("secret_access_key")];
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey)
    throw invalidInput("S3 needs both an access key id and a secret access key");
  const credentials = { accessKeyId, secretAccessKey, sessionToken: source("session_token", "token") };
  return () => credentials;
}

function missingCredentials(): never {
  const message =
    "no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or the storage options of those names, " +
    'or skip_signature for a public bucket. For a profile or role: eval "$(aws configure export-credentials --format env)"';
  throw storageFailure(message, undefined, "Unauthenticated");
}

function endpointOf(text: string | undefined, allowHttp: boolean): URL | undefined {
  if (!text) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw invalidInput("the S3 endpoint must be an http:// or https:// URL with no password and no query");
  }
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !allowHttp && !loopback) {
    throw invalidInput(
      `${url.origin} is not encrypted: set the storage option allow_http to "true" to use it`,
    );
  }
  return url;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };

function millisecondsOf(text: string | undefined): number | undefined {
  if (!text) return undefined;
  const [, count, unit = ""] = text.match(/^(\d+) ?(ms|s|min|m|h)(?:ec|econd|ute|our)?s?$/) ?? [];
  const ms = Number(count) * (UNIT_MS[unit] ?? Number.NaN);
  if (!(ms > 0 && ms < 2 ** 31))
    throw invalidInput('the storage option timeout must look like "30s", "500ms" or "2m"');
  return ms;
}

function defined(headers: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

export function s3Settings(options: S3Options): S3Settings {
  const given = fromOptions(options ?? {});
  const setting: Source = (...names) => given(...names) ?? fromEnvironment(...names);
  const flag = (name: string): boolean => /^(true|1|on|yes|y)$/i.test(setting(name) ?? "");

  const bucket = given("bucket", "bucket_name") ?? "";
  if (!/^\w[\w.-]*$/.test(bucket))
    throw invalidInput('S3 needs a bucket\'s name, as in s3({ bucket: "lake" })');
  const region = setting("region", "default_region");
  if (region && !/^[\w-]+$/.test(region))
    throw invalidInput("an S3 region holds only letters, digits and dashes");
  if (bucket.endsWith("--x-s3"))
    throw unsupported("S3 Express buckets list their keys in no order, which lakepath needs");
  if (setting("sse_customer_key_base64"))
    throw unsupported("customer-provided encryption keys (SSE-C) are not supported");

  return {
    bucket,
    region,
    endpoint: endpointOf(setting("endpoint_url_s3", "endpoint", "endpoint_url"), flag("allow_http")),
    virtualHosted: flag("virtual_hosted_style_request"),
    credentials: flag("skip_signature")
      ? undefined
      : typeof options.credentials === "function"
        ? options.credentials
        : (keysOf(given) ?? keysOf(fromEnvironment) ?? missingCredentials),
    timeoutMs: millisecondsOf(setting("timeout")),
    conditionalPut: setting("conditional_put") !== "disabled",
    headers: defined({ "x-amz-request-payer": flag("request_payer") ? "requester" : undefined }),
    putHeaders: defined({
      "x-amz-server-side-encryption": setting("server_side_encryption"),
      "x-amz-server-side-encryption-aws-kms-key-id": setting("sse_kms_key_id"),
      "x-amz-server-side-encryption-bucket-key-enabled": setting("sse_bucket_key_enabled"),
    }),
  };
}
