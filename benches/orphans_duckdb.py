"""The search of orphans.bench.mjs in DuckDB. Prints the orphans as JSON."""

import json
from pathlib import Path

import duckdb
import duckdb_extension_avro

connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
connection.load_extension(str(next(Path(duckdb_extension_avro.__path__[0]).rglob("*.duckdb_extension"))))


def column(query: str, *parameters: list[str]) -> list[str]:
    return [row[0] for row in connection.execute(query, parameters).fetchall()]


starts = column("SELECT metadata_location FROM read_csv('tables.csv')")
lists = column(
    """SELECT unnest(snapshots)."manifest-list"
    FROM read_json(?, columns = {snapshots: 'STRUCT("manifest-list" VARCHAR)[]'})""",
    starts,
)
manifests = column("SELECT DISTINCT manifest_path FROM read_avro(?)", lists)
orphans = column(
    """SELECT key FROM read_csv('listing.csv', header = true, auto_detect = false,
        columns = {key: 'VARCHAR', size: 'BIGINT', modified: 'TIMESTAMP'})
    ANTI JOIN (
        SELECT data_file.file_path AS key FROM read_avro(?) WHERE status < 2
        UNION ALL SELECT unnest(?)
    ) USING (key)
    WHERE modified < now()::TIMESTAMP - INTERVAL 3 DAY""",
    manifests,
    starts + lists + manifests,
)
print(json.dumps(orphans))
