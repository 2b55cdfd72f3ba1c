// Feeds listings of any kind to the core.
import type { Auditor } from "#bindings";
import { sleep } from "../base/async.js";
import { invalidInput, LakepathError, storageFailure } from "../base/error.js";
import { markedEncoding } from "../base/text.js";
import { withCore } from "../base/wasm.js";
import { type Chunks, type Gunzip, peeked, readWhole, transcoded, unpacked, webGunzip } from "./chunks.js";
import { checkOneDelivery } from "./deliveries.js";
import type { FileSource, LiveSource, Source } from "./sources.js";

export interface AuditProgress {
  objects: number;
  /** Of the listings as they are stored. The total is known only if every listing has a size. */
  bytesRead: number;
  bytesTotal: number | undefined;
}

export interface SessionOptions {
  onProgress?: (progress: AuditProgress) => void;
  signal?: AbortSignal;
  gunzip?: Gunzip;
  /** The standard name of the encoding of listings without a byte order mark. Only the commands give one. */
  encoding?: string;
}

/** A source to read, with the columns and the size that its inventory's manifest gives it. */
export interface Task {
  source: Source;
  schema?: string;
  statedSize?: number;
}

/** How long the work may keep the thread before timers and messages, a cancellation among them, get a turn. */
const TURN_MS = 100;

/** A page header follows the magic in any file that has rows, and a footer in any other. */
const PARQUET_START = "PAR1\x15";
const PARQUET_END = "PAR1";

/** Gzip that breaks off is no error where the manifest shows why. */
async function* upToTheCut(chunks: Chunks, isShort: () => boolean): Chunks {
  try {
    yield* chunks;
  } catch (thrown) {
    if (!(thrown instanceof LakepathError && thrown.kind === "input" && isShort())) throw thrown;
  }
}

const baseName = (path: string): string => path.split(/[/\\]/).at(-1) ?? "";

const partOfInventory = (source: Source): "manifest" | "companion" | null =>
  "read" in source ? withCore((core) => core.partOfInventory(source.name, source.size)) : null;

type Sink = Pick<
  Auditor,
  "open" | "feed" | "parquetParts" | "cutShort" | "close" | "record" | "objects" | "warn"
> & {
  recordLink?(path: string): void;
  recordOldVersions?(): void;
};

export class ListingReader {
  readonly #sink: Sink;
  readonly #options: SessionOptions;
  #bytesRead = 0;
  #bytesTotal: number | undefined;
  #turnStart = Date.now();

  /** @internal */
  constructor(sink: Sink, options: SessionOptions) {
    this.#sink = sink;
    this.#options = options;
  }

