"""The user's functions as loaders: lines or the path of a local file in, the columns that a scan wants out."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

from . import calls, columns, progress, scripts
from .columns import RowError
from .schemas import Field, LoadedField
from .wire import Message

Row = Sequence[Any]

TEXT = Field(None, "chararray")
INT = Field(None, "int")

_replies: Generator[Message] | None = None


def is_whole_file(function: Callable[..., Any]) -> bool:
    return getattr(function, "wholeFile", False) is True


def describe(request: Message) -> Message:
    function = scripts.function(request.header)
    calls.check_arity(function, 1 + len(request.header["constructor"]))
    return Message({"whole_file": is_whole_file(function), "schema": scripts.written_schema(request.header)})


def lines(request: Message) -> Message:
    """The rows of some lines, and in a last column the place of each one's line."""
    header = request.header
    arguments = [request.columns[0], *([text] * request.rows for text in header["constructor"])]
    results = calls.apply(scripts.function(header), arguments, request.rows)
    rows: list[Row] = results
    places: Sequence[int] = range(len(results))
    if not set(map(type, results)) <= {tuple, list}:
        rows, places = _spread(results, _row_maker(header))
    try:
        return Message({}, len(rows), [*_encode(rows, header), columns.encode(places, INT)])
    except RowError as error:
        raise RowError(None if error.row is None else places[error.row]) from error.__cause__


def _spread(results: list[Any], row_of: Callable[[Any], Row]) -> tuple[list[Row], list[int]]:
    rows: list[Row] = []
    places: list[int] = []
    with progress.watching(rows):
        for place, result in enumerate(results):
            try:
                if isinstance(result, Iterator):
                    rows.extend(row_of(item) for item in result if item is not None)
                elif result is not None:
                    rows.append(row_of(result))
            except BaseException as cause:
                raise RowError(place) from cause
            places.extend(repeat(place, len(rows) - len(places)))
    return rows, places


def _row_maker(header: Mapping[str, Any]) -> Callable[[Any], Row]:
    """A `dict` holds fields by name, unless the row is unnamed or is one map."""
    schema = header["schema"] or ()
    names = [] if [field["type"] for field in schema] == ["map"] else [field["name"] for field in schema]

    def row_of(item: object) -> Row:
        if isinstance(item, (tuple, list)):
            # A generator may fill the same list again.
            return tuple(item)
        return tuple(map(item.get, names)) if names and isinstance(item, Mapping) else (item,)

    return row_of


def _encode(rows: list[Row], header: Mapping[str, Any]) -> list[bytes]:
    encoded = []
    for position, described in zip(header["positions"], header["fields"]):
        values, field = _column(rows, position), LoadedField.from_wire(described)
        # Text goes in bulk whatever it is declared as, and pigiron casts it.
        is_text = set(map(type, values)) <= {str, type(None)}
        encoded.append(columns.encode(values, TEXT if is_text else field))
    return encoded


def _column(rows: list[Row], position: int | None) -> list[Any]:
    if position is None:
        return list(map(tuple, rows))
    try:
        return list(map(itemgetter(position), rows))
    except IndexError:
        return [row[position] if position < len(row) else None for row in rows]


class NamedFile(io.TextIOWrapper):
    """A file that goes by the name of the one that it may be a copy of."""

    def __init__(self, local: str, name: str) -> None:
        data = io.BufferedReader(io.FileIO(local))
        is_wide = data.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        super().__init__(data, "utf-16" if is_wide else "utf-8-sig", newline="")
        self._name = name

    @property
    def name(self) -> str:
        return self._name


def open_file(request: Message) -> Message:
    global _replies
    _replies = _read_file(request.header, NamedFile(request.header["local"], request.header["name"]))
    return Message({})


def _read_file(header: Mapping[str, Any], file: NamedFile) -> Generator[Message]:
    with file:
        rows: list[Row] = []
        items: Iterable[Any] = scripts.function(header)(file, *header["constructor"])
        if items is None or isinstance(items, (str, bytes, Mapping)):
            raise TypeError(f"it must yield rows or return a list of them, and returned a {type(items).__name__}")
        row_of = _row_maker(header)
        remaining = (row_of(item) for item in items if item is not None)
        while True:
            rows.clear()
            with progress.watching(rows):
                rows.extend(islice(remaining, header["batch_rows"]))
            reply = Message({"is_last": len(rows) < header["batch_rows"]}, len(rows), _encode(rows, header))
            if reply.header["is_last"]:
                break
            yield reply
    yield reply


def read(_: Message) -> Message:
    if _replies is None:
        raise RuntimeError("no file is open")
    return next(_replies)


def close(_: Message) -> Message:
    if _replies is not None:
        _replies.close()
    return Message({})
