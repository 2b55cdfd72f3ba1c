// Google Cloud Storage through its JSON API.

import type {
  ByteRange,
  CopyOptions,
  CopyOutcome,
  ListOptions,
  ListPage,
  ObjectInfo,
  StorageAdapter,
} from "../../base/adapter.js";
import { mapParallel } from "../../base/async.js";
import { isAsListed, madeCopy } from "../../base/copy.js";
import { type LakepathError, storageFailure } from "../../base/error.js";
import type { HttpReply } from "../../base/http.js";
import type { GcsOptions } from "../cloud-options.js";
import { checkKey, compareKeys, sortKeys } from "../keys.js";
import { listService } from "../listing.js";
import { probing } from "../probe.js";
import {
  bodyText,
  bytesOf,
  codeFor,
  encode,
  rangeHeader,
  sendOnce,
  withQuery,
  withRetries,
} from "../service.js";
import { type GcsSettings, gcsSettings } from "./settings.js";

interface Resource {
  name: string;
  size: string;
  generation?: string;
  updated?: string;
}

interface Listing {
  kind?: string;
  items?: Resource[];
  prefixes?: string[];
  nextPageToken?: string;
}

interface Rewrite {
  done: boolean;
  rewriteToken: string;
  resource: Resource;
}

const info = ({ size, generation, updated = "" }: Resource): ObjectInfo => ({
  size: Number(size),
  tag: generation === undefined ? undefined : String(generation),
  modified: Date.parse(updated) || undefined,
});

function json<T>(reply: HttpReply): Partial<T> {
  try {
    return Object(JSON.parse(bodyText(reply)));
  } catch {
    return {};
  }
}

const isAbsent = (reply: HttpReply): boolean =>
  reply.status === 404 && !bodyText(reply).includes("bucket does not exist");

function emptyUpload(name: string, contentType: string): Uint8Array {
  const part = (type: string, text: string): string => `--part\r\nContent-Type: ${type}\r\n\r\n${text}\r\n`;
  return new TextEncoder().encode(
    `${part("application/json", JSON.stringify({ name }))}${part(contentType, "")}--part--`,
  );
}

class Bucket {
  readonly #settings: GcsSettings;

  constructor(settings: GcsSettings) {
    this.#settings = settings;
  }

  async head(key: string): Promise<ObjectInfo | null> {
    if (!key) return null;
    const reply = await this.#send("GET", this.#url(key));
    if (isAbsent(reply)) return null;
    const resource = json<Resource>(reply);
    if (reply.status !== 200 || resource.size === undefined) throw this.#failure(key, reply);
    return info(resource as Resource);
  }