  /** Reads whatever may be a manifest, and gives what is left to read, in any order and on any thread. */
  async plan(sources: Source[]): Promise<Task[]> {
    const waiting = new Set(sources.filter((source) => partOfInventory(source) !== "companion"));
    if (waiting.size === 0 && sources.length > 0)
      throw invalidInput("that is only the checksum or index of an inventory: give its manifest.json");
    const tasks: Task[] = [];
    for (const source of waiting) {
      if ("read" in source && partOfInventory(source) === "manifest") {
        waiting.delete(source);
        for (const task of await this.#readFile(source, {}, waiting)) tasks.push(task);
      }
    }
    const doubt = checkOneDelivery(
      tasks.map(({ source }) => source),
      [...waiting],
    );
    if (doubt) withCore(() => this.#sink.warn(doubt));
    for (const source of waiting) tasks.push({ source });
    const sizes = tasks.map(({ source }) => ("read" in source && source.size) || Number.NaN);
    this.#bytesTotal = sizes.reduce((sum, size) => sum + size, this.#bytesRead) || undefined;
    return tasks;
  }

  async read({ source, ...stated }: Task): Promise<void> {
    if (!("read" in source)) return this.#list(source);
    for (const task of await this.#readFile(source, stated, new Set())) {
      this.#bytesTotal = undefined;
      await this.read(task);
    }
  }

  /** If `source` is a manifest, gives its files, taken from `others` where they are among them. */
  async #readFile(
    source: FileSource,
    { schema, statedSize = 0 }: Omit<Task, "source">,
    others: Set<Source>,
  ): Promise<Task[]> {
    const before = this.#bytesRead;
    const isShort = (): boolean => (source.size ?? this.#bytesRead - before) < statedSize;
    const chunks = unpacked(source.name, this.#counted(source.read()), this.#options.gunzip ?? webGunzip);
    const { head, whole, close } = await peeked(upToTheCut(chunks, isShort), 5);
    try {
      if (String.fromCharCode(...head.subarray(0, 5)) === PARQUET_START)
        await this.#feedParquet(source, schema, whole, before);
      else await this.#feed(source.name, schema, this.#asUtf8(source.name, head, whole));
    } finally {
      await close();
    }
    if (isShort()) withCore(() => this.#sink.cutShort());
    const manifest: { schema: string; files: string[]; sizes: number[] } | null = withCore(() =>
      this.#sink.close(),
    );
    await this.#checkIn();
    if (!manifest) return [];
    const byName = new Map(
      [...others].flatMap((other) => ("read" in other ? [[baseName(other.name), other]] : [])),
    );
    const tasks: Task[] = [];
    for (const [key, size] of new Map(manifest.files.map((key, at) => [key, manifest.sizes[at]]))) {
      const given = byName.get(baseName(key));
      const file = given && others.delete(given) ? given : await source.delivered?.(key);
      if (!file)
        throw invalidInput(
          `${source.name} names the file ${key}, which is missing: give it with the manifest`,
        );
      tasks.push({ source: file, schema: manifest.schema, statedSize: size });
    }
    return tasks;
  }

  /** UTF-8 passes untouched, since the core takes keys as bytes. */
  #asUtf8(name: string, head: Uint8Array, whole: Chunks): Chunks {
    const given = this.#options.encoding;
    const encoding = markedEncoding(head) ?? given ?? "utf-8";
    if (encoding !== "utf-8") return transcoded(whole, encoding);
    if (!head.subarray(0, 2).includes(0)) return whole;
    const remedy = `save it as UTF-8${given ? ", or name its encoding with --encoding LABEL" : ""}`;
    throw invalidInput(`${name}: line 1: this is a binary file, or text that is not UTF-8; ${remedy}`);
  }

  async #feed(name: string, schema: string | undefined, chunks: Chunks): Promise<void> {
    withCore(() => this.#sink.open(name, schema));
    for await (const chunk of chunks) {
      withCore(() => this.#sink.feed(chunk));
      await this.#checkIn();
    }
  }

  /** Parquet is read from its end, so a stream or a gzipped file is first gathered in memory. */
  async #feedParquet(
    { name, size = 0, slice }: FileSource,
    schema: string | undefined,
    whole: Chunks,
    before: number,
  ): Promise<void> {
    const bytes =
      slice && (await slice(0, 1))[0] === PARQUET_START.charCodeAt(0)
        ? undefined
        : await readWhole(name, whole);
    const length = bytes?.length ?? size;
    const part = async (start: number, end: number): Promise<Uint8Array> =>
      bytes?.subarray(start, end) ?? (slice && end > start ? slice(start, end) : new Uint8Array());
    withCore(() => this.#sink.open(name, schema));
    if (schema !== undefined && String.fromCharCode(...(await part(length - 4, length))) !== PARQUET_END) {
      // No row can be read without the footer, but the inventory's other files can.
      return withCore(() => this.#sink.cutShort());
    }
    const wanted = (): { start: number; end: number }[] =>
      JSON.parse(withCore(() => this.#sink.parquetParts(length)));
    for (let places = wanted(); places.length > 0; places = wanted()) {
      for (const chunk of await Promise.all(places.map(({ start, end }) => part(start, end))))
        withCore(() => this.#sink.feed(chunk));
      await this.#checkIn();
    }
    this.#bytesRead = Math.max(this.#bytesRead, before + size);
  }

  async *#counted(chunks: Chunks): Chunks {
    for await (const chunk of chunks) {
      this.#bytesRead += chunk.length;
      yield chunk;
    }
  }

  async #list({ adapter, prefix, root = "" }: LiveSource): Promise<void> {
    for (let after: string | undefined, more = true; more; ) {
      const page = await adapter.list(prefix, { after });
      const last = page.objects.at(-1)?.key;
      if (page.more && (last === undefined || last === after))
        throw storageFailure("the listing does not advance");
      withCore(() => {
        for (const { key, size, modified, linksTo = [] } of page.objects) {
          this.#sink.record(root + key, size, modified);
          for (const path of linksTo) this.#sink.recordLink?.(path);
        }
      });
      if (after === undefined && last !== undefined) await this.#askForOldVersions(adapter, last);
      [after, more] = [last, page.more];
      await this.#checkIn();
    }
  }

  async #askForOldVersions(adapter: LiveSource["adapter"], key: string): Promise<void> {
    if (!this.#sink.recordOldVersions) return;
    // The answer only adds a remark, so a store that does not give it stops nothing.
    const keepsThem = await Promise.resolve(adapter.keepsOldVersions?.(key)).catch(() => false);
    if (keepsThem) withCore(() => this.#sink.recordOldVersions?.());
  }

  async #checkIn(): Promise<void> {
    const objects = withCore(() => this.#sink.objects());
    this.#options.onProgress?.({ objects, bytesRead: this.#bytesRead, bytesTotal: this.#bytesTotal });
    if (this.#options.signal && Date.now() - this.#turnStart > TURN_MS) {
      await sleep(0);
      this.#turnStart = Date.now();
    }
    this.#options.signal?.throwIfAborted();
  }
}
