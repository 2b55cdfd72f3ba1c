// Deletes: in bulk where the service can, and on a condition where it takes one.

import type { DeleteOptions, StorageAdapter } from "../../base/adapter.js";
import { mapParallel } from "../../base/async.js";
import { storageFailure } from "../../base/error.js";
import type { HttpReply } from "../../base/http.js";
import { chunks } from "../keys.js";
import { bodyText } from "../service.js";
import { elements, text } from "../xml.js";
import { checksumHeaders, deleteRequest } from "./bodies.js";
import { errorCode, type S3Client } from "./client.js";
import { isAws } from "./conditional.js";
import type { S3Settings } from "./settings.js";

type Tags = DeleteOptions["ifTags"];

const MAX_KEYS = 1000;
/** The conflict is with a write that came while the condition was being checked. */
const CHANGED = /^(PreconditionFailed|ConditionalRequestConflict)$/;

function isNotUnderstood(reply: HttpReply): boolean {
  const code = errorCode(reply) ?? "";
  const isMalformed = reply.status === 400 && /^(MalformedXML|InvalidArgument|InvalidRequest)$/.test(code);
  return isMalformed || reply.status === 501 || code === "NotImplemented";
}

export function deleter(client: S3Client, settings: S3Settings): StorageAdapter["delete"] {
  let refusesConditions = false;

  /** AWS takes conditions. Another service that refuses them, and deletes without, is not sent one again. */
  async function conditionally(tags: Tags, send: (tags: Tags) => Promise<HttpReply>): Promise<HttpReply> {
    if (!tags?.size || refusesConditions) return send(undefined);
    const reply = await send(tags);
    if (isAws(settings) || !isNotUnderstood(reply)) return reply;
    const plain = await send(undefined);
    refusesConditions ||= plain.status < 300;
    return plain;
  }

  /** Gives the key if it has changed. */
  async function deleteOne(key: string, ifTags: Tags): Promise<string[]> {
    if (!key) return [];
    const reply = await conditionally(ifTags, (tags) => {
      const tag = tags?.get(key);
      return client.send({ method: "DELETE", key, headers: tag ? { "if-match": `"${tag}"` } : {} });
    });
    if (reply.status < 300 || reply.status === 404) return [];
    if (ifTags?.has(key) && CHANGED.test(errorCode(reply) ?? "")) return [key];
    throw client.failure(key, reply);
  }

  /** Gives the changed keys, or nothing if the store lacks bulk deletes or wants the MD5 that Web Crypto cannot compute. */
  async function deleteInBulk(keys: string[], ifTags: Tags): Promise<string[] | undefined> {
    const reply = await conditionally(ifTags, async (tags) => {
      const body = new TextEncoder().encode(deleteRequest(keys, tags));
      const headers = await checksumHeaders(body);
      return client.send({ method: "POST", key: "", query: { delete: "" }, headers, body });
    });
    if ([400, 405, 501].includes(reply.status)) return undefined;
    if (reply.status !== 200) throw client.failure(keys[0] ?? "", reply);
    // The status is 200 even when keys were refused.
    return elements(bodyText(reply), "Error").flatMap((entry) => {
      const code = text(entry, "Code") ?? "";
      const key = text(entry, "Key") ?? "";
      if (code === "NoSuchKey") return [];
      if (ifTags?.has(key) && CHANGED.test(code)) return [key];
      const message = `cannot delete ${key || keys[0]}: ${code}`;
      throw storageFailure(message, undefined, code === "AccessDenied" ? "PermissionDenied" : "Storage");
    });
  }

  return async (keys, { ifTags } = {}) => {
    const changed: string[] = [];
    for (const batch of chunks(keys, MAX_KEYS)) {
      const inBulk = settings.bulkDelete && batch.length > 1 ? await deleteInBulk(batch, ifTags) : undefined;
      changed.push(...(inBulk ?? (await mapParallel(batch, (key) => deleteOne(key, ifTags))).flat()));
    }
    return ifTags && { changed };
  };
}
