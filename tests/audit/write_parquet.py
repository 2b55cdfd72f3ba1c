"""Writes Parquet files from a JSON list of {path, columns, options}; a column is [type, values]."""

import json
import sys

import pyarrow
import pyarrow.parquet

for file in json.load(sys.stdin):
    columns = {
        name: pyarrow.array(values, pyarrow.type_for_alias(kind))
        for name, (kind, values) in file["columns"].items()
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), file["path"], **file["options"])
