"""pylance's side of catalog.bench.mjs: one JSON line in, one out. Times are taken here, without the pipe."""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import lance
import lance_namespace as models
import pyarrow as pa
from lance.namespace import DirectoryNamespace

Properties = dict[str, str]
connections: dict[str, DirectoryNamespace] = {}


def generate(properties: Properties, tables: int) -> None:
    """A catalog of one namespace with `tables` tables in no order, last written by the namespace itself."""
    DirectoryNamespace(**properties).create_namespace(models.CreateNamespaceRequest(id=["ns"]))
    options = {key.removeprefix("storage."): value for key, value in properties.items() if "." in key}
    catalog = lance.dataset(f"{properties['root']}/__manifest", storage_options=options)
    chance = random.Random(1)
    ids = [f"ns$table_{number:06}" for number in range(1, tables)]
    chance.shuffle(ids)
    rows = [
        {"object_id": id, "object_type": "table", "location": f"{chance.getrandbits(32):08x}_{id}"}
        for id in ids
    ]
    lance.write_dataset(
        pa.Table.from_pylist(rows, catalog.schema), catalog, mode="append", storage_options=options
    )
    DirectoryNamespace(**properties).declare_table(models.DeclareTableRequest(id=["ns", "table_000000"]))


def _work(namespace: DirectoryNamespace, action: str, name: str) -> Any:
    if action == "list":
        return namespace.list_tables(models.ListTablesRequest(id=["ns"])).tables
    if action == "declare":
        return namespace.declare_table(models.DeclareTableRequest(id=["ns", name])).location
    return namespace.describe_table(models.DescribeTableRequest(id=["ns", name])).location


def _timed(work: Callable[[str], Any], names: list[str]) -> dict[str, Any]:
    times, result = [], None
    for name in names:
        start = time.perf_counter()
        result = work(name)
        times.append((time.perf_counter() - start) * 1000)
    return {"ms": statistics.median(times[len(times) // 4 :]), "result": result}


def warm(properties: Properties, action: str, names: list[str]) -> dict[str, Any]:
    if properties["root"] not in connections:
        connections[properties["root"]] = DirectoryNamespace(**properties)
    return _timed(lambda name: _work(connections[properties["root"]], action, name), names)


def cold(properties: Properties, action: str, names: list[str]) -> dict[str, Any]:
    return _timed(lambda name: _work(DirectoryNamespace(**properties), action, name), names)


if __name__ == "__main__":
    for line in sys.stdin:
        function, *arguments = json.loads(line)
        print(json.dumps(globals()[function](*arguments)))
