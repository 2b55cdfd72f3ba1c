"""Writes Parquet files from a JSON list of {path, columns, options}; a column is [type, values]."""

import json
import sys

import pyarrow
import pyarrow.parquet


def column(kind, values):
    if kind == "nested":
        return pyarrow.array(values)
    if kind.startswith("decimal"):
        return pyarrow.array(map(str, values)).cast(pyarrow.decimal128(int(kind.removeprefix("decimal")), 2))
    return pyarrow.array(values, pyarrow.type_for_alias(kind))


for file in json.load(sys.stdin):
    table = pyarrow.table({name: column(*spec) for name, spec in file["columns"].items()})
    if file.get("required"):
        table = table.cast(pyarrow.schema(field.with_nullable(False) for field in table.schema))
    pyarrow.parquet.write_table(table, file["path"], **file["options"])
