"""`write ROOT` makes a table of many types in each file format, and `read ROOT` prints their rows."""

import json
import sys
from datetime import datetime, timedelta
from decimal import Decimal

import lance
import pyarrow as pa

task, root = sys.argv[1:]


def part(ids: range, version: str) -> pa.Table:
    def column(make, kind):
        return pa.array([None if number % 9 == 4 else make(number) for number in ids], kind)

    columns = {
        "id": pa.array(ids),
        # No one dictionary with such keys holds the values of all fragments.
        "label": column(lambda n: f"label {n}", pa.string()).cast(pa.dictionary(pa.int8(), pa.string())),
        "price": column(lambda n: Decimal(n) / 4, pa.decimal128(12, 2)),
        "seen": column(lambda n: datetime(2020, 1, 1) + timedelta(hours=n), pa.timestamp("us")),
        "document": column(lambda n: json.dumps({"n": [n, "é"]}), pa.string()).cast(pa.json_()),
        "blob": column(lambda n: bytes([n % 256]) * n, pa.large_binary()),
        "words": column(lambda n: [["a", None]] * (n % 3), pa.list_(pa.list_(pa.string()))),
        "vector": column(lambda n: [n, -0.0], pa.list_(pa.float64(), 2)),
    }
    if version == "2.2":
        columns["counts"] = column(lambda n: [("a", n)] * (n % 2), pa.map_(pa.string(), pa.int32()))
    return pa.table(columns)


found = {}
for version in ("2.0", "2.1", "2.2"):
    path = f"{root}/v{version[-1]}.lance"
    if task == "write":
        for first in (0, 100, 200):
            rows = part(range(first, first + 100), version)
            table = lance.write_dataset(
                rows, path, mode="append", data_storage_version=version, enable_stable_row_ids=True
            )
        table.delete("id % 50 = 1")
        table.add_columns(pa.field("later", pa.string()))
    fragments = lance.dataset(path).get_fragments()
    found[version] = [row for one in fragments for row in one.to_table(with_row_id=True).to_pylist()]
    lance.dataset(path).validate()
print(json.dumps(found, default=repr))
