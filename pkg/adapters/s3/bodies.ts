import { storageFailure } from "../../base/error.js";
import type { ServicePage } from "../listing.js";
import { toBase64 } from "../service.js";
import { elements, percentDecoded, text, unquoted } from "../xml.js";

export function parseListing(xml: string): ServicePage {
  // A proxy's page or a reply cut short must not pass for an empty bucket.
  if (!/<\/ListBucket\w*>\s*$/.test(xml)) throw storageFailure("the endpoint's reply is not an S3 listing");
  const encoded = text(xml, "EncodingType") === "url";
  const key = (entry: string, name: string): string => {
    const value = text(entry, name) ?? "";
    return encoded ? percentDecoded(value.replaceAll("+", " ")) : value;
  };
  const truncated = text(xml, "IsTruncated") === "true";
  const cursor = truncated ? text(xml, "NextContinuationToken") : undefined;
  if (truncated && !cursor) throw storageFailure("the endpoint does not support ListObjectsV2");
  return {
    objects: elements(xml, "Contents").map((entry) => ({
      key: key(entry, "Key"),
      size: Number(text(entry, "Size") ?? 0),
      tag: unquoted(text(entry, "ETag")),
      modified: Date.parse(text(entry, "LastModified") ?? "") || undefined,
    })),
    prefixes: elements(xml, "CommonPrefixes").map((entry) => key(entry, "Prefix")),
    cursor,
  };
}

export function deleteRequest(keys: string[], ifTags?: ReadonlyMap<string, string>): string {
  const escaped = (key: string): string => key.replace(/[&<>\r\n\t]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const objects = keys.map((key) => {
    const tag = ifTags?.get(key);
    return `<Object><Key>${escaped(key)}</Key>${tag ? `<ETag>"${escaped(tag)}"</ETag>` : ""}</Object>`;
  });
  return `<Delete><Quiet>true</Quiet>${objects.join("")}</Delete>`;
}

export async function checksumHeaders(body: Uint8Array): Promise<Record<string, string>> {
  const checksum = toBase64(await crypto.subtle.digest("SHA-256", body as BufferSource));
  return { "x-amz-checksum-sha256": checksum, "x-amz-sdk-checksum-algorithm": "SHA256" };
}
