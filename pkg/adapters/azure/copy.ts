// Copy Blob, which the service may finish after it has answered.

import type { CopyOptions, CopyOutcome, ObjectInfo } from "../../base/adapter.js";
import { backOff } from "../../base/async.js";
import { isAsListed, madeCopy } from "../../base/copy.js";
import { storageFailure } from "../../base/error.js";
import { unquoted } from "../xml.js";
import { type AzureClient, errorCode } from "./client.js";
import { head, infoOf, isAbsent } from "./properties.js";

const MAX_WAIT_MS = 600_000;

/** A copy that does not succeed leaves an empty blob, which must not pass for the file. */
async function discard(client: AzureClient, key: string, copyid: string): Promise<void> {
  const headers = { "x-ms-copy-action": "abort" };
  await client.send({ method: "PUT", key, query: { comp: "copy", copyid }, headers, isRepeatable: true });
  const now = (await client.send({ method: "HEAD", key })).headers;
  if (now.get("x-ms-copy-id") === copyid && now.get("x-ms-copy-status") !== "success")
    await client.send({ method: "DELETE", key });
}

async function finished(client: AzureClient, key: string, id: string): Promise<ObjectInfo> {
  const deadline = Date.now() + MAX_WAIT_MS;
  for (let attempt = 1; ; attempt++) {
    const reply = await client.send({ method: "HEAD", key });
    if (reply.status !== 200) throw client.failure(key, reply);
    const status = reply.headers.get("x-ms-copy-status") ?? "success";
    if (status === "success") return infoOf(reply);
    if (status !== "pending" || Date.now() > deadline) {
      await discard(client, key, id);
      const outcome = status === "pending" ? "took over ten minutes" : `ended as "${status}"`;
      throw storageFailure(`the copy to ${key} ${outcome}`);
    }
    await backOff(100, attempt);
  }
}

export async function copyBlob(
  client: AzureClient,
  from: string,
  to: string,
  { source, ifAbsent = false }: CopyOptions,
): Promise<CopyOutcome> {
  const found = source.tag === undefined ? await head(client, from) : source;
  if (!found) return "absent";
  if (!isAsListed(found, source)) return "changed";
  const headers: Record<string, string> = { "x-ms-copy-source": client.sourceUrl(from) };
  if (found.tag !== undefined) headers["x-ms-source-if-match"] = `"${found.tag}"`;
  if (ifAbsent) headers["if-none-match"] = "*";

  const reply = await client.send({ method: "PUT", key: to, headers, isRepeatable: !ifAbsent });
  if (reply.status === 202) {
    // A copy that has succeeded has the size that the store just gave for the source with this tag.
    const isKnown = found !== source && reply.headers.get("x-ms-copy-status") === "success";
    const copy = isKnown
      ? { size: found.size, tag: unquoted(reply.headers.get("etag")) }
      : await finished(client, to, reply.headers.get("x-ms-copy-id") ?? "");
    return madeCopy(to, copy, found);
  }
  if (isAbsent(reply)) return "absent";
  if (reply.status !== 412 && !/^(Blob|Path)AlreadyExists$/.test(errorCode(reply)))
    throw client.failure(from, reply);
  // A lease on the target gives the same status as either condition.
  const now = await head(client, from);
  if (!now) return "absent";
  if (!isAsListed(now, found)) return "changed";
  if (ifAbsent && (await head(client, to))) return "exists";
  throw client.failure(from, reply);
}
