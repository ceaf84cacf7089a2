"""The user's functions as storers: rows in, and the bytes of their lines or a local file out."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from . import calls, progress, scripts
from .columns import RowError
from .loaders import is_whole_file
from .values import COUNT
from .wire import MAGIC, Message


def describe(request: Message) -> Message:
    function = scripts.function(request.header)
    calls.check_arity(function, 1 + is_whole_file(function) + len(request.header["constructor"]))
    return Message({"whole_file": is_whole_file(function)})


@cache
def _row_class(names: tuple[str, ...]) -> Callable[[Iterable[Any]], Any]:
    make_class: Callable[..., type[tuple[Any, ...]]] = namedtuple
    return partial(tuple.__new__, make_class("Row", names, rename=True))


def _named(rows: Iterable[Any], header: Mapping[str, Any]) -> Iterable[Any]:
    """Rows with a schema are named tuples. A field goes by what follows its `::`, or else by `a_b` for `a::b`."""
    if header["schema"] is None:
        return rows
    full = [field["name"] or "" for field in header["schema"]]
    last = [name.rpartition("::")[2] for name in full]
    names = (short if last.count(short) == 1 else name.replace("::", "_") for name, short in zip(full, last))
    return map(_row_class(tuple(names)), rows)


def lines(request: Message) -> Message:
    header = request.header
    arguments = [list(_named(request.columns[0], header)), *([text] * request.rows for text in header["constructor"])]
    results = calls.apply(scripts.function(header), arguments, request.rows)
    try:
        return Message({"text": "\n".join([*results, ""]).encode()})
    except (TypeError, UnicodeError):
        return Message({"text": b"".join(map(_line, range(request.rows), results))})


def _line(row: int, result: object) -> bytes:
    try:
        if isinstance(result, (bytes, bytearray)):
            return bytes(result) + b"\n"
        if isinstance(result, str):
            return result.encode() + b"\n"
        if result is None:
            return b""
        raise TypeError(f"a line is a str or bytes, and not a {type(result).__name__}")
    except (TypeError, UnicodeError) as cause:
        raise RowError(row) from cause


class SpooledRows:
    """The rows in a file of messages. Its length is how many have been taken, which is the function's progress."""

    def __init__(self, spool: BinaryIO) -> None:
        self.taken = 0
        self.rows = self._read(spool)

    def _read(self, spool: BinaryIO) -> Iterator[Any]:
        while start := spool.read(len(MAGIC) + COUNT.size):
            for row in Message.decode(spool.read(COUNT.unpack_from(start, len(MAGIC))[0])).columns[0]:
                self.taken += 1
                yield row

    def __len__(self) -> int:
        return self.taken


def write_file(request: Message) -> Message:
    header = request.header
    with (
        Path(header["rows"]).open("rb") as spool,
        Path(header["local"]).open("w", encoding="utf-8", newline="") as file,
    ):
        spooled = SpooledRows(spool)
        with progress.watching(spooled):
            result = scripts.function(header)(_named(spooled.rows, header), file, *header["constructor"])
        if isinstance(result, Iterator):
            raise TypeError("it must write to its file, and not yield")
    return Message({})
