"""The join of audit.bench.mjs in DuckDB. Prints the rows as JSON.

Takes the catalog's file and the inventory's form: `csv`, `timeless` for CSV without times, or `parquet`.
`convert` writes the CSV files again as Parquet.
"""

import json
import sys
from pathlib import Path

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

CSV = """read_csv('{}', header = false, auto_detect = false,
    columns = {{bucket: 'VARCHAR', key: 'VARCHAR', size: 'BIGINT', last_modified_date: 'TIMESTAMP'}})"""
TIMELESS = """(SELECT *, NULL::TIMESTAMP AS last_modified_date FROM read_csv('part-*.csv', header = false,
    auto_detect = false, columns = {bucket: 'VARCHAR', key: 'VARCHAR', size: 'BIGINT'}))"""
DECODED = "url_decode(replace({}, '+', ' '))"

catalog, form = sys.argv[1:]
connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
if form == "convert":
    for path in Path().glob("part-*.csv"):
        rows = f"SELECT * REPLACE ({DECODED.format('key')} AS key) FROM {CSV.format(path)}"
        connection.execute(f"COPY ({rows}) TO '{path.with_suffix('.parquet')}' (ROW_GROUP_SIZE 1_000_000)")
    sys.exit()

source, folder = (CSV.format("part-*.csv"), DECODED.format("folder"))
if form == "timeless":
    source = TIMELESS
if form == "parquet":
    source, folder = ("read_parquet('part-*.parquet')", "folder")

QUERY = f"""
WITH folders AS (
    SELECT bucket, regexp_extract(key, '^[^/]*/[^/]*/[^/]*') AS folder,
        count(*) AS objects, sum(size) AS bytes, max(last_modified_date) AS newest
    FROM {source}
    GROUP BY ALL
), located AS (
    SELECT 's3://' || bucket || '/' || {folder} AS location, * FROM folders
), tabulars AS ({CATALOGS[catalog]})
SELECT coalesce(name, location || '/'), objects, bytes, epoch_ms(newest)
FROM located LEFT JOIN tabulars USING (location)
"""

print(json.dumps({name: figures for name, *figures in connection.execute(QUERY).fetchall()}))
