"""Writes a database with real LanceDB, and reads every version back. Answers one JSON line with another."""

import json
import sys

import lance
import lancedb
import pyarrow as pa

ROOT = sys.argv[1]


def rows(start: int) -> pa.Table:
    return pa.table({"id": range(start, start + 50), "text": [f"word {each}" for each in range(50)]})


def build() -> None:
    database = lancedb.connect(ROOT)
    table = database.create_table("t", rows(0))
    table.add(rows(100))
    table.delete("id < 5")
    table.tags.create("early", table.version)
    dataset = table.to_lance()
    dataset.create_scalar_index("id", "BTREE")
    dataset.shallow_clone(f"{ROOT}/clone.lance", dataset.version)
    lance.write_dataset(rows(300), dataset.create_branch("side", dataset.version), mode="append")
    dataset = lance.write_dataset(rows(200), f"{ROOT}/t.lance", mode="overwrite")
    dataset.create_scalar_index("text", "INVERTED")

    pruned = database.create_table("pruned", rows(0))
    pruned.delete("id < 5")
    pruned.to_lance().create_scalar_index("id", "BTREE")
    lance.write_dataset(rows(100), f"{ROOT}/pruned.lance", mode="overwrite")


def read() -> list:
    datasets = [lance.dataset(f"{ROOT}/{name}.lance") for name in ["t", "clone", "pruned"]]
    versions = [each.checkout_version(one["version"]) for each in datasets for one in each.versions()]
    versions.append(datasets[0].checkout_version(("side", None)))
    return [sorted(each.to_table(filter="id > 2")["id"].to_pylist()) for each in versions]


for line in sys.stdin:
    print(json.dumps({"build": build, "read": read}[json.loads(line)]()))
