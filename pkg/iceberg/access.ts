// What a catalog's requests carry beside the core's own token: further headers, and AWS's signature.
import { fromEnvironment } from "../adapters/options.js";
import { awsProvider, type Signing, signedHeaders } from "../base/aws.js";
import { invalidInput } from "../base/error.js";
import type { AwsCredentials } from "../base/machine.js";

export interface SigV4Options {
  /** Such as `glue`, `s3tables` or `execute-api`. By default that of the host's name. */
  service?: string;
  /** By default that of the host's name, or `AWS_REGION`. */
  region?: string;
  /** By default AWS's usual sources. */
  credentials?: () => AwsCredentials | Promise<AwsCredentials>;
}

export interface RequestOptions {
  /** Sent to the catalog with each request. */
  headers?: Record<string, string>;
  /** Signs requests for AWS. It is on by itself for the hosts of Glue and S3 Tables. */
  sigv4?: boolean | SigV4Options;
}

const AWS_HOST =
  /(?:^|\.)(glue|s3tables|execute-api)(?:-fips)?\.([a-z\d-]+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws)$/;
/** Shorter values are too common to be struck from a message, and too short to be secrets. */
const MIN_SECRET = 6;

function signingFor(url: URL, sigv4: RequestOptions["sigv4"], hasToken: boolean): Signing | undefined {
  const [, ofHost, regionOfHost] = url.hostname.match(AWS_HOST) ?? [];
  if (!(sigv4 ?? (!hasToken && ofHost && ofHost !== "execute-api"))) return undefined;
  if (hasToken) throw invalidInput("SigV4 and a token both need the Authorization header: give only one");
  const given = typeof sigv4 === "object" ? sigv4 : {};
  const {
    service = ofHost ?? "execute-api",
    region = regionOfHost ?? fromEnvironment("AWS_")("region", "default_region"),
  } = given;
  if (!region) throw invalidInput("SigV4 needs a region: give one, or set AWS_REGION");
  return { service, region, cache: new Map() };
}

/** Servers quote what they were sent, and their words go into messages and snapshots. */
async function without(secrets: string[], response: Response): Promise<Response> {
  if (response.status < 400) return response;
  const text = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), await response.text());
  return new Response(text, { status: response.status, headers: response.headers });
}

export function withAccess(
  send: typeof fetch,
  catalog: string,
  options: RequestOptions,
  hasToken: boolean,
): typeof fetch {
  // The core says what is wrong with an address.
  if (!URL.canParse(catalog)) return send;
  const [server, extra] = [new URL(catalog), Object.entries(options.headers ?? {})];
  const signing = signingFor(server, options.sigv4, hasToken);
  if (!signing && extra.length === 0) return send;
  try {
    new Headers(extra);
  } catch {
    throw invalidInput("a header has a name or a value that HTTP cannot carry");
  }
  const own = typeof options.sigv4 === "object" ? options.sigv4.credentials : undefined;
  const provider = signing && (own ?? awsProvider(() => undefined, fromEnvironment("AWS_")));
  return async (address, init = {}) => {
    const url = String(address);
    if (new URL(url).origin !== server.origin) return send(address, init);
    let headers = new Headers([...extra]);
    for (const [name, value] of new Headers(init.headers))
      if (!headers.has(name) || name === "authorization") headers.set(name, value);
    if (signing && provider)
      headers = await signedHeaders(
        { method: init.method, body: init.body, url, headers },
        provider,
        signing,
      );
    const secrets = [
      ...extra.map(([, value]) => String(value).split(" ").at(-1) ?? ""),
      headers.get("x-amz-security-token") ?? "",
    ];
    return without(
      secrets.filter(({ length }) => length >= MIN_SECRET),
      await send(address, { ...init, headers }),
    );
  };
}
