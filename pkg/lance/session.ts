import { Stores } from "../adapters/stores.js";
import { invalidInput } from "../base/error.js";
import { withCore } from "../base/wasm.js";

const DEFAULT_BYTES = 64 * 1024 * 1024;

let sessions = 0;
const stores = new WeakMap<Session, Stores>();

/** A bounded cache of decoded catalogs and of what queries read, and the built-in storage adapters, shared between connections. */
export class Session {
  readonly #id = ++sessions;
  readonly #bytes: number;

  /** The first size is accepted for ported code: lakepath reads no index. The second defaults to 64 MiB. */
  constructor(
    _indexCacheSizeBytes?: bigint | number | null,
    metadataCacheSizeBytes?: bigint | number | null,
  ) {
    this.#bytes = Number(metadataCacheSizeBytes ?? DEFAULT_BYTES);
    if (!Number.isSafeInteger(this.#bytes) || this.#bytes < 0) {
      throw invalidInput("a session's size is a whole number of bytes");
    }
  }

  static default(): Session {
    return new Session();
  }

  /** Roughly how much the cache holds now. */
  sizeBytes(): bigint {
    return BigInt(withCore((core) => core.sessionBytes(this.#id)));
  }

  /** How the core knows the session. */
  toJSON(): { id: number; bytes: number } {
    return { id: this.#id, bytes: this.#bytes };
  }
}

export function storesOf(session: Session): Stores {
  const shared = stores.get(session) ?? new Stores();
  stores.set(session, shared);
  return shared;
}
