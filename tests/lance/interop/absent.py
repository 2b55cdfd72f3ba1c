"""What real LanceDB finds in tables whose rows leave columns out."""

import lance
import pyarrow as pa
from lance_files import answer_lines, table


def present(root: str) -> dict[str, list[int]]:
    """For each column and each field of a struct, the ids of the rows that have a value."""
    dataset = lance.dataset(f"{root}/t.lance")
    dataset.validate()
    rows = dataset.to_table().sort_by("id").flatten()
    return {name: rows["id"].filter(rows[name].is_valid()).to_pylist() for name in rows.column_names}


def first_numbers(root: str, positions: list[int]) -> list[float | None]:
    vectors = table(root).to_lance().take(positions, columns=["vector"])["vector"].to_pylist()
    return [vector and vector[0] for vector in vectors]


def index_vectors(root: str) -> None:
    table(root).create_index(index_type="IVF_FLAT", num_partitions=2, vector_column_name="vector")


def write_ipc(path: str, kind: str, compression: str | None) -> None:
    """Twenty batches, whose dictionary grows from each to the next."""
    schema = pa.schema({"id": pa.int32(), "text": pa.dictionary(pa.int32(), pa.string())})
    options = pa.ipc.IpcWriteOptions(compression=compression, emit_dictionary_deltas=True)
    with getattr(pa.ipc, f"new_{kind}")(path, schema, options=options) as writer:
        for number in range(20):
            words = [f"word {word}" for word in range(number + 1)]
            text = pa.DictionaryArray.from_arrays(pa.array([number], pa.int32()), words)
            writer.write_batch(pa.record_batch([pa.array([number], pa.int32()), text], schema=schema))


def closest(root: str, vector: list[float]) -> int:
    return table(root).search(vector, vector_column_name="vector").nprobes(2).limit(1).to_list()[0]["id"]


if __name__ == "__main__":
    answer_lines(globals())
