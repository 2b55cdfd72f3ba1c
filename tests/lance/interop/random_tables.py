"""Real LanceDB writes seeded tables and histories, and judges what lakepath reads from them.

Each JSON line, {"do": FUNCTION, ...arguments}, is answered with {"value": ...} or {"error": ...}.
"""

import json
import os
import sys
import traceback
from random import Random
from typing import Any

import lance
import lancedb
import pyarrow as pa
import pyarrow.compute as pc
from lance.file import LanceFileReader, LanceFileWriter
from random_values import Values, random_column


class History:
    """A table named "t", and the changes that LanceDB can make to it."""

    def __init__(self, root: str, seed: int, format: str, sizes: list[int]) -> None:
        self.random = random = Random(f"{seed} {format}")
        self.values = Values(random, format)
        self.format, self.sizes, self.next_id, self.names = format, sizes, 0, 0
        options = {
            "new_table_data_storage_version": format,
            "new_table_enable_stable_row_ids": random.choice(["true", "false"]),
        }
        self.db = lancedb.connect(root, storage_options=options)
        columns = [random_column(random, self.name(), format) for _ in range(random.randint(2, 6))]
        schema = pa.schema([pa.field("id", pa.int64()), pa.field("note", pa.string()), *columns])
        self.table = self.db.create_table("t", schema=schema)

    def name(self) -> str:
        self.names += 1
        return f"c{self.names}"

    def rows(self, known: int = 0) -> pa.Table:
        """New rows, after up to `known` with ids that were given out before."""
        ids = self.random.sample(range(self.next_id), min(known, self.next_id))
        count = self.random.choice(self.sizes)
        self.next_id += count
        # The table's own schema gives JSON in its stored form.
        schema = self.table.to_lance().scanner().projected_schema
        return self.values.table(schema, [*ids, *range(self.next_id - count, self.next_id)])

    def some_rows(self) -> str:
        start = self.random.randrange(self.next_id + 1)
        step = self.random.choice([2, 3, 50])
        return self.random.choice(
            [f"id % {step} = 1", f"id = {start}", f"id BETWEEN {start // 2} AND {start}"]
        )

    def some_column(self) -> str:
        """A column, or a field of a struct that has others."""
        field = self.random.choice([f for f in self.table.schema if f.name not in ("id", "note")])
        if pa.types.is_struct(field.type) and field.type.num_fields > 1:
            return f"{field.name}.{self.random.choice(list(field.type)).name}"
        return field.name

    def append(self) -> None:
        self.table.add(self.rows())

    def append_some_columns(self) -> None:
        rows = self.rows()
        kept = [f.name for f in rows.schema if f.name == "id" or not f.nullable or self.random.random() < 0.5]
        lance.write_dataset(rows.select(kept), self.table.uri, mode="append")

    def append_small_pages(self) -> None:
        """Lance ends a page at 8 MiB. Its file writer takes a lower limit, which keeps these tables small."""
        dataset = self.table.to_lance()
        [fragment] = lance.fragment.write_fragments(self.rows(), dataset, data_storage_version=self.format)
        path = os.path.join(dataset.uri, "data", fragment.files[0].path)
        stored = LanceFileReader(path).read_all().to_table()
        limit = self.random.choice([1, 2000, 30_000])
        with LanceFileWriter(path, stored.schema, version=self.format, data_cache_bytes=limit) as writer:
            start = 0
            while start < len(stored):
                count = self.random.randint(1, 1 + len(stored) // 3)
                writer.write_batch(stored.take(list(range(start, min(start + count, len(stored))))))
                start += count
        fragment.files[0].file_size_bytes = os.path.getsize(path)
        lance.LanceDataset.commit(dataset.uri, lance.LanceOperation.Append([fragment]), dataset.version)

    def delete(self) -> None:
        self.table.delete(self.some_rows())

    def update(self) -> None:
        self.table.update(where=self.some_rows(), values={"note": self.name()})

    def upsert(self) -> None:
        merge = self.table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
        if self.random.random() < 0.3:
            merge = merge.when_not_matched_by_source_delete(self.some_rows())
        merge.execute(self.rows(known=40))

    def upsert_one_column(self) -> None:
        rows = self.rows(known=40).select(["id", self.some_column().split(".")[0]])
        self.table.merge_insert("id").when_matched_update_all().execute(rows)

    def compact(self) -> None:
        target = self.random.choice([100, 1 << 20])
        self.table.to_lance().optimize.compact_files(target_rows_per_fragment=max(target, self.next_id // 5))

    def add_computed_column(self) -> None:
        self.table.add_columns({self.name(): self.random.choice(["id * 2", "'same'", "CAST(id AS string)"])})

    def add_null_column(self) -> None:
        self.table.add_columns(random_column(self.random, self.name(), self.format).with_nullable(True))

    def add_random_column(self) -> None:
        dataset = self.table.to_lance()
        field = random_column(self.random, self.name(), self.format)
        dataset.add_columns(self.values.table(pa.schema([field]), list(range(dataset.count_rows()))))

    def add_struct_field(self) -> None:
        parent = self.random.choice([f for f in self.table.schema if pa.types.is_struct(f.type)])
        dataset = self.table.to_lance()
        field = parent.with_type(pa.struct([pa.field(self.name(), pa.int32())]))
        if self.random.random() < 0.5:
            dataset.add_columns(field)
        else:
            schema = pa.schema([field.with_nullable(False)])
            dataset.add_columns(self.values.table(schema, list(range(dataset.count_rows()))))

    def rename_column(self) -> None:
        self.table.alter_columns({"path": self.some_column(), "rename": self.name()})

    def cast_column(self) -> None:
        wider = pa.large_string() if self.table.schema.field("note").type == pa.string() else pa.string()
        self.table.alter_columns({"path": "note", "data_type": wider})

    def drop_column(self) -> None:
        self.table.drop_columns([self.some_column()])

    def index(self) -> None:
        self.table.create_scalar_index("id", index_type=self.random.choice(["BTREE", "BITMAP"]))

    def tag(self) -> None:
        self.table.tags.create(self.name(), self.table.version)

    def restore(self) -> None:
        self.table.restore(self.random.randint(1, self.table.version))

    def clone(self) -> None:
        """Later changes go to the clone, which then has files in two folders."""
        self.table = self.db.clone_table(self.name(), self.table.uri)


APPENDS = [History.append, History.append_small_pages]
CHANGES = [
    *APPENDS,
    History.append_some_columns,
    History.delete,
    History.delete,
    History.update,
    History.upsert,
    History.upsert_one_column,
    History.compact,
    History.add_computed_column,
    History.add_null_column,
    History.add_random_column,
    History.add_struct_field,
    History.rename_column,
    History.cast_column,
    History.drop_column,
    History.index,
    History.tag,
    History.restore,
    History.clone,
]


def write(root: str, seed: int, format: str, sizes: list[int], changes: int) -> list[str]:
    """Gives the steps that LanceDB took. It refuses some for some types, and panics at a few."""
    history = History(root, seed, format, sizes)
    taken = []
    for step in [history.random.choice(APPENDS), *history.random.choices(CHANGES, k=changes)]:
        try:
            step(history)
            taken.append(step.__name__)
        except BaseException as error:
            print(f"seed {seed}, {step.__name__}: {error!r}", file=sys.stderr)
        history.table.checkout_latest()
    return taken


def paths(fields: Any, prefix: str = "") -> list[str]:
    below = [paths(f.type, f"{prefix}{f.name}.") for f in fields if pa.types.is_struct(f.type)]
    return [prefix + field.name for field in fields] + [path for some in below for path in some]


def versions(location: str) -> list[dict[str, Any]]:
    """The versions that LanceDB can read, each with its tag, the paths of its fields and its row count."""
    dataset = lance.dataset(location)
    tags = {tag["version"]: name for name, tag in dataset.tags.list().items()}
    found = []
    for number in [version["version"] for version in dataset.versions()]:
        try:
            rows = dataset.checkout_version(number).to_table()
            rows.validate()
        except BaseException as error:
            print(f"{location}, version {number}: {error!r}", file=sys.stderr)
            continue
        found.append(
            {"version": number, "tag": tags.get(number), "paths": paths(rows.schema), "rows": len(rows)}
        )
    return found


def column_difference(ours: pa.ChunkedArray, theirs: pa.ChunkedArray, name: str) -> str | None:
    """Compares a stretch at a time, since Arrow cannot join all of LanceDB's dictionaries."""
    if ours.type != theirs.type:
        return f"{name} has type {ours.type}, not {theirs.type}"
    if len(ours) != len(theirs):
        return f"{name} has {len(ours)} rows, not {len(theirs)}"
    for batch in pa.table({"ours": ours, "theirs": theirs}).to_batches():
        if found := difference(batch["ours"], batch["theirs"], name):
            return found
    return None


def difference(ours: pa.Array, theirs: pa.Array, path: str) -> str | None:
    """Arrow's own comparison takes no NaN for equal, and a dictionary's order for part of its values."""
    if pa.types.is_dictionary(ours.type):
        return difference(ours.dictionary_decode(), theirs.dictionary_decode(), path)
    if found := unequal(ours.is_null(), theirs.is_null(), f"whether {path} is null"):
        return found
    if ours.null_count == len(ours):
        return None
    ours, theirs = ours.drop_null(), theirs.drop_null()
    for (name, one), (_, other) in zip(parts(ours), parts(theirs), strict=True):
        if found := difference(one, other, path + name):
            return found
    return None if parts(ours) else unequal(ours, theirs, path)


def parts(array: pa.Array) -> list[tuple[str, pa.Array]]:
    """Simpler arrays that say all about one without nulls, if there are any."""
    type = array.type
    if isinstance(type, pa.BaseExtensionType):
        return [("", array.storage)]
    if pa.types.is_floating(type):
        return [(" (bits)", array.view(pa.type_for_alias(f"uint{type.bit_width}")))]
    if pa.types.is_struct(type):
        return [(f".{field.name}", child) for field, child in zip(type, array.flatten(), strict=True)]
    if pa.types.is_map(type):
        return parts(pa.ListArray.from_arrays(array.offsets, array.values))
    if pa.types.is_nested(type):
        return [(" (length)", pc.list_value_length(array)), ("[]", array.flatten())]
    return []


def unequal(ours: pa.Array, theirs: pa.Array, what: str) -> str | None:
    if ours.equals(theirs):
        return None
    at = next(at for at in range(len(ours)) if not ours[at].equals(theirs[at]))
    return (
        f"{what}, at {at}: {ours[at : at + 1].to_string()[:200]}, not {theirs[at : at + 1].to_string()[:200]}"
    )


def judge(location: str, version: int, reads: list[dict[str, Any]]) -> list[str]:
    """How each Arrow stream differs from LanceDB's rows for the same `select`, `limit` and `offset`."""
    dataset = lance.dataset(location, version=version)
    found = []
    for read in reads:
        with pa.ipc.open_stream(read.pop("stream")) as stream:
            ours = stream.read_all()
        ours.validate()
        theirs = dataset.to_table(columns=read.get("select")).slice(read.get("offset", 0), read.get("limit"))
        if ours.column_names != theirs.column_names:
            found.append(f"{read}: the columns are {ours.column_names}, not {theirs.column_names}")
            continue
        for name, one, other in zip(ours.column_names, ours.columns, theirs.columns, strict=True):
            if problem := column_difference(one, other, name):
                found.append(f"{read}: {problem}")
    return found


if __name__ == "__main__":
    for line in sys.stdin:
        question = json.loads(line)
        function = {"write": write, "versions": versions, "judge": judge}[question.pop("do")]
        try:
            answer = {"value": function(**question)}
        except BaseException:
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), flush=True)
