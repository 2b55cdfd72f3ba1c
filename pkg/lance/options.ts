import type { StorageAdapter, StorageResolver } from "../adapters/adapter.js";
import type { SchemaLike } from "./rows.js";
import type { Session } from "./session.js";

export type Properties = Record<string, string>;

/** Only reads, and writes that the server throttled, are ever sent again. */
export interface RetryConfig {
  /** After one of `statuses`. The default is 3. */
  retries?: number;
  /** After a network failure, the larger of these two counts. The default is `retries`. */
  connectRetries?: number;
  readRetries?: number;
  /** The first pause in seconds, doubled each time. The default is 0.25. */
  backoffFactor?: number;
  /** Up to this many seconds are added to each pause. The default is 0.25. */
  backoffJitter?: number;
  /** The default is 429, 500, 502, 503 and 504. */
  statuses?: number[];
}

/** For REST and remote catalogs. */
export interface ClientConfig {
  userAgent?: string;
  userId?: string;
  extraHeaders?: Properties;
  retryConfig?: RetryConfig;
  /** Seconds for a whole request: `timeout`, or else `readTimeout`. `fetch` has no use for the others. */
  timeoutConfig?: {
    timeout?: number;
    readTimeout?: number;
    connectTimeout?: number;
    poolIdleTimeout?: number;
  };
}

export interface ConnectNamespaceOptions {
  /** LanceDB's storage options, with the `new_table_*` settings. */
  storageOptions?: Properties;
  namespaceClientProperties?: Properties;
  /** Seconds for which an open table may miss others' writes. 0 checks on every read; the default is never. */
  readConsistencyInterval?: number;
  session?: Session;
  clientConfig?: ClientConfig;
  /** `QueryTable` lets `Table.queryTable` ask the server. `CreateTable` changes nothing, as in LanceDB. */
  pushdownOperations?: ("QueryTable" | "CreateTable")[];
  /** The top of the URI's storage, such as its bucket. Paths in Node and Deno, `memory://` and `s3://` need none. */
  storage?: StorageAdapter | StorageResolver;
  /** Sends the requests to a REST or remote catalog. */
  fetch?: typeof fetch;
  /** Places new tables by Lakekeeper's templates, such as `{type: "full-hierarchy", namespace, tabular}`. */
  layout?: object | string;
  /** Refuses every write. */
  readOnly?: boolean;
}

export interface ConnectionOptions extends ConnectNamespaceOptions {
  /** Sends root tables through the catalog too. */
  manifestEnabled?: boolean;
  apiKey?: string;
  region?: string;
  hostOverride?: string;
}

export interface CreateTableOptions {
  mode?: "create" | "exist_ok" | "overwrite";
  /** The same as the mode `exist_ok`. */
  existOk?: boolean;
  schema?: SchemaLike;
  storageOptions?: Properties;
  /** `2.0`, `2.1`, `2.2` or `stable`. */
  dataStorageVersion?: string;
  enableV2ManifestPaths?: boolean;
}

export interface OpenTableOptions {
  version?: number;
  storageOptions?: Properties;
  /** Only `main`. */
  branch?: string;
  /** Accepted for ported code; lakepath reads no index. */
  indexCacheSize?: number;
}

export interface CloneTableOptions {
  targetNamespacePath?: string[];
  sourceVersion?: number;
  sourceTag?: string;
  isShallow?: boolean;
}

export interface RenameTableOptions {
  namespacePath?: string[];
  /** If absent or empty, the table stays in its namespace. */
  newNamespacePath?: string[];
}

export interface TableNamesOptions {
  startAfter?: string;
  limit?: number;
}

export interface PageOptions {
  pageToken?: string;
  limit?: number;
}

export interface CreateNamespaceOptions {
  mode?: "create" | "exist_ok" | "overwrite";
  properties?: Properties;
}

export interface DropNamespaceOptions {
  mode?: "skip" | "fail";
  behavior?: "restrict" | "cascade";
}
