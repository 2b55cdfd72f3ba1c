"""Writes the same rows, of every writable type, in each form that Arrow IPC takes.

Usage: make_arrow.py FOLDER ROWS. Every seventh value of a column is null.
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

chance = random.Random(2)
DAY = 86_400_000


def column(kind: pa.DataType, rows: int, value: Callable[[], object]) -> pa.Array:
    first_null = chance.randrange(7)
    return pa.array([None if row % 7 == first_null else value() for row in range(rows)], kind)


def integer(kind: str) -> Callable[[], int]:
    limits = np.iinfo(kind)
    return lambda: chance.choice([limits.min, limits.max, chance.randint(limits.min, limits.max)])


def number(kind: str) -> Callable[[], object]:
    return lambda: np.dtype(kind).type(chance.choice([np.nan, -np.inf, -0.0, chance.uniform(-9e3, 9e3)]))


def vector(kind: str, length: int) -> Callable[[], object]:
    return lambda: np.array([chance.random() for _ in range(length)], kind)


def text(most: int) -> Callable[[], str]:
    return lambda: "".join(chance.choices("ab é日😀\n", k=chance.randrange(most)))


def every_type(rows: int) -> pa.Table:
    kinds: dict[str, tuple[pa.DataType, Callable[[], object]]] = {
        "flag": (pa.bool_(), lambda: chance.random() < 0.5),
        "short": (pa.string(), text(12)),
        "long": (pa.string(), text(300)),
        "large_short": (pa.large_string(), text(12)),
        "large_long": (pa.large_binary(), lambda: chance.randbytes(chance.randrange(400))),
        "bytes": (pa.binary(), lambda: chance.randbytes(chance.randrange(20))),
        "day": (pa.date32(), lambda: chance.randint(-9000, 30_000)),
        "day64": (pa.date64(), lambda: chance.randint(-9000, 30_000) * DAY),
        "seconds": (pa.timestamp("s"), integer("int32")),
        "millis": (pa.timestamp("ms", "Asia/Kolkata"), integer("int32")),
        "micros": (pa.timestamp("us", "UTC"), integer("int32")),
        "nanos": (pa.timestamp("ns"), lambda: chance.randint(-(2**62), 2**62)),
        "vector": (pa.list_(pa.float32(), 8), vector("float32", 8)),
        "halves": (pa.list_(pa.float16(), 3), vector("float16", 3)),
        "doubles": (pa.list_(pa.float64(), 40), vector("float64", 40)),
        "nothing": (pa.int32(), lambda: None),
        "no_text": (pa.string(), lambda: None),
        "no_vector": (pa.list_(pa.float32(), 2), lambda: None),
    }
    for name in [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]:
        kinds[name] = (pa.type_for_alias(name), integer(name))
    for name in ["float16", "float32", "float64"]:
        kinds[name] = (pa.type_for_alias(name), number(name))
    table = pa.table({name: column(kind, rows, value) for name, (kind, value) in kinds.items()})
    key = pa.field("id", pa.int64(), nullable=False, metadata={"unit": "rows"})
    return table.add_column(0, key, pa.array(range(rows))).replace_schema_metadata({"owner": "tests"})


def recast(table: pa.Table, kinds: dict[str, pa.DataType]) -> pa.Table:
    for name, kind in kinds.items():
        values = pa.array(table[name].to_pylist(), kind)
        table = table.set_column(table.column_names.index(name), name, values)
    return table


def main(folder: Path, rows: int) -> None:
    def write(name: str, table: pa.Table, chunk: int | None = None, **options: str) -> None:
        start = pa.ipc.new_file if name.endswith("file") else pa.ipc.new_stream
        with start(folder / f"{name}.arrow", table.schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
            out.write_table(table, chunk)

    table = every_type(rows)
    dictionaries = recast(table, {"short": pa.dictionary(pa.int16(), pa.string())})
    write("stream", table)
    write("file", table)
    write("batches", table, rows // 3 + 1)
    write("lz4-file", table, compression="lz4")
    write("zstd", table, compression="zstd")
    write("dictionary", dictionaries, rows // 2 + 1)
    write("dictionary-file", dictionaries)
    write("views", recast(table, {"short": pa.string_view(), "bytes": pa.binary_view()}))
    write("lists", recast(table, {"vector": pa.large_list(pa.float64())}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