  async get(key: string, range?: ByteRange): Promise<Uint8Array | null> {
    if (!key || (range && range.end <= range.start)) return (await this.head(key)) && new Uint8Array();
    const reply = await this.#send(
      "GET",
      `${this.#url(key)}?alt=media`,
      range && { range: rangeHeader(range) },
    );
    const bytes = isAbsent(reply) ? null : bytesOf(reply, range);
    if (bytes === undefined) throw this.#failure(key, reply);
    return bytes;
  }

  async list(prefix: string, options: ListOptions): Promise<ListPage> {
    const { delimiter, after, limit = Infinity } = options;
    const { objects, prefixes, more } = await listService(options, async (size, pageToken) => {
      // `startOffset` is inclusive, so one more is asked for.
      const query = { prefix, delimiter, startOffset: after, maxResults: String(size + 1), pageToken };
      const reply = await this.#send("GET", withQuery(this.#url(), query));
      const { kind, items = [], prefixes = [], nextPageToken } = json<Listing>(reply);
      // A proxy's page must not pass for an empty bucket.
      if (reply.status !== 200 || !kind?.startsWith("storage#object")) throw this.#failure(prefix, reply);
      return {
        objects: items.map((item) => ({ key: item.name, ...info(item) })),
        prefixes,
        cursor: nextPageToken || undefined,
      };
    });
    const cut = sortKeys([...objects.map(({ key }) => key), ...prefixes])[Math.max(limit, 1)];
    const fits = (key: string): boolean => cut === undefined || compareKeys(key, cut) < 0;
    return {
      objects: objects.filter(({ key }) => fits(key)).sort((left, right) => compareKeys(left.key, right.key)),
      prefixes: sortKeys(prefixes.filter(fits)),
      more: more || cut !== undefined,
    };
  }

  async put(key: string, body: Uint8Array, ifAbsent: boolean): Promise<"written" | "exists"> {
    if (!key) throw storageFailure("an object needs a key");
    const { contentType = "application/octet-stream" } = this.#settings;
    // An empty object goes as a multipart upload, since the usual emulator fails on a request without a body.
    const [uploadType, type, sent] =
      body.length > 0
        ? ["media", contentType, body]
        : ["multipart", "multipart/related; boundary=part", emptyUpload(key, contentType)];
    const query = { uploadType, name: checkKey(key), ifGenerationMatch: ifAbsent ? "0" : undefined };
    const reply = await this.#send(
      "POST",
      withQuery(this.#url(undefined, "/upload"), query),
      { "content-type": type },
      sent,
    );
    if (reply.status === 200) return "written";
    if (reply.status === 412 && ifAbsent) return "exists";
    throw this.#failure(key, reply);
  }

  async copy(from: string, to: string, { source, ifAbsent }: CopyOptions): Promise<CopyOutcome> {
    // An endpoint that is not Google's may ignore conditions here.
    const { needsProbe, bucket } = this.#settings;
    const found = source.tag === undefined || needsProbe ? await this.head(from) : source;
    if (!found) return "absent";
    if (!isAsListed(found, source)) return "changed";
    if (ifAbsent && needsProbe && (await this.head(to))) return "exists";
    const url = `${this.#url(from)}/rewriteTo/b/${bucket}/o/${encode(checkKey(to))}`;
    const conditions = { ifSourceGenerationMatch: found.tag, ifGenerationMatch: ifAbsent ? "0" : undefined };
    // A large object takes several calls, each with the token of the one before.
    for (let rewriteToken: string | undefined; ; ) {
      const reply = await this.#send(
        "POST",
        withQuery(url, { ...conditions, rewriteToken }),
        undefined,
        undefined,
        !ifAbsent,
      );
      if (isAbsent(reply)) return "absent";
      if (reply.status === 412) {
        const now = await this.head(from);
        if (!now) return "absent";
        return ifAbsent && isAsListed(now, found) ? "exists" : "changed";
      }
      const step = reply.status === 200 ? json<Rewrite>(reply) : {};
      if (step.done && step.resource?.size !== undefined) return madeCopy(to, info(step.resource), found);
      if (!step.rewriteToken || step.rewriteToken === rewriteToken) throw this.#failure(from, reply);
      rewriteToken = step.rewriteToken;
    }
  }

  /** Gives whether the object stays because it is of another generation. */
  async delete(key: string, ifGenerationMatch?: string): Promise<boolean> {
    const reply = await this.#send("DELETE", withQuery(this.#url(key), { ifGenerationMatch }));
    if (ifGenerationMatch && reply.status === 412) return true;
    if (reply.status >= 300 && !isAbsent(reply)) throw this.#failure(key, reply);
    return false;
  }

  async keepsOldVersions(): Promise<boolean> {
    const { origin, bucket } = this.#settings;
    const reply = await this.#send("GET", `${origin}/storage/v1/b/${bucket}`);
    return json<{ versioning: { enabled?: boolean } }>(reply).versioning?.enabled === true;
  }

  #url(key?: string, area = ""): string {
    const { origin, bucket } = this.#settings;
    return `${origin}${area}/storage/v1/b/${bucket}/o${key ? `/${encode(checkKey(key))}` : ""}`;
  }

  #send(
    method: string,
    url: string,
    given?: Record<string, string>,
    body?: Uint8Array,
    isRepeatable = method !== "POST",
  ): Promise<HttpReply> {
    const { token } = this.#settings;
    return withRetries(this.#settings, !isRepeatable, async () => {
      const headers = {
        ...this.#settings.headers,
        ...given,
        ...(token && { authorization: `Bearer ${await token()}` }),
      };
      return sendOnce(url, { method, headers, body: body as BodyInit | undefined }, this.#settings);
    });
  }

  #failure(key: string, reply: HttpReply): LakepathError {
    const said =
      reply.status === 200
        ? "the endpoint's reply is not GCS's"
        : json<{ error: { message?: string } }>(reply).error?.message;
    const details = [`gs://${this.#settings.bucket}/${key}`, reply.status, String(said ?? "").slice(0, 300)];
    return storageFailure(details.filter(Boolean).join(": "), undefined, codeFor(reply.status));
  }
}

export async function openGcs(options: GcsOptions): Promise<StorageAdapter> {
  const settings = await gcsSettings(options);
  const bucket = new Bucket(settings);
  const probe = probing({
    send: options.fetch ?? fetch,
    bucketUrl: `${settings.origin}/${settings.bucket}`,
    condition: "ifGenerationMatch",
    create: (key) => bucket.put(key, new Uint8Array(1), true),
    remove: (key) => bucket.delete(key),
  });
  return {
    get: (key, range) => bucket.get(key, range),
    head: (key) => bucket.head(key),
    list: (prefix, listOptions = {}) => bucket.list(prefix, listOptions),
    keepsOldVersions: () => bucket.keepsOldVersions(),
    async put(key, bytes, { ifAbsent = false } = {}) {
      if (settings.needsProbe) await probe(key);
      return bucket.put(key, bytes, ifAbsent);
    },
    async copy(from, to, copyOptions) {
      if (settings.needsProbe) await probe(to);
      return bucket.copy(from, to, copyOptions);
    },
    async delete(keys, { ifTags } = {}) {
      const objects = keys.filter(Boolean);
      const stays = await mapParallel(objects, (key) => bucket.delete(key, ifTags?.get(key)));
      return ifTags && { changed: objects.filter((_, index) => stays[index]) };
    },
  };
}
