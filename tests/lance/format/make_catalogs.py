"""Writes, with the installed pylance, catalogs that between them reach every encoding.

Usage: make_catalogs.py FOLDER. Each catalog is FOLDER/NAME/__manifest. FOLDER/NAME/expected.json
holds what pylance reads from it, as a checksum a column, and the encodings that pylance reports.
"""

import json
import random
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import lance
import pyarrow as pa
from lance.file import LanceFileReader

COLUMNS = ["object_id", "object_type", "location", "metadata"]
WORDS = ["orders", "users", "events", "日本語", "prod", "eu-west", "raw", "v2", "é", "embeddings"]
Values = Callable[[int], str | None]
chance = random.Random(1)


def schema(hints: dict[str, str] | None = None) -> pa.Schema:
    hints = {f"lance-encoding:{key}": value for key, value in (hints or {}).items()}
    return pa.schema(
        [
            pa.field("object_id", pa.string(), nullable=False),
            pa.field("object_type", pa.string(), nullable=False),
            pa.field("location", pa.string()),
            pa.field("metadata", pa.string(), metadata=hints),
            pa.field("base_objects", pa.list_(pa.field("object_id", pa.string()))),
        ]
    )


def prose(length: int) -> str:
    return json.dumps({"note": " ".join(chance.choices(WORDS, k=length // 6))}, ensure_ascii=False)


def sometimes(share: float, values: Values) -> Values:
    return lambda row: values(row) if chance.random() < share else None


def rows(numbers: range, metadata: Values, hints: dict[str, str] | None = None) -> pa.Table:
    """Root tables and root namespaces. Only namespaces have metadata."""
    notes = [metadata(row) for row in numbers]
    names = [f"{WORDS[row % len(WORDS)]}_{row}" for row in numbers]
    is_table = [note is None for note in notes]
    columns = [
        names,
        ["table" if table else "namespace" for table in is_table],
        [f"0123abcd_{name}" if table else None for name, table in zip(names, is_table, strict=True)],
        notes,
        [None] * len(names),
    ]
    return pa.table(columns, schema=schema(hints))


def single_files() -> dict[str, pa.Table]:
    owners = [json.dumps({"owner": f"team-{number}"}) for number in range(40)]
    return {
        "tiny": rows(range(5), lambda row: owners[row] if row % 2 else None),
        "only-tables": rows(range(300), lambda _: None),
        "one-value": rows(range(300), lambda _: owners[0]),
        "one-value-or-null": rows(range(300), sometimes(0.5, lambda _: owners[0])),
        "long-runs": rows(range(2500), lambda row: owners[row // 700] if row % 1400 < 900 else None),
        "scattered": rows(range(3100), sometimes(0.6, lambda _: chance.choice(owners))),
        "wide": rows(range(30), sometimes(0.7, lambda _: prose(400))),
        "many-wide": rows(range(150), sometimes(0.7, lambda _: prose(500))),
        "huge": rows(range(4), lambda row: prose(45_000) if row != 2 else None),
        "lz4": rows(range(600), sometimes(0.9, lambda _: prose(60)), {"compression": "lz4"}),
        "zstd": rows(range(600), sometimes(0.9, lambda _: prose(60)), {"compression": "zstd"}),
    }


def write_all(folder: Path, version: str) -> None:
    def write(name: str, data: object, **options: object) -> lance.LanceDataset:
        path = folder / f"{version}-{name}" / "__manifest"
        return lance.write_dataset(data, path, data_storage_version=version, **options)

    for name, table in single_files().items():
        write(name, table)
    mixed = sometimes(0.3, lambda _: prose(20))
    write("fragments", rows(range(90), mixed), max_rows_per_file=25).delete("object_id LIKE 'users%'")
    write("few-deleted", rows(range(900), lambda _: None)).delete("object_id LIKE 'e%'")
    write("most-deleted", rows(range(6000), lambda _: None)).delete("object_id NOT LIKE '%77'")
    pages = rows(range(400), mixed, None)
    write_in_pages(write("pages", pages), pages, version)
    small = rows(range(6), mixed)
    write("null-column", small.append_column("extra", pa.nulls(6, pa.int32())))
    write("added-column", small).add_columns(pa.field("extra", pa.string()))
    write("extra-column", small.append_column("extra", pa.array([None] * 5 + [7], pa.int32())))
    for name, last in {"base-objects": ["a"], "empty-base-objects": [], "null-base-object": [None]}.items():
        field = small.schema.field(4)
        write(name, small.set_column(4, field, pa.array([None] * 5 + [last], field.type)))


def write_in_pages(dataset: lance.LanceDataset, table: pa.Table, version: str) -> None:
    """Replaces the dataset's rows by a file with several pages a column."""
    path = Path(dataset.uri) / "data" / "pages.lance"
    with lance.file.LanceFileWriter(str(path), table.schema, version=version, data_cache_bytes=1) as writer:
        for batch in table.to_batches(max_chunksize=150):
            writer.write_batch(batch)
    [old] = dataset.get_fragments()[0].data_files()
    file = lance.fragment.DataFile(path.name, old.fields, old.column_indices, 2, old.file_minor_version)
    operation = lance.LanceOperation.Overwrite(table.schema, [lance.FragmentMetadata(1, [file], len(table))])
    lance.LanceDataset.commit(dataset.uri, operation, read_version=dataset.version)
    (path.parent / old.path).unlink()


def features(dataset: lance.LanceDataset) -> list[str]:
    """The words in pylance's description of each page, each under the part that it describes."""
    root = Path(dataset.uri)
    found = {f"deletions{path.suffix}" for path in root.glob("_deletions/*")}
    for path in root.glob("data/*"):
        for column in LanceFileReader(str(path)).metadata().columns[: len(COLUMNS)]:
            if len(column.pages) > 1:
                found.add("pages")
            for page in column.pages:
                found |= page_features(page.encoding, len(page.buffers))
    return sorted(found)


def page_features(description: str, buffers: int) -> set[str]:
    layout = re.search(r"\b(MiniBlock|FullZip|Constant|AllNull)Layout\b", description)
    if not layout:
        return set(re.findall(r"\b(Binary|Dictionary)\(", description))
    if layout[1] in ("Constant", "AllNull"):
        return {f"Constant.{buffers}"}
    found, part = set(), ""
    parts = r"\b(def_compression|value_compression|dictionary): Some"
    codecs = r"\b(Flat|Variable|Fsst|Rle|InlineBitpacking|OutOfLineBitpacking)\(|Algorithm(Lz4|Zstd)"
    for new_part, codec, scheme in re.findall(f"{parts}|{codecs}", description):
        if new_part:
            part = new_part.removesuffix("_compression")
        elif part:
            found.add(f"{layout[1]}.{part}.{codec or scheme}")
            part = ""
    return found


def checksum(values: list[str | None]) -> int:
    return zlib.crc32(b"".join(b"\xfe" if value is None else value.encode() + b"\xff" for value in values))


def describe(folder: Path) -> None:
    dataset = lance.dataset(folder / "__manifest")
    table = dataset.to_table()
    others = [name for name in table.column_names if name not in COLUMNS]
    expected = {
        "written-by": f"pylance {lance.__version__}",
        "rows": len(table),
        "checksums": [checksum(table[name].to_pylist()) for name in COLUMNS],
        "other-columns-with-values": [name for name in others if table[name].null_count < len(table)],
        "features": features(dataset),
    }
    (folder / "expected.json").write_text(json.dumps(expected))


def main(folder: Path) -> None:
    for version in ["2.0", "2.1", "2.2"]:
        write_all(folder, version)
    for catalog in folder.iterdir():
        describe(catalog)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
