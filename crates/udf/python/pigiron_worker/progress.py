"""Tells pigiron which row a long request is on, so that it can tell a slow function from one that hangs."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager

from .wire import Channel, Message

_lock = threading.Lock()
_results: Sized | None = None


@contextmanager
def watching(results: Sized) -> Iterator[None]:
    """While this lasts, the current row is the number of results so far."""
    global _results
    _results = results
    try:
        yield
    finally:
        with _lock:
            _results = None


def start(channel: Channel, seconds: float) -> None:
    def report() -> None:
        while True:
            time.sleep(seconds)
            with _lock:
                if _results is not None:
                    channel.send(Message({"op": "progress", "row": len(_results)}).encode())

    threading.Thread(target=report, name="progress", daemon=True).start()
