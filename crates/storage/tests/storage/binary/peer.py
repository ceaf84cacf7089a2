"""The other side of the tests: pyarrow and fastavro write files, and print files as Pig's DUMP would.

`peer.py write FOLDER` writes the inputs. `peer.py dump FILE...` leaves the rows of each in `FILE.txt`.
"""

import random
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro  # type: ignore[import-not-found,unused-ignore]
import pyarrow as pa
from pyarrow import orc, parquet

Row = dict[str, Any]
POINT = pa.struct([("x", pa.int32()), ("y", pa.string())])
NESTED = pa.schema(
    {
        "id": pa.int64(),
        "flag": pa.bool_(),
        "small": pa.int32(),
        "wide": pa.int64(),
        "ratio": pa.float64(),
        "word": pa.string(),
        "text": pa.string(),
        "raw": pa.binary(),
        "time": pa.timestamp("ms", "UTC"),
        "point": POINT,
        "points": pa.list_(POINT),
        "counts": pa.map_(pa.string(), pa.int64()),
    }
)
AVRO_POINT = {
    "type": "record",
    "name": "point",
    "fields": [{"name": "x", "type": ["null", "int"]}, {"name": "y", "type": ["string", "null"]}],
}
AVRO_TYPES: dict[str, object] = {
    "id": "long",
    "flag": "boolean",
    "small": "int",
    "wide": "long",
    "ratio": "double",
    "word": {"type": "enum", "name": "word", "symbols": ["ant", "bee", "cow"]},
    "text": "string",
    "raw": "bytes",
    "time": {"type": "long", "logicalType": "timestamp-millis"},
    "point": AVRO_POINT,
    "points": {"type": "array", "items": "point"},
    "counts": {"type": "map", "values": ["null", "long"]},
}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def nested_rows() -> list[Row]:
    dice = random.Random(1)

    def maybe(value: object) -> object:
        return None if dice.random() < 0.2 else value

    def point() -> Row:
        return {"x": maybe(dice.randrange(-9, 9)), "y": maybe("é" * dice.randrange(1, 9))}

    def row(number: int) -> Row:
        values = {
            "flag": dice.random() < 0.5,
            # Outliers make ORC patch its runs, and repeats make it count them.
            "small": dice.choice([-(2**31), 2**31 - 1]) if number % 97 == 0 else dice.randrange(9),
            "wide": [dice.randrange(-(2**63), 2**63), 7, -3 * number, -number * number][number // 700 % 4],
            "ratio": dice.randrange(-999, 999) / 4,
            "word": dice.choice(["ant", "bee", "cow"]),
            "text": f"text {dice.randrange(10**12)}",
            "raw": b"b" * dice.randrange(1, 20),
            "time": EPOCH + timedelta(milliseconds=dice.randrange(-(10**12), 10**12)),
            "point": point(),
            "points": [point() for _ in range(dice.randrange(3))],
            "counts": {f"k{key}": maybe(key) for key in range(dice.randrange(3))},
        }
        return {"id": number} | {name: maybe(value) for name, value in values.items()}

    return [row(number) for number in range(5000)]


def text_of(value: object, kind: pa.DataType | None = None) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case bytes():
            return value.decode()
        case datetime():
            return value.isoformat(timespec="milliseconds").removesuffix("+00:00") + "Z"
        case dict() if kind is not None and pa.types.is_map(kind):
            return "[" + ",".join(f"{key}#{text_of(item)}" for key, item in value.items()) + "]"
        case dict():
            return "(" + ",".join(map(text_of, value.values())) + ")"
        case list():
            return "{" + ",".join(map(text_of, value)) + "}"
    return str(value)


def dump(path: Path) -> None:
    rows: list[Any]
    if path.suffix == ".avro":
        with path.open("rb") as file:
            rows = list(fastavro.reader(file))
        for row in rows:
            if isinstance(row["time"], datetime):
                row["time"] = (row["time"] - EPOCH) // timedelta(milliseconds=1)
    else:
        table = parquet.read_table(path) if path.suffix == ".parquet" else orc.read_table(path)
        rows = table.to_pylist(maps_as_pydicts="strict")
    lines = (",".join(text_of(row[field.name], field.type) for field in NESTED) for row in rows)
    Path(f"{path}.txt").write_text("".join(f"({line})\n" for line in lines), encoding="utf-8")


def write_avro(path: Path, types: dict[str, object], rows: list[Row], codec: str = "null") -> None:
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows, codec)


