"""Real LanceDB as a judge of the tables that lakepath writes.

Each input line is a JSON array of a function's name and its arguments. Each output line is its result.
"""

import json
import sys
import traceback
from datetime import timedelta

import lance
import lance_namespace
import lancedb
import pyarrow as pa


def table(root: str, name: str = "t") -> lancedb.table.Table:
    return lancedb.connect(root).open_table(name)


def comparable(rows: pa.Table) -> dict[str, str]:
    """Each column as text in which NaN equals NaN, -0.0 differs from 0.0 and times keep their unit."""

    def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return column.cast(f"int{column.type.bit_width}") if pa.types.is_temporal(column.type) else column

    return {name: repr(plain(rows[name]).to_pylist()) for name in rows.column_names}


def arrow_file(path: str) -> pa.Table:
    return pa.ipc.open_stream(path).read_all()


def aligned_file(path: str) -> pa.Table:
    """A copy, since Lance 4 crashes on decimals where pyarrow's streams leave them."""
    rows = arrow_file(path)
    return rows.take(pa.array(range(len(rows)), pa.int64()))


def compare(found: pa.Table, expected: pa.Table) -> list[str]:
    found.validate(full=True)
    if not found.schema.equals(expected.schema) or found.schema.metadata != expected.schema.metadata:
        return [f"schema: {found.schema}"]
    ours, theirs = comparable(found), comparable(expected)
    return [name for name in theirs if ours[name] != theirs[name]]


def differences(root: str, path: str, copies: int) -> list[str]:
    """The columns that differ from an Arrow stream's, in a scan or in reads of single rows."""
    expected = pa.concat_tables([arrow_file(path)] * copies)
    dataset = table(root).to_lance()
    dataset.validate()
    picks = list(range(0, len(expected), 97)) + [len(expected) - 1]
    # Lance 4's take gives JSON as bytes, from its own files too.
    names = [one.name for one in expected.schema if one.type != pa.json_() or lance.__version__ != "4.0.0"]
    picked = compare(dataset.take(picks).select(names), expected.take(picks).select(names))
    return compare(table(root).to_arrow(), expected) + picked


def arrow_type(shape: dict) -> pa.DataType:
    fields = [
        pa.field(one["name"], arrow_type(one["type"]), one["nullable"]) for one in shape.get("fields", [])
    ]
    if shape["type"] == "struct":
        return pa.struct(fields)
    if shape["type"] == "large_list":
        return pa.large_list(fields[0])
    return pa.list_(fields[0], shape.get("length", -1)) if fields else pa.type_for_alias(shape["type"])


def write_stream(path: str, fields: list[dict], rows: list[dict]) -> None:
    """Batches of 300 rows, cut from one table so that their offsets do not start at zero."""
    schema = pa.schema(arrow_type({"type": "struct", "fields": fields}))
    with pa.ipc.new_stream(path, schema) as stream:
        stream.write_table(pa.Table.from_pylist(rows, schema), max_chunksize=300)


def stream_differences(path: str, other: str) -> list[str]:
    return compare(arrow_file(path), arrow_file(other))


def contents(root: str) -> dict[str, list[str]]:
    rows = table(root).to_arrow()
    return {name: [str(rows[name].type), values] for name, values in comparable(rows).items()}


def create_from(root: str, path: str, options: dict[str, str]) -> None:
    rows = aligned_file(path)
    lance.write_dataset(rows, f"{root}/t.lance", **options)


def create(root: str, rows: list[dict], storage_options: dict[str, str]) -> None:
    lancedb.connect(root, storage_options=storage_options).create_table("t", rows)


