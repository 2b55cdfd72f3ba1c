"""Real Lance writes a column for each page encoding, and judges the rows that lakepath picks from them.

Each JSON line, {"do": FUNCTION, ...arguments}, is answered with the function's value.
"""

import decimal
import functools
import glob
import json
import re
import sys
from random import Random
from typing import Any

import lance
import numpy as np
import pyarrow as pa
from lance.file import LanceFileReader

ROWS = 5000
WORDS = ["lake", "path ", "the ", "table ", "é", "😀", "https://example.com/"]
ENCODINGS = "MiniBlock|FullZip|Constant|\\w+Bitpacking|Rle|ByteStreamSplit|Fsst|Lz4|Zstd|has_validity: true"


@functools.cache
def source() -> pa.Table:
    random = Random(1)
    found = [(pa.field("id", pa.int64()), pa.array(range(ROWS)))]

    def text(words: int) -> str:
        return "".join(random.choices(WORDS, k=random.randrange(words)))

    def sometimes(value: Any) -> Any:
        return None if random.random() < 0.2 else value

    def some(make: Any) -> Any:
        return sometimes([sometimes(make()) for _ in range(random.randrange(4))])

    def add(name: str, type: pa.DataType, make: Any, **options: str) -> None:
        """Adds the column twice: without nulls, and with."""
        metadata = {f"lance-encoding:{key.replace('_', '-')}": value for key, value in options.items()}
        values = [make(row) for row in range(ROWS)]
        found.append((pa.field(name, type, metadata=metadata), pa.array(values, type)))
        values = [sometimes(value) for value in values]
        found.append((pa.field(f"{name}_or_null", type, metadata=metadata), pa.array(values, type)))

    for width in [8, 16, 32, 64]:
        type = pa.type_for_alias(f"uint{width}")
        add(f"packed{width}", type, lambda row, most=width: random.getrandbits(1 + row // 1024 * most // 5))
        add(f"runs{width}", type, lambda row, most=width: 2**most - 1 - row // 300)
    for scheme in ["lz4", "zstd"]:
        add(f"split_{scheme}", pa.float64(), lambda row: row / 7, compression=scheme, bss="on")
        add(f"numbers_{scheme}", pa.int32(), lambda row: row % 700, compression=scheme, bss="off")
        add(f"text_{scheme}", pa.string(), lambda row: f"{row}{text(9)}", compression=scheme)
        add(f"prose_{scheme}", pa.large_string(), lambda row: text(120), compression=scheme)
        add(f"few_{scheme}", pa.string(), lambda row: WORDS[row % 7] * 9, dict_values_compression=scheme)
    for name, type in [("text", pa.string()), ("large", pa.large_string())]:
        add(f"{name}_short", type, lambda row: f"{row}{text(9)}")
        add(f"{name}_long", type, lambda row: text(120))
        add(f"{name}_few", type, lambda row: random.choice(WORDS))
        add(f"{name}_same", type, lambda row: "same")
    add("flags", pa.bool_(), lambda row: random.random() < 0.5)
    add("zipped_numbers", pa.int32(), lambda row: row, structural_encoding="fullzip")
    add("true", pa.bool_(), lambda row: True)
    add("seven", pa.int16(), lambda row: 7)
    add("wide_same", pa.binary(40), lambda row: b"x" * 40)
    add("few_numbers", pa.int64(), lambda row: random.randrange(1500) * 1000)
    add("few_decimals", pa.decimal128(9, 2), lambda row: decimal.Decimal(row % 9))
    add("nothing", pa.int32(), lambda row: None)
    for size in [3, 80]:
        add(f"vector{size}", pa.list_(pa.float32(), size), lambda row, size=size: range(row, row + size))
    add("numbers", pa.list_(pa.int32()), lambda row: list(range(9000 if row % 2000 == 7 else row % 3)))
    add("sevens", pa.list_(pa.int32()), lambda row: some(lambda: 7))
    add("sames", pa.list_(pa.string()), lambda row: some(lambda: "same"))
    add("empties", pa.list_(pa.string()), lambda row: [None] * (row % 2))
    add("rare", pa.list_(pa.string()), lambda row: ["rare", f"{row}"] if row % 1700 == 1 else [])
    add("proses", pa.list_(pa.list_(pa.string())), lambda row: some(lambda: some(lambda: text(70))))
    add("vectors", pa.list_(pa.list_(pa.float32(), 70)), lambda row: some(lambda: range(row, row + 70)))
    inner = pa.struct([("tags", pa.list_(pa.string())), ("flag", pa.bool_())])
    make_inner = lambda: {"tags": some(lambda: text(3)), "flag": sometimes(True)}  # noqa: E731
    add("deep", pa.struct([("items", pa.list_(inner))]), lambda row: {"items": some(make_inner)})
    add("map", pa.map_(pa.string(), pa.int8()), lambda row: [(w, sometimes(1)) for w in WORDS[: row % 3]])
    return pa.table([array for _, array in found], pa.schema(field for field, _ in found))


def write(location: str, format: str) -> list[str]:
    """Gives the names of the encodings that Lance chose."""
    table = source() if format == "2.2" else source().drop_columns(["map", "map_or_null"])
    lance.write_dataset(table, location, data_storage_version=format)
    [path] = glob.glob(f"{location}/data/*")
    pages = [page for column in LanceFileReader(path).metadata().columns for page in column.pages]
    return sorted({name for page in pages for name in re.findall(ENCODINGS, page.encoding)})


def judge(location: str, stream: str, ids: list[int]) -> list[str]:
    """The columns in which an Arrow stream differs from the rows with these ids. Lance 4 cannot read all that
    it writes here, so they are compared with what it was given."""
    with pa.ipc.open_stream(stream) as reader:
        ours = reader.read_all()
    ours.validate(full=True)
    theirs = source().select(lance.dataset(location).schema.names).take(ids)
    return [name for name in theirs.column_names if not ours[name].equals(theirs[name])]


def write_large(location: str, format: str, rows: int) -> None:
    numbers = np.random.default_rng(1)
    ids = np.arange(rows)
    table = {
        "id": ids,
        "name": [f"{id} {number}" for id, number in enumerate(numbers.integers(2**60, size=rows))],
        "body": [numbers.bytes(300 + id % 9) for id in range(rows)],
        "vector": pa.FixedSizeListArray.from_arrays(np.repeat(ids, 128).astype("f4"), 128),
        "list": pa.ListArray.from_arrays(np.arange(rows + 1, dtype="i4") * 9, np.arange(rows * 9) / 4),
    }
    lance.write_dataset(pa.table(table), location, data_storage_version=format)


def write_odd(location: str, format: str, kind: str) -> None:
    if kind == "packed":
        field = pa.field("odd", pa.struct([("x", pa.int32())]), metadata={"lance-encoding:packed": "true"})
        values = [{"x": 1}, {"x": 2}]
    else:
        field = pa.field("odd", pa.list_(pa.float32(), int(kind)))
        values = [[1] * int(kind), [2] * (int(kind) - 1) + [None]]
    lance.write_dataset(pa.table([values], pa.schema([field])), location, data_storage_version=format)


if __name__ == "__main__":
    for line in sys.stdin:
        question = json.loads(line)
        print(json.dumps(globals()[question.pop("do")](**question)), flush=True)
