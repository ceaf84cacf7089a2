"""Single values: the tagged bytes of the wire in, Python objects out, and back."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache
from typing import Any

from .schemas import UNTYPED, Field, LoadedField

NULL, BOOLEAN, INT, LONG, FLOAT, DOUBLE, DATETIME, BYTEARRAY, CHARARRAY, BIGINTEGER, BIGDECIMAL, MAP, TUPLE, BAG = (
    range(14)
)

COUNT = struct.Struct("<I")
INSTANT = struct.Struct("<qi")
FIXED = {tag: struct.Struct("<" + code) for tag, code in zip((BOOLEAN, INT, LONG, FLOAT, DOUBLE), "?iqfd")}

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)
MAX_DEPTH = 90


class Reader:
    """A place in the bytes of one message."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def take(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        self.position += layout.size
        return layout.unpack_from(self.data, self.position - layout.size)

    def byte(self) -> int:
        self.position += 1
        return self.data[self.position - 1]

    def count(self) -> int:
        return int(self.unpack(COUNT)[0])

    def text(self) -> str:
        return self.take(self.count()).decode()

    def value(self) -> Any:
        tag = self.byte()
        if tag == NULL:
            return None
        if tag == CHARARRAY:
            return self.text()
        if tag in FIXED:
            return self.unpack(FIXED[tag])[0]
        if tag == BYTEARRAY:
            return bytearray(self.take(self.count()))
        if tag == DATETIME:
            millis, offset = self.unpack(INSTANT)
            return (EPOCH + millis * MILLISECOND).astimezone(_zone(offset, self.text()))
        if tag == BIGINTEGER:
            return int(self.text())
        if tag == BIGDECIMAL:
            return Decimal(self.text())
        if tag == MAP:
            return {self.text(): self.value() for _ in range(self.count())}
        items = [self.value() for _ in range(self.count())]
        return tuple(items) if tag == TUPLE else items


@cache
def _zone(offset: int, region: str) -> tzinfo:
    if region:
        import zoneinfo

        try:
            return zoneinfo.ZoneInfo(region)
        except zoneinfo.ZoneInfoNotFoundError:
            pass
    return timezone(offset * MILLISECOND)


def write(value: Any, field: Field, out: bytearray, depth: int = 0) -> None:
    """Appends a value. `field` settles only what Python leaves open; pigiron converts the value to its type."""
    if value is None:
        out.append(NULL)
    elif isinstance(value, str):
        _write_text(CHARARRAY, value, out)
    elif isinstance(value, bool):
        out += bytes((BOOLEAN, value))
    elif isinstance(field, LoadedField) and _overflows(value, field.type):
        # A cast wraps a number round, but makes its text null and warns.
        _write_text(CHARARRAY, str(value), out)
    elif isinstance(value, int):
        _write_whole(value, out)
    elif isinstance(value, (bytes, bytearray, memoryview)):
        out.append(BYTEARRAY)
        _write_sized(bytes(value), out)
    elif isinstance(value, date):
        _write_time(value, out)
    elif isinstance(value, (float, Decimal)):
        _write_fraction(value, field, out)
    elif depth == MAX_DEPTH:
        raise ValueError(f"the result holds itself, or nests more than {MAX_DEPTH} deep")
    elif hasattr(value, "tolist"):
        # NumPy would give a time in nanoseconds as a plain number.
        is_time = getattr(getattr(value, "dtype", None), "kind", None) == "M"
        write((value.astype("datetime64[ms]") if is_time else value).tolist(), field, out, depth + 1)
    elif isinstance(value, Mapping):
        _write_map(value, field, out, depth + 1)
    elif isinstance(value, Iterable):
        _write_items(value, field, out, depth + 1)
    elif field.type in ("chararray", "bytearray"):
        _write_text(CHARARRAY, str(value), out)
    else:
        raise TypeError(f"an object of the class {type(value).__name__} does not fit the declared type, {field.type}")


def _overflows(value: object, declared: str) -> bool:
    bound = {"int": 2**31, "long": 2**63}.get(declared)
    if bound is None or not isinstance(value, (int, float, Decimal)):
        return False
    return (isinstance(value, Decimal) and value.is_nan()) or not -bound <= value < bound


def _write_sized(data: bytes, out: bytearray) -> None:
    out += COUNT.pack(len(data))
    out += data


def _write_text(tag: int, text: str, out: bytearray) -> None:
    out.append(tag)
    _write_sized(text.encode(errors="replace"), out)


def _write_fixed(tag: int, number: float, out: bytearray) -> None:
    out.append(tag)
    out += FIXED[tag].pack(number)


def _write_whole(number: int, out: bytearray) -> None:
    if -(2**31) <= number < 2**31:
        _write_fixed(INT, number, out)
    elif -(2**63) <= number < 2**63:
        _write_fixed(LONG, number, out)
    else:
        _write_text(BIGINTEGER, str(int(number)), out)


def _write_fraction(number: float | Decimal, field: Field, out: bytearray) -> None:
    if field.type == "chararray":
        # As in Pig, the text is Python's: 1e+16 and not 1.0E16.
        _write_text(CHARARRAY, str(number), out)
    elif isinstance(number, Decimal) and number.is_finite():
        _write_text(BIGDECIMAL, str(number), out)
    else:
        _write_fixed(DOUBLE, float(number), out)


def _write_time(time: date, out: bytearray) -> None:
    offset = time.utcoffset() if isinstance(time, datetime) else None
    if not isinstance(time, datetime) or offset is None:
        # pigiron reads the text in the script's zone.
        _write_text(CHARARRAY, time.isoformat(), out)
        return
    out.append(DATETIME)
    out += INSTANT.pack((time - EPOCH) // MILLISECOND, offset // MILLISECOND)
    _write_sized((getattr(time.tzinfo, "key", None) or "").encode(), out)


def _write_map(entries: Mapping[Any, Any], field: Field, out: bytearray, depth: int) -> None:
    by_text = {
        key.decode(errors="replace") if isinstance(key, bytes) else str(key): value for key, value in entries.items()
    }
    if len(by_text) < len(entries):
        raise ValueError("two keys of a map have the same text")
    out.append(MAP)
    out += COUNT.pack(len(by_text))
    for key, value in by_text.items():
        _write_sized(key.encode(errors="replace"), out)
        write(value, field.inner(0), out, depth)


def _write_items(iterable: Iterable[Any], field: Field, out: bytearray, depth: int) -> None:
    is_tuple = field.type == "tuple" or (isinstance(iterable, tuple) and field.type != "bag")
    items = list(iterable)
    out.append(TUPLE if is_tuple else BAG)
    out += COUNT.pack(len(items))
    row = field.inner(0) if field.type == "bag" else UNTYPED
    for position, item in enumerate(items):
        if is_tuple:
            write(item, field.inner(position), out, depth)
        else:
            write(item if _is_row(item, row) else (item,), row, out, depth)


def _is_row(item: object, row: Field) -> bool:
    """Whether an item of a bag is a tuple's fields. As in Pig, any other item is the one field of a tuple."""
    is_listed = isinstance(item, list) or getattr(item, "ndim", 0) > 0
    return isinstance(item, tuple) or (is_listed and row.inner(0).type not in ("bag", "bytearray"))
