// Random warehouses whose tables nest, overlap, borrow, move and break.
import { avro, icebergTable, MANIFEST } from "../../support/index.mjs";
import { DAY, lake, TOP } from "./lake.mjs";

const FLINK_MANIFEST = `${"0".repeat(32)}-0-0-1-1.avro`;
const snapshotOf = (tabulars, more) => ({ "lakepath-snapshot": 1, namespaces: [], tabulars, ...more });

/** Gives a bucket, the options that search it, and the files that its catalog's tables need. */
export function tangled(random) {
  const bucket = lake();
  const { put, storage } = bucket;
  const oneIn = (count) => random.int(count) === 0;
  const pick = (items) => items[random.int(items.length)];
  const times = (most, make) => Array.from({ length: random.int(most + 1) }, (_, at) => make(at));
  const remove = (path) => storage.delete([path.replace(TOP, "")]);
  const needed = new Set();
  let serial = 0;
  const uuid = () => `00000000-0000-4000-8000-${String(++serial).padStart(12, "0")}`;

  const folders = [];
  for (let count = 2 + random.int(9); folders.length < count; ) {
    const own = `${TOP}wh/${pick(["", "a/", "z/"])}t${random.int(99)}`;
    const near = folders.length > 0 && oneIn(4) ? pick(folders) + pick(["/inner", "_2", "-2", ""]) : own;
    folders.push(near);
  }
  const loose = ["wh/imported/day=1", "wh/m-dropped/data", "outside/data", "wh/pool"].map((key) => TOP + key);
  function newFile(folder, ending = ".parquet") {
    const path = `${folder}/f${++serial}${ending}`;
    put(path, "x".repeat(1 + random.int(20)), oneIn(12) ? 1 : 10);
    return path;
  }
  const pool = [...folders.map((folder) => `${folder}/data`), ...loose].flatMap((folder) =>
    times(6, () => newFile(folder)),
  );
  pool.push(newFile(pick(loose)));

  function entry(home) {
    const path = oneIn(3) ? pick(pool) : newFile(home);
    pool.push(path);
    if (oneIn(25)) return { path: `${pick(folders)}/data/lost${++serial}.parquet` };
    if (oneIn(25)) return { path, file_size_in_bytes: 99 };
    if (oneIn(25)) return { path: path.replace("/f", "//f") };
    return { path, status: oneIn(8) ? 2 : 1 };
  }

  /** Writes one version of a table. */
  function commit(location, id, { number = 1, log = [], properties = {} } = {}) {
    const home = properties["write.data.path"] ?? `${location}/data`;
    const manifests = [0, 1].map(() => ({ name: `m${++serial}`, entries: times(5, () => entry(home)) }));
    const snapshots = [[manifests[0]], manifests.slice(random.int(2))].map((each) => ({
      id: ++serial,
      manifests: each,
    }));
    const earlier = log.map((file) => ({ "metadata-file": file }));
    const metadata = { "table-uuid": id, properties, "metadata-log": earlier };
    const written = icebergTable(location, snapshots, { number, metadata });
    const start = written.start.replace("-a.", `-${++serial}.`);
    for (const [path, content] of written.files) put(path === written.start ? start : path, content);
    const live = manifests.flatMap(({ entries }) => entries).filter(({ status }) => status !== 2);
    return { start, files: [...written.files.keys(), start, ...live.map(({ path }) => path)] };
  }

  const skip = [];
  function table(location, name) {
    const id = uuid();
    const properties = {};
    if (oneIn(6)) properties["write.data.path"] = pick([`${TOP}wh/pool`, `${TOP}wh/data-of-${name}`]);
    if (oneIn(12)) properties["gc.enabled"] = "false";
    const before = oneIn(5) ? `${TOP}wh/${pick(["0", "zz"])}-moved-${name}` : location;
    const log = [];
    for (let left = random.int(4); left > 0; left--)
      log.push(commit(before, id, { number: log.length + 1, log: log.slice(-2) }).start);
    const number = log.length + 1;
    const { start, files } = commit(location, id, { number, log: log.slice(-1), properties });
    if (oneIn(8)) commit(location, id, { number: number + 1, log: [start] });
    if (oneIn(8)) put(`${location}/metadata/version-hint.text`, "1");
    const isBroken = oneIn(20);
    if (isBroken) remove(files[0]);
    if (isBroken ? !oneIn(4) : oneIn(20)) skip.push(name);
    if (!isBroken) for (const file of files) needed.add(file);
    const row = { kind: "table", namespace: [], name, uuid: id, state: "live", location };
    return { ...row, "metadata-location": start };
  }
  const tabulars = folders.map((folder, at) => table(folder, `t${at}`));

  const strays = [
    () => commit(`${TOP}wh/${pick(["0", "m", "zz"])}-unlisted`, uuid()),
    () => commit(`${pick(folders)}/unlisted`, uuid()),
    () => commit(pick(folders), uuid()),
    () => remove(commit(`${TOP}wh/half-purged`, uuid()).files[0]),
    () => put(`${pick(folders)}/metadata/00009-torn.metadata.json`, "{"),
    () => put(`${pick(folders)}/${pick(["_delta_log/0.json", "data/_SUCCESS", "data/.crc", "notes.txt"])}`),
    () => put(`${pick(folders)}/`, ""),
    () => newFile(`${TOP}wh/${pick(["0", "n", "zzz"])}-unclaimed`),
    () => put(`${TOP}wh/copies/${pick(pool).split("/").at(-1)}`),
    () => {
      const pending = [{ status: 1, data_file: { file_path: pick(pool) } }];
      put(`${pick(folders)}/metadata/${FLINK_MANIFEST}`, avro(MANIFEST, pending));
    },
  ];
  for (const add of strays) if (oneIn(3)) add();

  const options = { skip, asOf: new Date(Date.now() - DAY / 2) };
  if (oneIn(3)) {
    const rows = tabulars.map((row) => `${row.name},${row["metadata-location"]}`);
    return {
      ...bucket,
      needed,
      options: { ...options, catalog: ["name,metadata_location", ...rows].join("\n") },
    };
  }
  if (oneIn(3)) {
    const id = uuid();
    commit(`${TOP}wh/${pick(["b", "y"])}-${pick([id, "deleted"])}`, id);
    tabulars.push({ kind: "table", namespace: [], name: "deleted", uuid: id, state: "soft-deleted" });
  }
  if (oneIn(3)) {
    const location = `${TOP}wh/view`;
    newFile(`${location}/metadata`, ".metadata.json");
    tabulars.push({ kind: "view", namespace: [], name: "view", uuid: uuid(), state: "live", location });
  }
  const warehouses = times(2, (at) => {
    const location = `${TOP}sibling${at}/t`;
    const { start, files } = commit(location, uuid());
    for (const file of files) needed.add(file);
    const row = {
      kind: "table",
      namespace: [],
      name: "t",
      state: "live",
      location,
      "metadata-location": start,
    };
    return snapshotOf([row], { warehouse: { name: `sibling${at}` } });
  });
  return {
    ...bucket,
    needed,
    options: { ...options, catalog: snapshotOf(tabulars, { siblings: { warehouses } }) },
  };
}