def write_nested(folder: Path) -> None:
    rows = nested_rows()
    table = pa.Table.from_pylist(rows, NESTED)
    for codec in ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]:
        paged = {"write_page_index": codec != "gzip", "data_page_size": 500, "write_batch_size": 100}
        version = "2.0" if codec == "zstd" else "1.0"
        path = folder / f"nested-{codec}.parquet"
        parquet.write_table(table, path, 2000, compression=codec, data_page_version=version, **paged)
    for codec in ["uncompressed", "zlib", "snappy", "zstd", "lz4"]:
        options = {"row_index_stride": 500, "stripe_size": 100_000, "dictionary_key_size_threshold": 0.5}
        version = "0.11" if codec == "snappy" else "0.12"
        path = folder / f"nested-{codec}.orc"
        orc.write_table(table, path, compression=codec, file_version=version, bloom_filter_columns=[1, 7], **options)
    for codec in ["null", "deflate", "bzip2", "xz"]:
        write_avro(folder / f"nested-{codec}.avro", {k: ["null", v] for k, v in AVRO_TYPES.items()}, rows, codec)
    for name in ["nested-none.parquet", "nested-null.avro"]:
        dump(folder / name)


def write_columnar(folder: Path, name: str, table: pa.Table, rows: int, blooms: list[str]) -> None:
    options = {"write_page_index": True, "row_group_size": rows, "max_rows_per_page": min(rows, 2000)}
    filters = {column: {"ndv": rows, "fpp": 0.001} for column in blooms}
    parquet.write_table(table, folder / f"{name}.parquet", bloom_filter_options=filters or None, **options)
    numbers = [table.column_names.index(column) + 1 for column in blooms]
    orc.write_table(
        table, folder / f"{name}.orc", row_index_stride=rows, bloom_filter_columns=numbers, bloom_filter_fpp=0.001
    )


def write(folder: Path) -> None:
    write_nested(folder)
    typed = {
        "price": pa.array([Decimal("17.10"), Decimal("-0.07"), None], pa.decimal128(15, 2)),
        "day": [date(1998, 9, 2), date(1969, 12, 31), None],
        "tiny": pa.array([-128, 127, None], pa.int8()),
        "tags": [["a", None], [], None],
    }
    write_columnar(folder, "typed", pa.table(typed), 1000, [])
    awkward = {
        "number": [float("nan"), 1.0, -0.0, -0.0, 0.0, 0.0, None, None, 2.0, float("nan")],
        "text": ["\U0001f600", "\U0001f600", "\uffff", "\uffff", "z" * 5000, "z" * 5001, None, None, "", "a"],
    }
    write_columnar(folder, "awkward", pa.table(awkward), 2, [])
    dice, count = random.Random(2), 400_000
    noise = pa.array([dice.getrandbits(62) for _ in range(count)])
    write_columnar(folder, "sorted", pa.table({"id": range(count), "noise": noise}), 10_000, [])
    scattered = pa.array([number * 7919 % 50_000 * 2 for number in range(50_000)])
    table = pa.table({"id": scattered, "name": scattered.cast(pa.string())})
    write_columnar(folder, "scattered", table, 10_000, ["id", "name"])

    for model in ["pig", "other"]:
        pairs = pa.table({"pairs": [[{"x": 1, "y": 2}], [], None]}, metadata={"writer.model.name": model})
        parquet.write_table(pairs, folder / f"by-{model}.parquet")

    (folder / "evolving").mkdir()
    for name, row in {"a": {"id": 1, "at": {"x": 1, "y": 2}}, "b": {"at": {"y": 4, "x": 3}, "new": "n"}}.items():
        parquet.write_table(pa.Table.from_pylist([row]), folder / f"evolving/{name}.parquet")
    linked = {"value": ["int", "string"], "next": ["null", "row"]}
    write_avro(folder / "linked.avro", dict(linked), [{"value": 1, "next": {"value": "two", "next": None}}])


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        {"write": write, "dump": dump}[sys.argv[1]](Path(argument))
