import type { Snapshot, SnapshotTabular } from "lakepath/slim";
import { METADATA_FILE, metadataOf } from "./sample-metadata.js";

const GIB = 2 ** 30;
const DAY = 86_400_000;
const TAKEN_AT = Date.parse("2026-06-01T00:00:00Z");

/** Each table's size in GiB. */
const LIVE = {
  "market.customer": 38,
  "market.orders": 164,
  "market.order_lines": 212,
  "market.returns": 21,
  "web.events.clicks": 305,
  "web.events.page_views": 188,
  "web.sessions": 74,
  "finance.ledger": 96,
  "finance.invoices": 43,
  "finance.rates": 2,
  "ml.features": 120,
  "ml.embeddings": 67,
  "ml.labels": 0,
};
const SOFT_DELETED = { "market.orders_backup": 58 };
const DROPPED = { "web.clicks_v1": 131, "ml.features__dbt_tmp": 47, "market.scratch": 12 };

/** How many of a table's files no snapshot names, and how many only an old one does. */
const STRAY: Record<string, [orphans: number, history: number]> = {
  "market.orders": [24, 90],
  "web.events.clicks": [61, 0],
  "ml.features": [0, 150],
};
const DAMAGED = "finance.invoices";
const BUCKET = "s3://lake/";

/** A version 7 UUID from some days before the snapshot. */
function uuid(index: number): string {
  const time = (TAKEN_AT - (60 + 17 * index) * DAY).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7c3e-9a41-${(0x5ad4b8ee9125 + index * 0x9e3779b97f).toString(16)}`;
}

/** An invented warehouse, and its bucket as `rclone lsjson -R` prints it. */
export function auditSample(): {
  catalog: File;
  listing: File;
  path: string;
  metadata: Record<string, Uint8Array>;
} {
  const [lines, metadata]: [string[], Record<string, Uint8Array>] = [[], {}];
  const list = (uri: string, size: number, daysOld: number): [string, number] => {
    const time = new Date(TAKEN_AT - daysOld * DAY).toISOString();
    lines.push(JSON.stringify({ Path: uri.slice(BUCKET.length), Size: size, ModTime: time, IsDir: false }));
    return [uri, size];
  };
  const write = (folder: string, gib: number) =>
    Array.from({ length: gib * 2 }, (_, file) =>
      list(`${folder}/data/${file}.parquet`, GIB / 2 - file * 4099, 20 + (gib % 30) + file / 1440),
    );
  const tabulars: SnapshotTabular[] = [];
  for (const [index, [dotted, gib]] of Object.entries({ ...LIVE, ...SOFT_DELETED, ...DROPPED }).entries()) {
    const [location, namespace] = [`${BUCKET}wh/${uuid(index)}`, dotted.split(".")];
    const data = write(location, gib);
    const tabular = { kind: "table", name: namespace.pop() ?? "", namespace, uuid: uuid(index) } as const;
    if (dotted in SOFT_DELETED) tabulars.push({ ...tabular, state: "soft-deleted", location: null });
    if (!(dotted in LIVE)) continue;
    tabulars.push({
      ...tabular,
      state: "live",
      location,
      "metadata-location": `${location}/${METADATA_FILE}`,
    });
    const [orphans, history] = STRAY[dotted] ?? [0, 0];
    if (dotted === DAMAGED) data.push([`${location}/data/lost.parquet`, GIB / 2]);
    for (const [uri, bytes] of metadataOf(location, uuid(index), [
      data.slice(orphans),
      data.slice(orphans + history),
    ]))
      metadata[list(uri, bytes.length, 20)[0].slice(BUCKET.length)] = bytes;
  }
  write(`${BUCKET}exports`, 29);

  const paths = ["market", "web", "web.events", "finance", "ml"];
  const snapshot: Snapshot = {
    "lakepath-snapshot": 1,
    "taken-at": new Date(TAKEN_AT).toISOString(),
    warehouse: { name: "sample", id: uuid(30), "project-id": null },
    "storage-profile": {
      type: "s3",
      bucket: "lake",
      "key-prefix": "wh",
      region: "eu-central-1",
      "sts-enabled": false,
    },
    "delete-profile": { type: "soft", "expiration-seconds": 604800 },
    namespaces: paths.map((path, index) => ({
      path: path.split("."),
      uuid: uuid(20 + index),
      location: "s3://lake/wh",
    })),
    tabulars,
    unread: [],
  };
  return {
    metadata,
    path: `s3://lake/wh/${uuid(0)}/metadata/00001-a.metadata.json`,
    catalog: new File([JSON.stringify(snapshot)], "sample-snapshot.json"),
    listing: new File([`[\n${lines.join(",\n")}\n]\n`], "sample-listing.json"),
  };
}
