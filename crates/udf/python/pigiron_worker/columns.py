"""Columns: the bytes of the wire in, lists of Python objects out, and back.

Each step handles a whole column in one call of the interpreter's own C code, so that a row costs little more than the
user's function does. Results that are not plainly of their declared type go value by value instead.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

from . import values
from .schemas import Field
from .values import BAG, BOOLEAN, BYTEARRAY, CHARARRAY, COUNT, DOUBLE, FLOAT, INT, LONG, MAP, TUPLE, Reader

VALUES, OPEN_TUPLE, CONSTANT = 0, 14, 15

CODES = {INT: "i", LONG: "q", FLOAT: "f", DOUBLE: "d"}
KINDS = {
    "boolean": BOOLEAN,
    "int": INT,
    "long": LONG,
    "float": FLOAT,
    "double": DOUBLE,
    "chararray": CHARARRAY,
    "tuple": TUPLE,
    "bag": BAG,
    "map": MAP,
}
# What stands in for a null. A tuple's depends on its width.
BLANKS: dict[int, object] = {BOOLEAN: False, CHARARRAY: "", BAG: [], MAP: {}, **dict.fromkeys(CODES, 0)}


class RowError(Exception):
    """Says which row its cause arose in."""

    def __init__(self, row: int | None) -> None:
        super().__init__(row)
        self.row = row


class Copies(Sequence[Any]):
    """A constant that a function could change, which is therefore read afresh for each row."""

    def __init__(self, data: bytes, position: int, rows: int) -> None:
        self.data, self.position, self.rows = data, position, rows

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, row: Any) -> Any:
        if row >= self.rows:
            raise IndexError(row)
        return decode(Reader(self.data, self.position), 1)[0]


def decode_argument(reader: Reader, rows: int) -> Sequence[Any]:
    """A column of a message, which may be a constant."""
    if reader.data[reader.position] != CONSTANT:
        return decode(reader, rows)
    reader.take(1 + COUNT.size)
    copies = Copies(reader.data, reader.position, rows)
    constant = decode(reader, 1)
    return copies if isinstance(constant[0], (bytearray, tuple, list, dict)) else constant * rows


def decode(reader: Reader, rows: int) -> list[Any]:
    kind = reader.byte()
    nulls = _numbers(reader, "I", reader.count())
    column = _decode_values(reader, kind, rows)
    for row in nulls:
        column[row] = None
    return column


def _decode_values(reader: Reader, kind: int, rows: int) -> list[Any]:
    if kind in CODES:
        return _numbers(reader, CODES[kind], rows)
    if kind in (CHARARRAY, BYTEARRAY):
        return _decode_texts(reader, kind, rows)
    if kind == BOOLEAN:
        return memoryview(reader.take(rows)).cast("?").tolist()
    if kind == TUPLE:
        fields = [decode(reader, rows) for _ in range(reader.count())]
        return list(zip(*fields)) if fields else [()] * rows
    if kind == VALUES:
        return [reader.value() for _ in range(rows)]
    offsets = list(accumulate(_numbers(reader, "I", rows), initial=0))
    items = decode(reader, offsets[-1])
    if kind == MAP:
        items = list(zip(items, decode(reader, offsets[-1])))
    lists = [items[start:end] for start, end in zip(offsets, offsets[1:])]
    return lists if kind == BAG else list(map(dict if kind == MAP else tuple, lists))


def _numbers(reader: Reader, code: str, count: int) -> list[Any]:
    numbers = array(code)
    numbers.frombytes(reader.take(count * numbers.itemsize))
    return numbers.tolist()


def _decode_texts(reader: Reader, kind: int, rows: int) -> list[Any]:
    joined = reader.take(reader.count())
    lengths = reader.take(1 + rows * COUNT.size)[1:]
    texts: list[Any] = joined.decode().split("\0") if kind == CHARARRAY else bytearray(joined).split(b"\0")
    texts.pop()
    if len(texts) == rows:
        return texts
    starts = list(accumulate((length + 1 for length in array("I", lengths)), initial=0))
    pieces = [bytearray(joined[start : end - 1]) for start, end in zip(starts, starts[1:])]
    return [piece.decode() for piece in pieces] if kind == CHARARRAY else pieces


def encode(column: Sequence[Any], field: Field | Mapping[str, Any]) -> bytes:
    """The bytes of a column that is declared as `field`. Raises `RowError` for a value that cannot be sent."""
    field = field if isinstance(field, Field) else Field.from_wire(field)
    try:
        return _encode_typed(column, field)
    except (TypeError, ValueError, OverflowError, RowError):
        pass
    return _encode_each(column, field)


def _encode_each(column: Sequence[Any], field: Field) -> bytes:
    out = bytearray(_start(VALUES, []))
    for row, value in enumerate(column):
        try:
            values.write(value, field, out)
        except Exception as cause:
            raise RowError(row) from cause
    return bytes(out)


def _start(kind: int, nulls: list[int]) -> bytes:
    return bytes((kind,)) + COUNT.pack(len(nulls)) + array("I", nulls).tobytes()


def _encode_typed(column: Sequence[Any], field: Field) -> bytes:
    kind = KINDS.get(field.type)
    if kind is None or (kind in (TUPLE, BAG) and not field.schema):
        # A generator gives its items only once, so nothing may read one and then give up.
        _require(column, str, int, float, bool, bytes, bytearray, type(None))
        return _encode_each(column, field)
    try:
        return _start(kind, []) + _encode_values(column, kind, field)
    except TypeError:
        nulls = [row for row, value in enumerate(column) if value is None]
        if not nulls:
            raise
    filled, blank = list(column), BLANKS.get(kind, (None,) * len(field.schema or ()))
    for row in nulls:
        filled[row] = blank
    return _start(kind, nulls) + _encode_values(filled, kind, field)


def _encode_values(column: Sequence[Any], kind: int, field: Field) -> bytes:
    """Raises `TypeError` unless every value is plainly of the field's type."""
    if kind in CODES:
        return array(CODES[kind], column).tobytes()
    if kind == CHARARRAY:
        joined = ("\0".join(column) + "\0").encode() if column else b""
        if joined.count(0) != len(column):
            raise ValueError("a text holds the separator")
        return COUNT.pack(len(joined)) + joined + b"\0"
    if kind == BOOLEAN:
        _require(column, bool)
        return bytes(column)
    if kind == TUPLE:
        _require(column, tuple)
        fields: list[Field] = field.schema or []
        if not set(map(len, column)) <= {len(fields)}:
            raise ValueError("a tuple has another width")
        parts = zip(*column) if column else [()] * len(fields)
        return COUNT.pack(len(fields)) + b"".join(map(_encode_typed, parts, fields))
    _require(column, list if kind == BAG else dict)
    counts, items = array("I", map(len, column)).tobytes(), list(chain.from_iterable(column))
    if kind == MAP:
        mapped = list(chain.from_iterable(map(dict.values, column)))
        keys = _start(CHARARRAY, []) + _encode_values(items, CHARARRAY, field)
        return counts + keys + _encode_typed(mapped, field.inner(0))
    if set(map(type, items)) <= {str, int, float}:
        items = list(zip(items))
    return counts + _start(TUPLE, []) + _encode_values(items, TUPLE, field.inner(0))


def _require(column: Sequence[Any], *classes: type) -> None:
    if not set(map(type, column)).issubset(classes):
        raise TypeError("a value is of another class")
