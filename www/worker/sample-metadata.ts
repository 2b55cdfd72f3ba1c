// The Iceberg metadata of the sample's tables.
import { avro, type Fields } from "./avro.js";

const MANIFEST: Fields = [
  [0, "status", "long"],
  [
    2,
    "data_file",
    [
      [134, "content", "long"],
      [100, "file_path", "string"],
      [104, "file_size_in_bytes", "long"],
    ],
  ],
];

const LIST: Fields = [
  [500, "manifest_path", "string"],
  [501, "manifest_length", "long"],
  [504, "added_files_count", "long"],
  [505, "existing_files_count", "long"],
  [506, "deleted_files_count", "long"],
];

export const METADATA_FILE = "metadata/00001-a.metadata.json";

/** Each snapshot is its data files' URIs and sizes, and the last one is current. Gives the files by their URIs. */
export function metadataOf(
  location: string,
  uuid: string,
  snapshots: [uri: string, size: number][][],
): [string, Uint8Array][] {
  const files: [string, Uint8Array][] = [];
  const listed = snapshots.map((data, index) => {
    const [path, list] = [
      `${location}/metadata/m${index}.avro`,
      `${location}/metadata/snap-${index + 1}.avro`,
    ];
    const manifest = avro(
      MANIFEST,
      data.map(([uri, size]) => [1, [0, uri, size]]),
    );
    files.push([path, manifest], [list, avro(LIST, [[path, manifest.length, data.length, 0, 0]])]);
    return {
      "snapshot-id": index + 1,
      "manifest-list": list,
      summary: { "total-data-files": `${data.length}` },
    };
  });
  const metadata = {
    "format-version": 2,
    "table-uuid": uuid,
    location,
    "current-snapshot-id": listed.length,
    snapshots: listed,
  };
  return [...files, [`${location}/${METADATA_FILE}`, new TextEncoder().encode(JSON.stringify(metadata))]];
}
