import type { ByteRange, StorageAdapter } from "../../base/adapter.js";
import { mapParallel } from "../../base/async.js";
import { storageFailure } from "../../base/error.js";
import type { AzureOptions } from "../cloud-options.js";
import { probing } from "../probe.js";
import { bytesOf, rangeHeader } from "../service.js";
import { pages } from "./blobs.js";
import { AzureClient, errorCode } from "./client.js";
import { copyBlob } from "./copy.js";
import { lister } from "./listing.js";
import { head, isAbsent, isDirectory } from "./properties.js";
import { azureSettings } from "./settings.js";

async function get(client: AzureClient, key: string, range?: ByteRange): Promise<Uint8Array | null> {
  const nothing = async (): Promise<Uint8Array | null> => (await head(client, key)) && new Uint8Array();
  if (!key || (range && range.end <= range.start)) return nothing();
  const reply = await client.send({
    method: "GET",
    key,
    headers: range && { "x-ms-range": rangeHeader(range) },
  });
  if (isAbsent(reply) || isDirectory(reply)) return null;
  // A directory has no bytes for a range either.
  const bytes = reply.status === 416 ? nothing() : bytesOf(reply, range);
  if (bytes) return bytes;
  throw client.failure(key, reply);
}

/** Gives whether the blob stays because it has another `tag`. The Blob API never deletes a directory that holds anything. */
async function deleteOne(client: AzureClient, key: string, tag?: string): Promise<boolean> {
  const headers: Record<string, string> = tag ? { "if-match": `"${tag}"` } : {};
  let reply = await client.send({ method: "DELETE", key, headers });
  // Asked for only when needed, because OneLake and ADLS's directories have no snapshots.
  if (errorCode(reply) === "SnapshotsPresent")
    reply = await client.send({
      method: "DELETE",
      key,
      headers: { ...headers, "x-ms-delete-snapshots": "include" },
    });
  if (tag && errorCode(reply) === "ConditionNotMet") return true;
  const isKept = reply.status === 409 && /^Directory(Is)?NotEmpty$/.test(errorCode(reply));
  if (reply.status >= 300 && !isAbsent(reply) && !isKept) throw client.failure(key, reply);
  return false;
}

/** ADLS keeps a directory after its last file has gone, and LanceDB would list it as a table. */
async function deleteIfEmpty(client: AzureClient, folder: string): Promise<void> {
  let directories: string[] = [];
  for await (const page of pages(client, folder, undefined, 100)) {
    if (page.some(({ kind, key, size }) => kind === "object" && (size > 0 || !key.endsWith("/")))) return;
    directories = directories.concat(page.map(({ key }) => key));
  }
  for (const key of directories.sort().reverse()) await deleteOne(client, key);
  const key = folder.slice(0, -1);
  if (key && isDirectory(await client.send({ method: "HEAD", key }))) await deleteOne(client, key);
}

async function put(
  client: AzureClient,
  key: string,
  body: Uint8Array,
  ifAbsent: boolean,
): Promise<"written" | "exists"> {
  const headers = { "x-ms-blob-type": "BlockBlob", ...(ifAbsent && { "if-none-match": "*" }) };
  const reply = await client.send({ method: "PUT", key, headers, body });
  if (reply.status === 201) return "written";
  if (ifAbsent && /^(BlobAlreadyExists|PathAlreadyExists|ConditionNotMet)$/.test(errorCode(reply)))
    return "exists";
  throw client.failure(key, reply);
}

export function openAzure(options: AzureOptions): StorageAdapter {
  const settings = azureSettings(options);
  const client = new AzureClient(settings);
  const probe = probing({
    send: options.fetch ?? fetch,
    bucketUrl: settings.containerUrl,
    condition: "If-None-Match",
    create: (key) => put(client, key, new Uint8Array(1), true),
    remove: (key) => deleteOne(client, key),
  });
  return {
    get: (key, range) => get(client, key, range),
    head: (key) => head(client, key),
    list: lister(client),
    keepsOldVersions: async (key) =>
      (await client.send({ method: "HEAD", key })).headers.has("x-ms-version-id"),
    async put(key, body, { ifAbsent = false } = {}) {
      if (!key) throw storageFailure("an object needs a key");
      if (settings.needsProbe) await probe(key);
      return put(client, key, body, ifAbsent);
    },
    async copy(from, to, copyOptions) {
      if (settings.needsProbe) await probe(to);
      return copyBlob(client, from, to, copyOptions);
    },
    async delete(keys, { ifTags } = {}) {
      const isFolder = (key: string): boolean => key.endsWith("/");
      const blobs = keys.filter((key) => key && !isFolder(key));
      const stays = await mapParallel(blobs, (key) => deleteOne(client, key, ifTags?.get(key)));
      await mapParallel(keys.filter(isFolder), (folder) => deleteIfEmpty(client, folder));
      return ifTags && { changed: blobs.filter((_, index) => stays[index]) };
    },
  };
}
