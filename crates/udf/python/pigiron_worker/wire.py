"""Whole messages, and the socket that they pass over."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any

from . import columns, values
from .schemas import UNTYPED
from .values import COUNT, Reader

MAGIC = b"PIGW"


class Message:
    """Each column is a sequence of values in a message that comes in, and encoded bytes in one that goes out."""

    def __init__(self, header: dict[str, Any], rows: int = 0, columns: Sequence[Any] = ()) -> None:
        self.header = header
        self.rows = rows
        self.columns = columns

    @staticmethod
    def decode(data: bytes) -> Message:
        reader = Reader(data)
        header, rows, width = reader.value(), reader.count(), reader.count()
        return Message(header, rows, [columns.decode_argument(reader, rows) for _ in range(width)])

    def encode(self) -> bytes:
        """A message with no `op` is an `ok`."""
        header = bytearray()
        values.write({"op": "ok", **self.header}, UNTYPED, header)
        parts: list[bytes] = [bytes(header), COUNT.pack(self.rows), COUNT.pack(len(self.columns)), *self.columns]
        return b"".join([MAGIC, COUNT.pack(sum(map(len, parts))), *parts])


class Channel:
    """The socket that pigiron gives the worker as its standard input."""

    def __init__(self) -> None:
        # The user's code finds an empty standard input, and the programs that it runs do not inherit the socket.
        self._socket = os.dup(0)
        empty = os.open(os.devnull, os.O_RDONLY)
        os.dup2(empty, 0)
        os.close(empty)
        # pigiron takes the closing of the socket to mean that the process has nothing left to flush.
        self._input = os.fdopen(self._socket, "rb", closefd=False)
        self._sending = threading.Lock()

    def receive(self) -> bytes | None:
        """The bytes of the next message, or none if pigiron has finished."""
        start = self._input.read(len(MAGIC) + COUNT.size)
        return self._input.read(COUNT.unpack_from(start, len(MAGIC))[0]) if start else None

    def send(self, encoded: bytes) -> None:
        rest = memoryview(encoded)
        with self._sending:
            while rest:
                rest = rest[os.write(self._socket, rest) :]
