"""Attaches a served namespace with DuckDB's Lance extension, and prints what each query gives."""

import json
import sys
from importlib.resources import files
from pathlib import Path

import duckdb

endpoint, namespace, token, *queries = sys.argv[1:]
database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
database.load_extension(str(next(Path(files("duckdb_extension_lance")).rglob("*.duckdb_extension"))))
database.execute(
    f"ATTACH '{namespace}' AS lake (TYPE lance, ENDPOINT '{endpoint}', HEADER 'x-api-key={token}')"
)
print(json.dumps([database.execute(query).fetchall() for query in queries]))
