import type { Snapshot, SnapshotTabular } from "lakepath/slim";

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

/** A version 7 UUID from some days before the snapshot. */
function uuid(index: number): string {
  const time = (TAKEN_AT - (60 + 17 * index) * DAY).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7c3e-9a41-${(0x5ad4b8ee9125 + index * 0x9e3779b97f).toString(16)}`;
}

/** An invented warehouse, and its bucket as `rclone lsjson -R` prints it. */
export function auditSample(): { catalog: File; listing: File; path: string } {
  const lines: string[] = [];
  const write = (folder: string, gib: number): void => {
    for (let file = 0; file < gib * 2; file++) {
      const time = new Date(TAKEN_AT - (20 + (gib % 30)) * DAY - file * 60_000).toISOString();
      const entry = {
        Path: `${folder}/data/${file}.parquet`,
        Size: GIB / 2 - file * 4099,
        ModTime: time,
        IsDir: false,
      };
      lines.push(JSON.stringify(entry));
    }
  };
  const tabulars: SnapshotTabular[] = [];
  for (const [index, [dotted, gib]] of Object.entries({ ...LIVE, ...SOFT_DELETED, ...DROPPED }).entries()) {
    write(`wh/${uuid(index)}`, gib);
    const namespace = dotted.split(".");
    const tabular = { kind: "table", name: namespace.pop() ?? "", namespace, uuid: uuid(index) } as const;
    if (dotted in LIVE) tabulars.push({ ...tabular, state: "live", location: `s3://lake/wh/${uuid(index)}` });
    if (dotted in SOFT_DELETED) tabulars.push({ ...tabular, state: "soft-deleted", location: null });
  }
  write("exports", 29);

  const paths = ["market", "web", "web.events", "finance", "ml"];
  const snapshot: Snapshot = {
    "lakepath-snapshot": 1,
    "taken-at": new Date(TAKEN_AT).toISOString(),
    warehouse: { name: "sample", id: null, "project-id": null },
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
    path: `s3://lake/wh/${uuid(0)}/metadata/00001-a.gz.metadata.json`,
    catalog: new File([JSON.stringify(snapshot)], "sample-snapshot.json"),
    listing: new File([`[\n${lines.join(",\n")}\n]\n`], "sample-listing.json"),
  };
}
