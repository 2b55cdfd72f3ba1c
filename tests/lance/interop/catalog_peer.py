"""Real LanceDB as the other client of a catalog: one JSON line in, one out."""

import functools
import json
import sys
import time
from typing import Any

import lance
import lance_namespace
import lancedb
import pyarrow as pa
from lance.namespace import DirectoryNamespace

Properties = dict[str, str]


@functools.cache
def _connected(properties: str) -> DirectoryNamespace:
    return DirectoryNamespace(**json.loads(properties))


def call(properties: Properties, action: str, request: dict[str, Any]) -> Any:
    """One operation of the spec, on a connection that stays open and so keeps its caches."""
    method = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in action)
    model = getattr(lance_namespace, f"{action[0].upper()}{action[1:]}Request")
    response = getattr(_connected(json.dumps(properties)), method)(model(**request))
    return response and response.to_dict()


def tree(properties: Properties, parent: tuple[str, ...] = ()) -> dict[str, Any]:
    """Everything below `parent` by path: a namespace's properties, or a table's location."""
    found = {}
    for name in call(properties, "listTables", {"id": list(parent)})["tables"]:
        path = [*parent, name]
        found["/".join(path)] = call(properties, "describeTable", {"id": path})["location"]
    for name in call(properties, "listNamespaces", {"id": list(parent)})["namespaces"]:
        path = [*parent, name]
        described = call(properties, "describeNamespace", {"id": path})
        found["/".join(path) + "/"] = described.get("properties") or {}
        found |= tree(properties, tuple(path))
    return found


def declare_each(properties: Properties, ids: list[list[str]]) -> list[str | None]:
    """The location of each table whose declaration was acknowledged."""
    locations = []
    for table in ids:
        try:
            locations.append(call(properties, "declareTable", {"id": table})["location"])
        except Exception:
            locations.append(None)
        time.sleep(0.002)
    return locations


def _parent(table: list[str]) -> dict[str, list[str]]:
    return {"namespace" if lancedb.__version__.startswith("0.30.") else "namespace_path": table[:-1]}


def create_table(properties: Properties, table: list[str], rows: list[dict]) -> None:
    lancedb.connect_namespace("dir", properties).create_table(table[-1], rows, **_parent(table))


def append_and_read(properties: Properties, table: list[str], rows: list[dict]) -> list[dict]:
    opened = lancedb.connect_namespace("dir", properties).open_table(table[-1], **_parent(table))
    opened.add(rows)
    return opened.to_arrow().to_pylist()


def clone_table(root: str, source: str, name: str) -> None:
    lancedb.connect(root).clone_table(name, f"{root}/{source}.lance")


def set_base_objects(root: str) -> None:
    catalog = lance.dataset(f"{root}/__manifest")
    rows = [row | {"base_objects": ["x"]} for row in catalog.to_table().to_pylist()]
    lance.write_dataset(pa.Table.from_pylist(rows, catalog.schema), catalog.uri, mode="overwrite")


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            print(json.dumps({"value": globals()[name](*arguments)}))
        except Exception as error:
            print(json.dumps({"error": type(error).__name__.removesuffix("Error"), "message": str(error)}))
