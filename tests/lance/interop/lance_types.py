"""Real LanceDB as a judge of the less common column types, and of indices over stable row ids."""

import datetime
import json
import random
from decimal import Decimal

import lance
import pyarrow as pa
from lance_files import aligned_file, answer_lines, arrow_file, comparable, compare, table


def sample_columns(rng: random.Random) -> dict[str, tuple]:
    """Each column's type, and a function that makes a value for it."""

    def maybe(make):
        return None if rng.random() < 0.2 else make()

    def several(make):
        return [maybe(make) for _ in range(rng.randrange(3))]

    def word():
        return rng.choice(["", "red", "grün", "😀", "x" * 300])

    def decimal(precision, scale):
        digits = rng.choice([0, 10**precision - 1, rng.randrange(10**precision)])
        return Decimal(f"{rng.choice('+-')}{digits}e{-scale}")

    def document():
        numbers = [0, 255, 256, -128, -129, 2**32, 2**64 - 1, -(2**63), 0.1, -2.0]
        value = rng.choice(
            [{"n": rng.randrange(3), "é": [word(), None, True, {}], "a": numbers}, [], 7, word()]
        )
        return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)

    def entries(key, value):
        return [(key(index), maybe(value)) for index in range(rng.randrange(3))]

    words = pa.dictionary(pa.int32(), pa.string())
    return {
        "kind": (words, word),
        "small": (pa.dictionary(pa.int8(), pa.large_string()), word),
        "level": (pa.dictionary(pa.uint16(), pa.int64()), lambda: rng.randrange(300)),
        "flag": (pa.dictionary(pa.int64(), pa.bool_()), lambda: rng.random() < 0.5),
        "kinds": (pa.list_(words), lambda: several(word)),
        "rare": (pa.list_(words), lambda: [word()] if rng.random() < 0.002 else []),
        "price": (pa.decimal128(10, 2), lambda: decimal(10, 2)),
        "wide": (pa.decimal256(76, 30), lambda: decimal(76, 30)),
        "round": (pa.decimal128(20, -2), lambda: decimal(18, -2)),
        "prices": (pa.list_(pa.decimal128(5, 5)), lambda: several(lambda: decimal(5, 5))),
        "doc": (pa.json_(), document),
        "opens": (pa.time32("s"), lambda: datetime.time(rng.randrange(24), 59, 59)),
        "exact": (pa.time64("ns"), lambda: datetime.time(23, 0, 1, rng.randrange(10**6))),
        "took": (pa.duration("ms"), lambda: rng.randrange(-(10**9), 10**9)),
        "code": (pa.binary(3), lambda: rng.choice(["abc", "é!"])),
        "counts": (pa.map_(pa.string(), pa.int64()), lambda: entries(str, lambda: rng.randrange(9))),
        "names": (pa.map_(pa.int32(), pa.list_(pa.string())), lambda: entries(int, lambda: several(word))),
    }


def write_sample(folder: str, seed: int, count: int, has_maps: bool) -> None:
    """The same rows as an Arrow stream and as JSON Lines."""
    rng = random.Random(seed)
    columns, rows = {"id": pa.array(range(count))}, {"id": range(count)}
    for name, (kind, make) in sample_columns(rng).items():
        # Lance 4 crashes when it writes a dictionary in lists that are nearly all empty.
        if name == "rare" and lance.__version__ == "4.0.0":
            continue
        if has_maps or not pa.types.is_map(kind):
            rows[name] = [None if rng.random() < 0.2 else make() for _ in range(count)]
            columns[name] = pa.array(rows[name], kind)
    sample = pa.table(columns)
    with pa.ipc.new_stream(f"{folder}/rows.arrow", sample.schema) as stream:
        stream.write_table(sample, max_chunksize=700)
    with open(f"{folder}/rows.jsonl", "w") as lines:
        for values in zip(*rows.values(), strict=True):
            print(json.dumps(dict(zip(rows, values, strict=True)), default=str), file=lines)


def matching(root: str, filters: list[str]) -> list[list[int]]:
    dataset = table(root).to_lance()
    return [sorted(dataset.to_table(["id"], filter=where)["id"].to_pylist()) for where in filters]


def add_stream(root: str, path: str) -> None:
    """LanceDB 0.30's own add fails on every table with a JSON column."""
    if lance.__version__ == "4.0.0":
        lance.write_dataset(aligned_file(path), f"{root}/t.lance", mode="append")
    else:
        table(root).add(aligned_file(path))


def query_differences(root: str, path: str) -> list[str]:
    """The columns in which an Arrow stream differs from LanceDB's own answer."""
    found, expected = arrow_file(path), table(root).search().limit(None).to_arrow()
    return compare(found, expected) if found.schema.equals(expected.schema, True) else [str(found.schema)]


def columns_of(root: str) -> dict[str, str]:
    return comparable(table(root).to_arrow())


def create_indexed(root: str, index_type: str) -> None:
    rows = pa.table({"id": range(30), "n": [index % 10 for index in range(30)]})
    dataset = lance.write_dataset(rows, f"{root}/t.lance", enable_stable_row_ids=True, max_rows_per_file=10)
    dataset.create_scalar_index("n", index_type)


def through_index(root: str, name: str, where: str) -> dict[str, object]:
    dataset = lance.dataset(f"{root}/{name}.lance")
    dataset.validate()
    scanner = dataset.scanner(columns=["id"], filter=where)
    ids = sorted(scanner.to_table()["id"].to_pylist())
    return {"ids": ids, "usesIndex": "ScalarIndexQuery" in scanner.explain_plan()}


def create_unwritable(root: str) -> None:
    flags = pa.array([[True]], pa.list_(pa.bool_(), 1))
    required = pa.schema([("id", pa.int64()), pa.field("flags", flags.type, nullable=False)])
    lance.write_dataset(pa.table({"id": [1], "flags": flags}), f"{root}/optional.lance")
    lance.write_dataset(pa.table([[1], flags], schema=required), f"{root}/required.lance")
    lance.write_dataset(pa.table({"id": [1]}), f"{root}/legacy.lance", data_storage_version="legacy")
    lance.write_dataset(pa.table({"doc": pa.array(["1"], pa.json_())}), f"{root}/fine.lance")


if __name__ == "__main__":
    answer_lines(globals())
