// A warehouse of one table with one orphan, to be copied from any depth.
import { icebergTable } from "../support/index.mjs";

/** `below(base)` gives the files under a URI, by their keys from there. */
export function oneTable(location) {
  const table = icebergTable(location, [{ id: 1, manifests: [{ name: "m", entries: ["data/a.parquet"] }] }]);
  const data = ["a", "stray"].map((name) => [`${location}/data/${name}.parquet`, Buffer.from("x")]);
  const files = [...table.files, ...data];
  return {
    catalog: `name,location,metadata_location\ns.t,${location},${table.start}\n`,
    below: (base) => Object.fromEntries(files.map(([uri, bytes]) => [uri.slice(base.length), bytes])),
  };
}
