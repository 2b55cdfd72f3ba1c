// LanceDB's storage options and their variables, as every service's adapter reads them.
import { invalidInput, unsupported } from "../base/error.js";

/** The first of these settings that is set. */
export type Source = (...names: string[]) => string | undefined;

/** Names may be in snake or camel case, and may start with what `prefix` matches. */
export function fromOptions(options: object, prefix: RegExp): Source {
  const plain = (name: string): string =>
    name
      .replace(/([a-z\d])([A-Z])/g, "$1_$2")
      .toLowerCase()
      .replace(prefix, "");
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined && value !== null);
  const values = new Map(given.map(([name, value]) => [plain(name), String(value)]));
  return (...names) => names.map((name) => values.get(plain(name))).find(Boolean);
}

export function fromEnvironment(prefix: string): Source {
  return (...names) => {
    try {
      return names.map((name) => globalThis.process?.env[`${prefix}${name}`.toUpperCase()]).find(Boolean);
    } catch {
      // Deno without --allow-env.
      return undefined;
    }
  };
}

export function firstOf(...sources: Source[]): Source {
  return (...names) => sources.map((source) => source(...names)).find(Boolean);
}

export const isOn = (text: string | undefined): boolean => /^(true|1|on|yes|y)$/i.test(text ?? "");

/** `what` is as in "the S3 endpoint". */
export function checkedUrl(what: string, text: string, allowHttp: boolean): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search)
    throw invalidInput(`${what} must be an http:// or https:// URL with no password and no query`);
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !allowHttp && !loopback)
    throw invalidInput(
      `${url.origin} is not encrypted: set the storage option allow_http to "true" to use it`,
    );
  return url;
}

export const withoutSlash = (url: URL): string => url.href.replace(/\/+$/, "");

const UNITS: [RegExp, number][] = [
  [/^(ms|msec|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

function millisecondsOf(text: string): number {
  let ms = 0;
  const rest = text.replace(/(\d+(?:\.\d+)?) ?([a-z]+)/g, (_, count, unit) => {
    ms += count * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN);
    return "";
  });
  if (rest.trim() || !(ms > 0 && ms < 2 ** 31))
    throw invalidInput('the storage option timeout must look like "30s", "500ms" or "1m30s"');
  return Math.ceil(ms);
}

export interface ClientSettings {
  fetch: typeof fetch | undefined;
  timeoutMs: number | undefined;
  /** Of one request, the first included. */
  attempts: number | undefined;
}

export function clientSettings(setting: Source, send: typeof fetch | undefined): ClientSettings {
  // Going round a proxy unasked could send data where the user meant it not to go.
  if (setting("proxy_url") && !send)
    throw unsupported(
      "proxy_url is not supported: run Node 24 with NODE_USE_ENV_PROXY=1 and HTTPS_PROXY, or pass a fetch",
    );
  const [timeout, retries, most] = [
    setting("timeout"),
    setting("client_max_retries"),
    setting("max_attempts"),
  ];
  const attempts = retries ? Number(retries) + 1 : most ? Number(most) : undefined;
  if (attempts !== undefined && !(Number.isInteger(attempts) && attempts > 0))
    throw invalidInput("client_max_retries and max_attempts take a whole number");
  return { fetch: send, timeoutMs: timeout ? millisecondsOf(timeout) : undefined, attempts };
}
