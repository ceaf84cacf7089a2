"""The pipes to pigiron: a line of JSON goes out for each request, and one comes back."""

import json
import sys
import threading

MYPY = False
if MYPY:
    from typing import IO, Any

_lock = threading.Lock()
_pipes = []  # type: list[IO[bytes]]


class PigError(IOError):
    """A script or a command that pigiron refuses. It has already printed the details."""


def connect(requests, replies):
    # type: (str, str) -> None
    _pipes[:] = [open(requests, "wb"), open(replies, "rb")]  # noqa: SIM115


def ask(op, **fields):
    # type: (str, Any) -> dict[str, Any]
    if not _pipes:
        raise PigError("only a driver can run Pig, from under `if __name__ == '__main__':`")
    requests, replies = _pipes
    # What the driver has printed comes before what pigiron is about to.
    sys.stdout.flush()
    sys.stderr.flush()
    with _lock:
        requests.write(json.dumps({op: fields}).encode("ascii") + b"\n")
        requests.flush()
        reply = json.loads(replies.readline().decode("utf-8"))  # type: dict[str, Any]
    return reply


def insist(reply):
    # type: (dict[str, Any]) -> None
    """Raises the error of a reply that is not a success."""
    if reply["status"] != 0:
        raise PigError(native("".join(reply["errors"][-1:]).split("\n")[0].partition(": ")[2]))


def native(text):
    # type: (Any) -> str
    """The text as a `str`, which in Python 2 is bytes."""
    return text if isinstance(text, str) else str(text.encode("utf-8"))
