import type { StorageAdapter } from "../adapters/adapter.js";

export type Properties = Record<string, string>;

export interface ConnectionOptions {
  manifestEnabled?: boolean;
  storageOptions?: Properties;
  namespaceClientProperties?: Properties;
  apiKey?: string;
  region?: string;
  hostOverride?: string;
  storage?: StorageAdapter;
}
