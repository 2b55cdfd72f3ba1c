"""Seeded Arrow types and values, shaped so that Lance picks each of its encodings for some."""

import decimal
import json
from random import Random
from typing import Any

import numpy as np
import pyarrow as pa

INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
FLOATS = [pa.float16(), pa.float32(), pa.float64()]
TEXTS = [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()]
TIMES = [
    pa.date32(),
    pa.date64(),
    pa.timestamp("s"),
    pa.timestamp("ms", "UTC"),
    pa.timestamp("us", "Europe/Berlin"),
    pa.timestamp("ns"),
    pa.time32("ms"),
    pa.time64("us"),
    pa.duration("ms"),
]
OTHERS = [pa.bool_(), pa.decimal128(9, 2), pa.decimal128(38, 10), pa.decimal256(50, 5), pa.binary(5)]
DICTIONARIES = [
    pa.dictionary(pa.int8(), pa.string()),
    pa.dictionary(pa.int32(), pa.string()),
    pa.dictionary(pa.uint16(), pa.large_string()),
    pa.dictionary(pa.int16(), pa.int64()),
]
WORDS = ["lake", "path", "the ", "table ", "é", "😀", "https://example.com/", "0", "\n", "Zq"]


def random_scalar(random: Random) -> pa.DataType:
    families = [INTEGERS, INTEGERS, FLOATS, TEXTS, [pa.string()], TIMES, OTHERS, [pa.bool_()], DICTIONARIES]
    return random.choice(random.choice(families))


def random_type(random: Random, depth: int, format: str) -> pa.DataType:
    nested = ["list", "list", "large_list", "struct", "struct", *(["map"] if format == "2.2" else [])]
    kind = random.choice(nested) if depth else random.choice(["scalar"] * 6 + ["vector"])
    if kind == "scalar":
        return random_scalar(random)
    if kind == "vector":
        item = random.choice([*FLOATS, pa.float32(), pa.uint8(), pa.int64()])
        return pa.list_(item, random.choice([1, 3, 16, 70]))
    if kind == "struct":
        names = [f"f{n}" for n in range(random.randint(1, 3))]
        return pa.struct([random_field(random, name, random.randrange(depth), format) for name in names])
    inner = random_type(random, depth - 1, format)
    if kind == "map":
        return pa.map_(random.choice([pa.string(), pa.int32()]), inner)
    return pa.list_(inner) if kind == "list" else pa.large_list(inner)


def random_field(random: Random, name: str, depth: int, format: str) -> pa.Field:
    type = random_type(random, depth, format)
    metadata = {}
    if not depth and random.random() < 0.2:
        schemes = ["zstd", "lz4", "none", *(["fsst"] if type == pa.string() else [])]
        metadata["lance-encoding:compression"] = random.choice(schemes)
    if not depth and format != "2.0" and random.random() < 0.1:
        metadata["lance-encoding:structural-encoding"] = random.choice(["fullzip", "miniblock"])
    return pa.field(name, type, nullable=random.random() < 0.85, metadata=metadata)


def random_column(random: Random, name: str, format: str) -> pa.Field:
    if random.random() < 0.08:
        return pa.field(name, random.choice([pa.json_(), pa.json_(), pa.null()]))
    return random_field(random, name, random.choice([0, 0, 0, 1, 1, 2, 3]), format)


