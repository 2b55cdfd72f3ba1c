"""The join of audit.bench.mjs in DuckDB. Prints the rows as JSON."""

import json
import sys

import duckdb

CATALOGS = {
    "tables.csv": """FROM read_csv('tables.csv', header = true, auto_detect = false,
        columns = {name: 'VARCHAR', location: 'VARCHAR'})""",
    "snapshot.json": """
        SELECT array_to_string(namespace, '.') || '.' || name AS name, location FROM (
            SELECT unnest(tabulars, recursive := true)
            FROM read_json('snapshot.json', maximum_object_size = 100_000_000, columns =
                {tabulars: 'STRUCT(namespace VARCHAR[], name VARCHAR, location VARCHAR)[]'}))""",
}

QUERY = f"""
WITH folders AS (
    SELECT bucket, regexp_extract(key, '^[^/]*/[^/]*/[^/]*') AS folder,
        count(*) AS objects, sum(size) AS bytes, max(modified) AS newest
    FROM read_csv('part-*.csv', header = false, auto_detect = false,
        columns = {{bucket: 'VARCHAR', key: 'VARCHAR', size: 'BIGINT', modified: 'TIMESTAMP'}})
    GROUP BY ALL
), located AS (
    SELECT 's3://' || bucket || '/' || url_decode(replace(folder, '+', ' ')) AS location, * FROM folders
), tabulars AS ({CATALOGS[sys.argv[1]]})
SELECT coalesce(name, location || '/'), objects, bytes, epoch_ms(newest)
FROM located LEFT JOIN tabulars USING (location)
"""

connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
print(json.dumps({name: figures for name, *figures in connection.execute(QUERY).fetchall()}))
