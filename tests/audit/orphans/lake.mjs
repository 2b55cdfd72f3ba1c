// A bucket in memory, with tables written by the tests' own writer.
import { orphans } from "lakepath";
import { memory } from "lakepath/adapters";
import { icebergTable } from "../../support/index.mjs";

export const TOP = "s3://lake/";
export const DAY = 86_400_000;

export function lake() {
  const [objects, times, rows] = [memory(), new Map(), []];
  const list = (prefix, options) => {
    const page = objects.list(prefix, options);
    return { ...page, objects: page.objects.map((each) => ({ ...each, modified: times.get(each.key) })) };
  };
  const storage = { ...objects, list };
  const put = (path, content = "data", days = 10) => {
    const key = path.replace(TOP, "");
    objects.put(key, Buffer.from(content));
    times.set(key, Date.now() - days * DAY);
  };
  return {
    storage,
    put,
    rows,
    /** Writes the metadata, and those data files that are given as plain paths in the table. */
    table(name, snapshots, { location = `${TOP}wh/${name}`, ...options } = {}) {
      const written = icebergTable(location, snapshots, options);
      for (const [path, content] of written.files) put(path, content);
      for (const path of snapshots.flatMap(({ manifests }) => manifests.flatMap(({ entries }) => entries)))
        if (/^data\//.test(path)) put(`${location}/${path}`);
      rows.push(`${name},${written.start}`);
      return written;
    },
    search: (options) =>
      orphans({
        catalog: ["name,metadata_location", ...rows].join("\n"),
        listing: { uri: TOP },
        storage,
        ...options,
      }),
  };
}

/** One snapshot of one manifest. */
export const holding = (...entries) => [{ id: 1, manifests: [{ name: "m1", entries }] }];

const key = ({ location }) => location.replace(TOP, "");

/** The verdict on each file that no table needs, by its key. */
export const verdicts = (report) =>
  Object.fromEntries([
    ...report.orphans.map((file) => [key(file), "orphan"]),
    ...report.unknown.map((file) => [key(file), file.reason]),
    ...report.unclaimed.map(({ prefix }) => [key({ location: prefix }), "unclaimed"]),
    ...report.missing.map((file) => [key(file), `missing ${file.role}`]),
  ]);