def random_json(random: Random, depth: int) -> Any:
    kind = random.randrange(7 if depth else 5)
    if kind == 5:
        return [random_json(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == 6:
        return {random.choice(WORDS): random_json(random, depth - 1) for _ in range(random.randrange(4))}
    whole = random.randint(-(2**40), 2**40) >> random.randrange(41)
    return [None, random.random() < 0.5, whole, random.randrange(999) / 8, random.choice(WORDS)][kind]


class Values:
    """Arrays of one seed. Each array draws its own share of nulls, spread and length of runs."""

    def __init__(self, random: Random, format: str) -> None:
        self.random = random
        self.numbers = np.random.default_rng(random.getrandbits(32))
        self.format = format

    def table(self, schema: pa.Schema, ids: list[int]) -> pa.Table:
        columns = [pa.array(ids, f.type) if f.name == "id" else self.array(f, len(ids)) for f in schema]
        return pa.Table.from_arrays(columns, schema=schema)

    def nulls(self, field: pa.Field, count: int) -> Any:
        if not field.nullable or (self.format == "2.0" and pa.types.is_struct(field.type)):
            return np.zeros(count, bool)
        return self.in_runs(self.numbers.random(count) < self.random.choice([0, 0, 0.01, 0.3, 0.3, 0.95, 1]))

    def in_runs(self, values: Any) -> Any:
        return values[np.arange(len(values)) // self.random.choice([1, 1, 1, 7, 300])]

    def array(self, field: pa.Field, count: int) -> pa.Array:
        type, nulls = field.type, self.nulls(field, count)
        mask = pa.array(nulls)
        if pa.types.is_null(type):
            return pa.nulls(count)
        if pa.types.is_struct(type):
            children = [self.array(child, count) for child in type]
            return pa.StructArray.from_arrays(children, fields=list(type), mask=mask)
        if pa.types.is_fixed_size_list(type):
            items = self.distinct(type.value_type, count * type.list_size)
            return pa.FixedSizeListArray.from_arrays(items, type=type, mask=mask)
        if pa.types.is_nested(type):
            return self.lists(type, nulls)
        most = 100 if pa.types.is_dictionary(type) else count
        size = max(1, min(most, self.random.choice([1, 3, 50, 700, count, count])))
        picks = self.numbers.integers(size, size=count) if size < count else np.arange(count)
        picks = pa.array(self.in_runs(picks), mask=nulls)
        if pa.types.is_dictionary(type):
            # Batches share their items, so that merging them never overflows a narrow key.
            items = pa.array(range(size)).cast(type.value_type)
            return pa.DictionaryArray.from_arrays(picks.cast(type.index_type), items)
        return self.distinct(type, size, count).take(picks)

    def lists(self, type: pa.DataType, nulls: Any) -> pa.Array:
        count = len(nulls)
        lengths = self.numbers.integers(self.random.choice([1, 2, 4, 4, 40 if count < 99 else 3]), size=count)
        if count and self.random.random() < 0.15:
            lengths[self.random.randrange(count)] = 5000
        # Arrow lets a null list span items, and Lance must not bring them back.
        if pa.types.is_map(type) or self.random.random() < 0.8:
            lengths[nulls] = 0
        offsets, total = np.concatenate([[0], np.cumsum(lengths)]), int(lengths.sum())
        if pa.types.is_map(type):
            keys, items = self.array(type.key_field, total), self.array(type.item_field, total)
            return pa.MapArray.from_arrays(offsets, keys, items, type=type, mask=pa.array(nulls))
        kind = pa.LargeListArray if pa.types.is_large_list(type) else pa.ListArray
        return kind.from_arrays(offsets, self.array(type.value_field, total), type=type, mask=pa.array(nulls))

    def distinct(self, type: pa.DataType, count: int, uses: int = 0) -> pa.Array:
        """Values without nulls, from which `uses` will be picked."""
        random, numbers = self.random, self.numbers
        if type == pa.json_():
            return pa.array([json.dumps(random_json(random, 3)) for _ in range(count)], type)
        if type in TEXTS:
            return self.texts(type, count, uses)
        if pa.types.is_boolean(type):
            return pa.array(numbers.random(count) < 0.5)
        if pa.types.is_floating(type):
            values = numbers.normal(size=count).astype(f"f{type.byte_width}")
            odd = numbers.random(count) < 0.01
            values[odd] = numbers.choice([np.nan, np.inf, -np.inf, -0.0], size=odd.sum())
            return pa.array(values)
        if pa.types.is_decimal(type):
            limit = 10 ** random.randint(1, type.precision) - 1
            values = [decimal.Decimal(f"{random.randint(-limit, limit)}e-{type.scale}") for _ in range(count)]
            return pa.array(values, type)
        if pa.types.is_fixed_size_binary(type):
            return pa.array([random.randbytes(type.byte_width) for _ in range(count)], type)
        bits = random.choice([type.bit_width, random.randint(1, type.bit_width)])
        values = numbers.integers(2**bits, size=count, dtype=f"u{type.byte_width}")
        if pa.types.is_time(type) or pa.types.is_date64(type):
            values = values % 86_400 * (86_400_000 if pa.types.is_date64(type) else 1)
        return pa.array(np.sort(values) if random.random() < 0.2 else values).view(type)

    def texts(self, type: pa.DataType, count: int, uses: int) -> pa.Array:
        random = self.random
        longest = min(random.choice([0, 4, 12, 60, 60, 900, 80_000]), 1_500_000 // max(uses, 1))
        if pa.types.is_binary(type) and random.random() < 0.5:
            return pa.array([random.randbytes(random.randint(0, longest)) for _ in range(count)], type)
        prose = "".join(random.choices(WORDS, k=longest + 500))
        starts = self.numbers.integers(500, size=count).tolist()
        lengths = self.numbers.integers(random.choice([0, longest]), longest + 1, size=count).tolist()
        return pa.array([prose[at : at + n] for at, n in zip(starts, lengths, strict=True)]).cast(type)
