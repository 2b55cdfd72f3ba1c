import type { ByteRange, ListOptions, ListPage, ObjectInfo, StorageAdapter } from "../../base/adapter.js";
import { storageFailure } from "../../base/error.js";
import { lazily } from "../lazy.js";
import { listService } from "../listing.js";
import { bodyText, bytesOf, rangeHeader } from "../service.js";
import { text, unquoted } from "../xml.js";
import { checksumHeaders, parseListing } from "./bodies.js";
import { errorCode, S3Client } from "./client.js";
import { conditionalPutCheck, ifAbsentHeaders } from "./conditional.js";
import { type Bucket, copyObject } from "./copy.js";
import { deleter } from "./delete.js";
import { type S3Options, type S3Settings, s3Settings, withProfile } from "./settings.js";

export type { S3Credentials, S3Options } from "./settings.js";

function list(client: S3Client, prefix: string, options: ListOptions): Promise<ListPage> {
  return listService(options, async (size, cursor) => {
    const query = {
      "list-type": "2",
      "encoding-type": "url",
      prefix,
      delimiter: options.delimiter,
      "max-keys": String(size),
      ...(cursor ? { "continuation-token": cursor } : { "start-after": options.after }),
    };
    const reply = await client.send({ method: "GET", key: "", query });
    if (reply.status !== 200) throw client.failure(prefix, reply);
    return parseListing(bodyText(reply));
  });
}

async function inspect(client: S3Client, key: string): ReturnType<Bucket["inspect"]> {
  if (!key) return null;
  const reply = await client.send({ method: "HEAD", key });
  if (reply.status === 404) return null;
  if (reply.status !== 200) throw client.failure(key, reply);
  const { headers } = reply;
  // R2 leaves the length out when it would compress the object. A listing has the stored size.
  const length = headers.get("content-length");
  if (length === null) {
    const listed = (await list(client, key, { limit: 1 })).objects.find((each) => each.key === key);
    return listed ? { info: listed, headers } : null;
  }
  const info = {
    size: Number(length),
    tag: unquoted(headers.get("etag")),
    modified: Date.parse(headers.get("last-modified") ?? "") || undefined,
  };
  return { info, headers };
}

async function head(client: S3Client, key: string): Promise<ObjectInfo | null> {
  return (await inspect(client, key))?.info ?? null;
}

async function get(client: S3Client, key: string, range?: ByteRange): Promise<Uint8Array | null> {
  if (!key || (range && range.end <= range.start)) return (await head(client, key)) && new Uint8Array();
  const reply = await client.send({ method: "GET", key, headers: range && { range: rangeHeader(range) } });
  const bytes = bytesOf(reply, range);
  if (bytes) return bytes;
  if (reply.status === 404 && errorCode(reply) !== "NoSuchBucket") return null;
  throw client.failure(key, reply);
}

/** A bucket whose versioning is suspended still has the versions of before. */
async function keepsOldVersions(client: S3Client, key: string): Promise<boolean> {
  const reply = await client.send({ method: "GET", key: "", query: { versioning: "" } });
  if (reply.status === 200) return /^(Enabled|Suspended)$/.test(text(bodyText(reply), "Status") ?? "");
  // Whoever may not read the bucket's settings still sees an object's version.
  return (await client.send({ method: "HEAD", key })).headers.has("x-amz-version-id");
}

function open(settings: S3Settings): StorageAdapter {
  const client = new S3Client(settings);
  const requireConditionalPut = conditionalPutCheck(client, settings, settings.fetch ?? fetch);
  const bucket: Bucket = {
    client,
    settings,
    get: (key, range) => get(client, key, range),
    head: (key) => head(client, key),
    inspect: (key) => inspect(client, key),
    async put(key, body, ifAbsent, kept) {
      if (!key) throw storageFailure("an object needs a key");
      await requireConditionalPut(key);
      const headers = {
        ...(ifAbsent ? ifAbsentHeaders(settings) : settings.putHeaders),
        ...kept,
        ...(settings.sendsChecksum && (await checksumHeaders(body))),
      };
      const reply = await client.send({ method: "PUT", key, headers, body });
      if (reply.status === 200) return "written";
      if (reply.status === 412 && ifAbsent) return "exists";
      throw client.failure(key, reply);
    },
  };
  return {
    get: bucket.get,
    head: bucket.head,
    list: (prefix, listOptions = {}) => list(client, prefix, listOptions),
    keepsOldVersions: (key) => keepsOldVersions(client, key),
    put: (key, body, { ifAbsent = false } = {}) => bucket.put(key, body, ifAbsent, {}),
    async copy(from, to, options) {
      await requireConditionalPut(to);
      return copyObject(bucket, from, to, options);
    },
    delete: deleter(client, settings),
  };
}

/** A bucket of S3 or of a compatible service, over `fetch`. */
export function s3(options: S3Options): StorageAdapter {
  const settings = s3Settings(options);
  return settings.profile ? lazily(async () => open(await withProfile(settings))) : open(settings);
}
