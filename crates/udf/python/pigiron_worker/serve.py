"""The worker's loop: each request goes to its handler, and an exception becomes an error with the user's traceback."""

from __future__ import annotations

import faulthandler
import gc
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import calls, loaders, progress, scripts, storers
from .columns import RowError
from .wire import Channel, Message

HANDLERS: dict[str, Callable[[Message], Message]] = {
    "describe": scripts.describe,
    "bind": calls.bind,
    "call": calls.call,
    "load.describe": loaders.describe,
    "load.lines": loaders.lines,
    "load.open": loaders.open_file,
    "load.read": loaders.read,
    "load.close": loaders.close,
    "store.describe": storers.describe,
    "store.lines": storers.lines,
    "store.file": storers.write_file,
}

# A batch is many young tuples and lists, which the usual threshold has the collector look through again and again.
COLLECTOR_THRESHOLD = 100_000


def serve() -> None:
    channel = Channel()
    faulthandler.enable()
    gc.set_threshold(COLLECTOR_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By lines, so that what several workers print is not mixed within one.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    progress.start(channel, int(os.environ["PIGIRON_PROGRESS_MS"]) / 1000)
    while (request := channel.receive()) is not None:
        reply = _answer(request)
        with suppress(AttributeError, OSError, ValueError):
            sys.stdout.flush()
        channel.send(reply)


def _answer(data: bytes) -> bytes:
    try:
        request = Message.decode(data)
        return HANDLERS[request.header["op"]](request).encode()
    except RowError as error:
        return Message({"op": "error", "message": _describe(error.__cause__ or error), "row": error.row}).encode()
    except BaseException as error:
        return Message({"op": "error", "message": _describe(error)}).encode()


def _describe(error: BaseException) -> str:
    """The exception's last line, and then its traceback without the worker's own frames if any are left."""
    report = traceback.TracebackException.from_exception(error)
    ours = str(Path(__file__).parent)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    summary = f"{type(error).__name__}: {error}".strip().removesuffix(":")
    if not report.stack and not isinstance(error, SyntaxError):
        return summary
    return summary.splitlines()[0] + "\n" + "".join(report.format()).rstrip()