def create_with(root: str, version: str, names: list[str]) -> None:
    """A table of one row with the named columns, of which lakepath cannot write those that hold flags."""
    pair, flags = [True, False], pa.list_(pa.bool_(), 2)
    columns = {
        "id": [0],
        "note": ["x"],
        "tags": pa.array([[pair]], pa.list_(flags)),
        "parts": pa.array(
            [[{"id": 7, "sizes": pair}]], pa.list_(pa.struct({"id": pa.int64(), "sizes": flags}))
        ),
        "meta": pa.array([{"id": pair}], pa.struct({"id": flags})),
        "strict": pa.array([{"id": pair}], pa.struct([pa.field("id", flags, nullable=False)])),
        "spans": [[timedelta(seconds=7)]],
        "time": pa.array([1], pa.time32("ms")),
        "kind": pa.array(["k"]).dictionary_encode(),
    }
    lance.write_dataset(pa.table(columns).select(names), f"{root}/t.lance", data_storage_version=version)


def add(root: str, rows: list[dict], name: str = "t") -> None:
    table(root, name).add(rows)


def delete(root: str, where: str) -> None:
    table(root).delete(where)


def index(root: str) -> None:
    table(root).create_index(index_type="IVF_FLAT", num_partitions=2)
    table(root).create_scalar_index("id")


def optimise(root: str) -> None:
    table(root).optimize(cleanup_older_than=timedelta(0))


def reshape(root: str) -> None:
    """Leaves gaps in the field ids, two files in a fragment, and metadata of each kind."""
    table(root).add_columns({"dropped": "id", "twice": "id * 2"})
    table(root).drop_columns(["dropped"])
    table(root).to_lance().update_metadata({"owner": "search"})
    table(root).to_lance().update_config({"team": "data"})


def nearest(root: str, vector: list[float], name: str = "t") -> int:
    return table(root, name).search(vector).nprobes(2).limit(1).to_list()[0]["id"]


def lineage(root: str) -> list[list[int]]:
    rows = table(root).to_lance().to_table(columns=["id", "_rowid", "_row_created_at_version"])
    return sorted(list(row.values()) for row in rows.to_pylist())


def summary(root: str, name: str = "t") -> dict[str, object]:
    dataset = lance.dataset(f"{root}/{name}.lance")
    dataset.validate()
    return {
        "version": dataset.version,
        "format": dataset.data_storage_version,
        "ids": sorted(dataset.to_table(columns=["id"])["id"].to_pylist()),
        "indices": sorted(entry.name for entry in table(root, name).list_indices()),
        "metadata": {**dataset.metadata, "team": dataset.config().get("team")},
        "operation": type(dataset.read_transaction(dataset.version).operation).__name__,
    }


def outline(path: str) -> dict[str, object]:
    dataset = lance.dataset(path)
    return {"version": dataset.version, "rows": dataset.count_rows(), "columns": dataset.schema.names}


def catalog_rows(root: str) -> list[dict]:
    return lance.dataset(f"{root}/__manifest").to_table().to_pylist()


def extend_catalog(root: str, name: str) -> list[str]:
    catalog = lance_namespace.connect("dir", {"root": root})
    catalog.create_namespace(lance_namespace.CreateNamespaceRequest(id=[name]))
    return catalog.list_namespaces(lance_namespace.ListNamespacesRequest(id=[])).namespaces


def append_late(root: str, version: int, rows: list[dict]) -> None:
    """Commits from an old version, so that Lance must read the transactions made since."""
    stale = lance.dataset(f"{root}/t.lance", version=version)
    fragment = lance.LanceFragment.create(
        stale.uri, pa.Table.from_pylist(rows, stale.schema), data_storage_version=stale.data_storage_version
    )
    lance.LanceDataset.commit(stale.uri, lance.LanceOperation.Append([fragment]), read_version=version)


def answer_lines(more: dict[str, object]) -> None:
    """`more` has the functions of a script that builds on this one."""
    functions = globals() | more
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            print(json.dumps({"value": functions[name](*arguments)}))
        except Exception:
            print(json.dumps({"error": traceback.format_exc()}))


if __name__ == "__main__":
    answer_lines({})
