"""make_columns.py ARCHIVE: packs small tables of one random column, for tests that damage them."""

import gzip
import io
import os
import sys
import tarfile
import tempfile
from pathlib import Path
from random import Random

import lance
import pyarrow as pa
from random_values import Values, random_column

TABLES_PER_FORMAT = 70
# Of a table's files, once compressed.
LARGEST = 7000


def table_files(seed: int, format: str) -> dict[str, bytes] | None:
    random = Random(f"{seed} {format}")
    schema = pa.schema([random_column(random, "value", format)])
    rows = Values(random, format).table(schema, list(range(random.choice([5, 130, 1100, 5000]))))
    with tempfile.TemporaryDirectory() as folder:
        try:
            lance.write_dataset(rows, folder, data_storage_version=format).to_table().validate()
        except BaseException:
            return None
        paths = [*Path(folder).glob("_versions/*.manifest"), *Path(folder).glob("data/*")]
        files = {os.path.relpath(path, folder): path.read_bytes() for path in paths}
    stored = b"".join(files.values())
    return files if len(stored) < 10 * LARGEST and len(gzip.compress(stored)) < LARGEST else None


with tarfile.open(sys.argv[1], "w:gz") as archive:
    for format in ("2.0", "2.1", "2.2"):
        tables = filter(None, (table_files(seed, format) for seed in range(10_000)))
        for number, files in zip(range(TABLES_PER_FORMAT), tables, strict=False):
            for key, content in files.items():
                entry = tarfile.TarInfo(f"{format}-{number}.lance/{key}")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
