import { invalidInput, type LakepathError, storageFailure } from "../../base/error.js";
import type { HttpReply } from "../../base/http.js";
import {
  bodyText,
  codeFor,
  encodePath,
  fromBase64,
  type Query,
  sendOnce,
  toBase64,
  withQuery,
  withRetries,
} from "../service.js";
import { text } from "../xml.js";
import type { AzureSettings } from "./settings.js";

export interface AzureRequest {
  method: "GET" | "HEAD" | "PUT" | "DELETE";
  /** Empty for the container itself. */
  key: string;
  query?: Query;
  headers?: Record<string, string>;
  body?: Uint8Array;
  /** For a PUT that does no harm twice. */
  isRepeatable?: boolean;
}

const VERSION = "2023-11-03";

export const errorCode = (reply: HttpReply): string =>
  reply.headers.get("x-ms-error-code") ?? text(bodyText(reply), "Code") ?? "";

/** The text that Shared Key authorisation signs. Of its eleven standard headers, four are never sent. */
function canonical(
  { method, query = {}, body }: AzureRequest,
  headers: Record<string, string>,
  resource: string,
): string {
  const of = (name: string): string => headers[name] ?? "";
  const content = [
    of("content-encoding"),
    of("content-language"),
    body?.length || "",
    of("content-md5"),
    of("content-type"),
  ];
  const conditions = ["", "", of("if-match"), of("if-none-match"), "", ""];
  const lines = (values: Query): string[] =>
    Object.keys(values)
      .sort()
      .flatMap((name) => (values[name] === undefined ? [] : `${name}:${values[name]}`));
  return [
    method,
    ...content,
    ...conditions,
    ...lines(headers).filter((line) => line.startsWith("x-ms-")),
    resource,
    ...lines(query),
  ].join("\n");
}

async function signature(key: string, signed: string): Promise<string> {
  try {
    const secret = await crypto.subtle.importKey(
      "raw",
      fromBase64(key),
      { name: "HMAC", hash: "SHA-256" },
      false,
      ["sign"],
    );
    return toBase64(await crypto.subtle.sign("HMAC", secret, new TextEncoder().encode(signed)));
  } catch {
    throw invalidInput("cannot sign for Azure: the account key is not base64, or the page is not HTTPS");
  }
}

/** A signature that was saved decoded has a plus, which a server would read as a space. */
const withSignature = (url: string, sas: string): string =>
  `${url}${url.includes("?") ? "&" : "?"}${sas.replaceAll("+", "%2B")}`;

/** Signs, sends and, where that is safe, repeats requests to one container. */
export class AzureClient {
  readonly #settings: AzureSettings;

  constructor(settings: AzureSettings) {
    this.#settings = settings;
  }

  send(request: AzureRequest): Promise<HttpReply> {
    const isPut = request.method === "PUT" && !request.isRepeatable;
    return withRetries(this.#settings, isPut, () => this.#sendOnce(request));
  }

  /** A key or a token covers the source of a copy too, but a signature must be in its address. */
  sourceUrl(key: string): string {
    const { containerUrl, credential = { sas: "" } } = this.#settings;
    const url = `${containerUrl}/${encodePath(key)}`;
    return "sas" in credential && credential.sas ? withSignature(url, credential.sas) : url;
  }

  /** The error for a reply that its caller did not expect. Azure's details may quote the signature, so they are left out. */
  failure(key: string, reply: HttpReply): LakepathError {
    const [code, message] = [
      errorCode(reply),
      text(bodyText(reply), "Message")?.split("\n")[0]?.slice(0, 300),
    ];
    const details = [`az://${this.#settings.container}/${key}`, `${reply.status} ${code}`.trim(), message];
    const status = code === "AuthenticationFailed" ? 401 : reply.status;
    return storageFailure(details.filter(Boolean).join(": "), undefined, codeFor(status));
  }

  async #sendOnce(request: AzureRequest): Promise<HttpReply> {
    const { account, containerUrl, contentType, credential = { sas: "" } } = this.#settings;
    const { method, key, query = {}, body } = request;
    let url = withQuery(key ? `${containerUrl}/${encodePath(key)}` : containerUrl, query);
    const headers: Record<string, string> = {
      "x-ms-version": VERSION,
      ...this.#settings.headers,
      ...request.headers,
      "x-ms-date": new Date().toUTCString(),
    };
    if (method === "PUT" && contentType) headers["content-type"] = contentType;
    if ("token" in credential) headers.authorization = `Bearer ${await credential.token()}`;
    else if ("key" in credential) {
      const signed = canonical(request, headers, `/${account}${new URL(url).pathname}`);
      headers.authorization = `SharedKey ${account}:${await signature(credential.key, signed)}`;
    } else if (credential.sas) url = withSignature(url, credential.sas);
    return sendOnce(url, { method, headers, body: body as BodyInit | undefined }, this.#settings);
  }
}
