import { https } from "../adapters/https/index.js";
import { Stores } from "../adapters/stores.js";
import type { MaybePromise, StorageResolver } from "../base/adapter.js";
import { invalidInput, unsupported } from "../base/error.js";
import type { Host } from "../base/host.js";
import { layoutText, optionsObject } from "../base/options.js";
import { isWebUrl, schemeOf } from "../base/uri.js";
import { Connection } from "./connection.js";
import { type NamespaceImplementation, namespaceCallback, registeredFactory } from "./foreign.js";
import { Link, type Mode, noMore, type Result, type Work } from "./link.js";
import type { ConnectionOptions, ConnectNamespaceOptions, Properties } from "./options.js";
import { Session, storesOf } from "./session.js";

type HeaderSource = () => MaybePromise<Properties>;

/** Gives headers for each request to a catalog server, such as a token that changes. */
export type HeaderProvider = HeaderSource | { getHeaders: HeaderSource };

/** The spec's properties, such as `root`, `uri` and `storage.region`, and LanceDB's shorthands for some. */
export interface NamespaceConfig {
  manifestEnabled?: boolean;
  headers?: Properties;
  extraProperties?: Properties;
  [property: string]: string | number | boolean | Properties | undefined;
}

type Target = { uri: string } | { implementation?: string; properties: Record<string, unknown> };

/** Where relative paths start. An adapter has no working folder, and Deno prompts for one, so ask only if needed. */
function surroundings(root: unknown, { storage }: ConnectionOptions): object {
  const process = globalThis.process as NodeJS.Process | undefined;
  const isPath = typeof root === "string" && (schemeOf(root) ?? "file") === "file";
  if (storage || !isPath || !process?.cwd) return {};
  const home = root.startsWith("~") ? (process.env.HOME ?? process.env.USERPROFILE) : undefined;
  return { cwd: process.cwd(), home, platform: process.platform };
}

function withHeaders(send: typeof fetch, provider: HeaderProvider): typeof fetch {
  return async (url, init) => {
    const headers = new Headers(init?.headers);
    const provided = await (typeof provider === "function" ? provider() : provider.getHeaders());
    for (const [name, value] of Object.entries(provided)) headers.set(name, value);
    return send(url, { ...init, headers });
  };
}

function hostFor({ storage, session, fetch, clientConfig }: ConnectionOptions): Host {
  if (session !== undefined && !(session instanceof Session)) throw invalidInput("session must be a Session");
  const seconds = clientConfig?.timeoutConfig?.timeout ?? clientConfig?.timeoutConfig?.readTimeout;
  const stores = session && !storage ? storesOf(session) : new Stores(storage);
  return { stores, fetch, timeoutMs: seconds && seconds * 1000 };
}

function* open<M extends Mode>(link: Link<M>, label: string): Work<Connection<M>> {
  yield { request: "connect" };
  return new Connection(link, label);
}

function start<M extends Mode>(
  mode: M,
  target: Target,
  given: ConnectionOptions,
  callbacks?: Host["callbacks"],
): Result<M, Connection<M>> {
  const { storage: _storage, fetch: _fetch, ...options } = given;
  if (options.layout instanceof Uint8Array) options.layout = layoutText(options.layout);
  const root = "uri" in target ? target.uri : target.properties.root;
  const config = { ...target, ...surroundings(root, given), options, session: options.session };
  const link = new Link(mode, config, { ...hostFor(given), callbacks });
  // Without its credentials and query.
  const label = "uri" in target ? target.uri.replace(/(?<=:\/\/).*@|\?.*/gs, "") : target.implementation;
  return link.run(open(link, label ?? "custom"));
}

/** A table that anybody can publish must not lead to this machine's files or credentials, as a clone's paths could. */
function onlyHost(uri: string): StorageResolver {
  return (root, options) => {
    if (URL.canParse(root) && new URL(root).origin === new URL(uri).origin) return https(uri, options);
    throw unsupported(`a table on a static host reads only its own database's files, not those in ${root}`);
  };
}

