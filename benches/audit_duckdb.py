"""The join of audit.bench.mjs in DuckDB. Prints each run's seconds and saves the rows."""

import json
import sys
import time
from pathlib import Path

import duckdb

QUERY = """
WITH folders AS (
    SELECT bucket, regexp_extract(key, '^[^/]*/[^/]*/[^/]*') AS folder,
        count(*) AS objects, sum(size) AS bytes, max(modified) AS newest
    FROM read_csv('part-*.csv', header = false, auto_detect = false,
        columns = {bucket: 'VARCHAR', key: 'VARCHAR', size: 'BIGINT', modified: 'TIMESTAMP'})
    GROUP BY ALL
), located AS (
    SELECT 's3://' || bucket || '/' || url_decode(replace(folder, '+', ' ')) AS location, * FROM folders
), tabulars AS (
    SELECT unnest(tabulars, recursive := true)
    FROM read_json('snapshot.json', maximum_object_size = 100_000_000,
        columns = {tabulars: 'STRUCT(namespace VARCHAR[], name VARCHAR, location VARCHAR)[]'})
)
SELECT coalesce(array_to_string(namespace, '.') || '.' || name, location || '/'),
    objects, bytes, epoch_ms(newest)
FROM located LEFT JOIN tabulars USING (location)
"""


def main(runs: int) -> None:
    seconds = []
    for _ in range(runs):
        connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        start = time.perf_counter()
        rows = connection.execute(QUERY).fetchall()
        seconds.append(time.perf_counter() - start)
    Path("duckdb.json").write_text(json.dumps({name: figures for name, *figures in rows}))
    print(json.dumps(seconds))


main(int(sys.argv[1]))
