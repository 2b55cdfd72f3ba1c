import type { Auditor } from "#bindings";
import { release, withCore } from "../base/wasm.js";
import type { AuditReport } from "./generated.js";
import { ListingReader, type SessionOptions, type Task } from "./reader.js";
import type { Source } from "./sources.js";

export type { AuditProgress, Task } from "./reader.js";

export interface AuditSettings {
  /** The URI that relative keys start from. By default the catalog's bucket. */
  base?: string;
  /** The folder in which objects can be unclaimed. By default the storage profile's base location. */
  warehouseBase?: string;
  /** When a CSV catalog was exported. Folders written later are unknown, not unclaimed. */
  asOf?: string | Date;
  /** How far ahead of UTC the times are that name no zone. By default this machine's offset. */
  utcOffsetMinutes?: number;
  /** How many folders without a table are told apart: 200,000 by default. */
  maxFolders?: number;
}

export interface CatalogFile {
  name: string;
  bytes: Uint8Array;
}

export function coreSettings(settings: AuditSettings): object {
  const {
    base,
    warehouseBase,
    asOf,
    maxFolders,
    utcOffsetMinutes = -new Date().getTimezoneOffset(),
  } = settings;
  return {
    base,
    warehouseBase,
    asOf: asOf instanceof Date ? asOf.toJSON() : asOf,
    maxFolders,
    utcOffsetMinutes,
    now: Date.now(),
  };
}

/** One audit in the core, from its catalog to its report. */
export class AuditSession extends ListingReader {
  readonly #auditor: Auditor;
  #hasListing = false;

  /** Runs `work` on a new session, and frees it whatever happens. */
  static async run<T>(
    catalog: CatalogFile,
    options: AuditSettings & SessionOptions,
    work: (session: AuditSession) => Promise<T>,
  ): Promise<T> {
    options.signal?.throwIfAborted();
    const auditor = withCore((core) => new core.Auditor(catalog.bytes, catalog.name, coreSettings(options)));
    try {
      return await work(new AuditSession(auditor, options));
    } finally {
      release(auditor);
    }
  }

  private constructor(auditor: Auditor, options: SessionOptions) {
    super(auditor, options);
    this.#auditor = auditor;
  }

  /** Where relative keys start. */
  get base(): string {
    return withCore(() => this.#auditor.base());
  }

  override plan(sources: Source[]): Promise<Task[]> {
    this.#hasListing ||= sources.length > 0;
    return super.plan(sources);
  }

  partial(): Uint8Array {
    return withCore(() => this.#auditor.partial());
  }

  merge(part: Uint8Array): void {
    this.#hasListing = true;
    withCore(() => this.#auditor.merge(part));
  }

  /** The report with its tabulars apart, as JSON lists of a few each. They last as long as the session. */
  reportInPieces(): { rest: AuditReport; rows: Iterable<string> } {
    const next = (): string | undefined => withCore(() => this.#auditor.nextRows());
    function* rows(): Generator<string> {
      for (let text = next(); text !== undefined; text = next()) yield text;
    }
    return { rest: JSON.parse(withCore(() => this.#auditor.report(this.#hasListing))), rows: rows() };
  }

  report(): AuditReport {
    const { rest, rows } = this.reportInPieces();
    for (const text of rows) rest.tabulars.push(...JSON.parse(text));
    return rest;
  }
}
