// Copies on the server: in one request, or in parts.

import type { CopyOptions, CopyOutcome, ObjectInfo, StorageAdapter } from "../../base/adapter.js";
import { copyByReading, isAsListed, madeCopy } from "../../base/copy.js";
import type { HttpReply } from "../../base/http.js";
import { bodyText, encodePath } from "../service.js";
import { text, unquoted } from "../xml.js";
import { errorCode, type S3Client } from "./client.js";
import { ifAbsentHeaders, isAws } from "./conditional.js";
import type { S3Settings } from "./settings.js";

type HeaderValues = Record<string, string>;

export interface Bucket extends Pick<StorageAdapter, "get" | "head"> {
  client: S3Client;
  settings: S3Settings;
  /** As `head`, with the reply's headers. */
  inspect(key: string): Promise<{ info: ObjectInfo; headers: Headers } | null>;
  put(key: string, body: Uint8Array, ifAbsent: boolean, kept: HeaderValues): Promise<"written" | "exists">;
}

interface Copy {
  from: string;
  to: string;
  found: ObjectInfo;
  ifAbsent: boolean;
  /** What the source has beside its bytes, and a new object would lack. */
  kept: HeaderValues;
}

/** S3 copies up to 5 GiB at once, but that could outlast the time-out. */
const PART_BYTES = 2 ** 30;
const MAX_PARTS = 10_000;
const SMALL_BYTES = 8 * 2 ** 20;
const ENCRYPTION = /^x-amz-server-side-encryption(-aws-kms-key-id|-bucket-key-enabled)?$/;
const DESCRIPTION = /^(content-(type|language|disposition)|cache-control|x-amz-meta-.*)$/;

const named = (headers: Iterable<[string, string]>, names: RegExp): HeaderValues =>
  Object.fromEntries([...headers].filter(([name]) => names.test(name)));

/** S3 sends its status before it starts to copy, so a 200 may hold an error, or be cut short. */
function tagIn(reply: HttpReply, result: string): string | undefined {
  const body = bodyText(reply);
  return reply.status === 200 && body.includes(`</${result}>`) ? unquoted(text(body, "ETag")) : undefined;
}

function sourceHeaders({ settings }: Bucket, { from, found }: Copy): HeaderValues {
  return {
    "x-amz-copy-source": `/${settings.bucket}/${encodePath(from)}`,
    ...(found.tag && { "x-amz-copy-source-if-match": `"${found.tag}"` }),
  };
}

/** One status stands for both conditions, so the source says which one failed. */
async function refusal(bucket: Bucket, copy: Copy, reply: HttpReply): Promise<CopyOutcome> {
  const code = errorCode(reply);
  if (code === "NoSuchKey") return "absent";
  if (reply.status !== 412 && code !== "PreconditionFailed") throw bucket.client.failure(copy.from, reply);
  const now = await bucket.head(copy.from);
  if (!now) return "absent";
  return copy.ifAbsent && isAsListed(now, copy.found) ? "exists" : "changed";
}

async function atOnce(bucket: Bucket, copy: Copy): Promise<CopyOutcome> {
  const { to, found, ifAbsent } = copy;
  const headers = {
    ...named(Object.entries(copy.kept), ENCRYPTION),
    ...sourceHeaders(bucket, copy),
    ...(ifAbsent && { "if-none-match": "*" }),
  };
  const reply = await bucket.client.send({ method: "PUT", key: to, headers, isRepeatable: !ifAbsent });
  if (reply.status === 501) return throughHere(bucket, copy);
  const tag = tagIn(reply, "CopyObjectResult");
  if (!tag) return refusal(bucket, copy, reply);
  // The same tag is the same MD5. An object that was uploaded in parts, or is encrypted by KMS, gets another.
  return madeCopy(to, tag === found.tag ? { size: found.size, tag } : await bucket.head(to), found);
}

function throughHere(bucket: Bucket, { from, to, found, ifAbsent, kept }: Copy): Promise<CopyOutcome> {
  const put = (key: string, body: Uint8Array) => bucket.put(key, body, ifAbsent, kept);
  return copyByReading({ ...bucket, put }, from, to, { source: found });
}

/** Gives the reply that refused a part or the whole, if one did. */
async function sendParts(bucket: Bucket, copy: Copy, uploadId: string): Promise<HttpReply | undefined> {
  const { client, settings } = bucket;
  const { size } = copy.found;
  const partBytes = Math.max(PART_BYTES, Math.ceil(size / MAX_PARTS));
  let parts = "";
  for (let start = 0, number = 1; start < size; start += partBytes, number++) {
    const range = `bytes=${start}-${Math.min(start + partBytes, size) - 1}`;
    const headers = { ...sourceHeaders(bucket, copy), "x-amz-copy-source-range": range };
    const query = { partNumber: String(number), uploadId };
    const reply = await client.send({ method: "PUT", key: copy.to, query, headers, isRepeatable: true });
    const tag = tagIn(reply, "CopyPartResult");
    if (!tag) return reply;
    parts += `<Part><PartNumber>${number}</PartNumber><ETag>"${tag}"</ETag></Part>`;
  }
  const reply = await client.send({
    method: "POST",
    key: copy.to,
    query: { uploadId },
    headers: copy.ifAbsent ? ifAbsentHeaders({ ...settings, putHeaders: {} }) : {},
    body: new TextEncoder().encode(`<CompleteMultipartUpload>${parts}</CompleteMultipartUpload>`),
  });
  return tagIn(reply, "CompleteMultipartUploadResult") ? undefined : reply;
}

async function inParts(bucket: Bucket, copy: Copy): Promise<CopyOutcome> {
  const { client } = bucket;
  const { to } = copy;
  // For a store that ignores the condition on the last request.
  if (copy.ifAbsent && (await bucket.head(to))) return "exists";
  const begun = await client.send({ method: "POST", key: to, query: { uploads: "" }, headers: copy.kept });
  const uploadId = text(bodyText(begun), "UploadId");
  if (!uploadId) throw client.failure(to, begun);
  let isComplete = false;
  try {
    const refused = await sendParts(bucket, copy, uploadId);
    if (refused) return await refusal(bucket, copy, refused);
    isComplete = true;
  } finally {
    // Parts that are left behind are billed, and no listing shows them.
    if (!isComplete) await client.send({ method: "DELETE", key: to, query: { uploadId } }).catch(() => {});
  }
  return madeCopy(to, await bucket.head(to), copy.found);
}

export async function copyObject(
  bucket: Bucket,
  from: string,
  to: string,
  { source, ifAbsent = false }: CopyOptions,
): Promise<CopyOutcome> {
  // Some stores ignore conditions on the source, and none sees by its tag that the same bytes were written again.
  const object = await bucket.inspect(from);
  if (!object) return "absent";
  if (!isAsListed(object.info, source)) return "changed";
  const given = named(Object.entries(bucket.settings.putHeaders), ENCRYPTION);
  const encryption = Object.keys(given).length > 0 ? given : named(object.headers, ENCRYPTION);
  const kept = { ...named(object.headers, DESCRIPTION), ...encryption };
  const copy = { from, to, found: object.info, ifAbsent, kept };
  if (source.size > PART_BYTES) return inParts(bucket, copy);
  if (!ifAbsent || isAws(bucket.settings)) return atOnce(bucket, copy);
  // Other stores ignore If-None-Match on a copy, and would overwrite the target.
  return source.size > SMALL_BYTES ? inParts(bucket, copy) : throughHere(bucket, copy);
}