/** LanceDB has no route for a web address. It is read as a directory, with or without a catalog. */
function openHosted(uri: string, { manifestEnabled: _, ...options }: ConnectionOptions): Promise<Connection> {
  if (!URL.canParse(uri) || /[?#]|^[^/]*\/\/[^/]*@/.test(uri))
    throw invalidInput("a static host's address is a URL with no password, query or fragment");
  const properties = { root: uri, dir_listing_to_manifest_migration_enabled: true };
  const storage = options.storage ?? onlyHost(uri);
  return start("async", { implementation: "dir", properties }, { ...options, storage, readOnly: true });
}

/** Opens a database on the route that LanceDB would take. Nothing is read or written until the first call. */
export function connect(options: ConnectionOptions & { uri: string }): Promise<Connection>;
export function connect(
  uri: string,
  options?: ConnectionOptions,
  session?: Session,
  headerProvider?: HeaderProvider,
): Promise<Connection>;
export async function connect(
  first: string | (ConnectionOptions & { uri: string }),
  ...[given, session, provider, ...extra]: [ConnectionOptions?, Session?, HeaderProvider?, ...unknown[]]
): Promise<Connection> {
  noMore("connect", typeof first === "string" ? extra : [given, session, provider, ...extra]);

  const { uri, ...options } =
    typeof first === "string" ? { ...optionsObject(given), uri: first } : { ...first };
  if (typeof uri !== "string" || uri === "") throw invalidInput("connect needs a URI or a path");
  if (session) options.session = session;
  if (provider) options.fetch = withHeaders(options.fetch ?? fetch, provider);
  return isWebUrl(uri) ? openHosted(uri, options) : start("async", { uri }, options);
}

function propertiesOf(config: NamespaceConfig): Record<string, unknown> {
  const { manifestEnabled, headers, extraProperties, ...rest } = config;
  const named = Object.entries(headers ?? {}).map(([name, value]) => [`headers.${name}`, value]);
  const manifest = manifestEnabled === undefined ? {} : { manifest_enabled: manifestEnabled };
  return { ...extraProperties, ...rest, ...Object.fromEntries(named), ...manifest };
}

function startNamespace<M extends Mode>(
  mode: M,
  implementation: string | NamespaceImplementation,
  config: NamespaceConfig,
  options: ConnectNamespaceOptions,
): Result<M, Connection<M>> {
  const properties = propertiesOf(config);
  const factory = typeof implementation === "string" ? registeredFactory(implementation) : undefined;
  const chosen =
    factory?.({ ...config, ...options.namespaceClientProperties } as Properties) ?? implementation;
  if (typeof chosen === "string") return start(mode, { implementation: chosen, properties }, options);
  if (typeof chosen !== "object" || chosen === null || chosen instanceof Promise) {
    throw invalidInput('a namespace implementation is a name, such as "dir" or "rest", or an object');
  }
  if (!factory && Object.keys(config).length > 0) {
    throw invalidInput("an implementation object takes no properties; options are the third argument");
  }
  return start(mode, { properties: {} }, options, { namespace: namespaceCallback(chosen) });
}

/** Opens a database over `dir`, `rest`, a name given to `registerNamespace`, or an object of your own. */
export async function connectNamespace(
  implementation: string | NamespaceImplementation,
  properties: NamespaceConfig = {},
  options: ConnectNamespaceOptions = {},
): Promise<Connection> {
  return startNamespace("async", implementation, optionsObject(properties), optionsObject(options));
}

/** `connectNamespace` without promises, for synchronous storage: memory and the file system. */
export function connectNamespaceSync(
  implementation: string | NamespaceImplementation,
  properties: NamespaceConfig = {},
  options: ConnectNamespaceOptions = {},
): Connection<"sync"> {
  if (implementation === "rest")
    throw invalidInput("a REST catalog needs connectNamespace: fetch is asynchronous");
  return startNamespace("sync", implementation, optionsObject(properties), optionsObject(options));
}
