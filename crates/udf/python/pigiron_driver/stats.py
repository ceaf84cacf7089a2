"""The result of a run, with the methods of Pig's `PigStats` and `OutputStats`."""

import json
import os

from pigiron_driver import link
from pigiron_driver.values import Bean, Iterator, List, decode

MYPY = False
if MYPY:
    from typing import IO, Any


class OutputStats(Bean):
    def __init__(self, stored):
        # type: (dict[str, Any]) -> None
        self._stored = stored

    def getAlias(self):
        # type: () -> Any
        return self._stored["alias"]

    def getLocation(self):
        # type: () -> Any
        return self._stored["location"]

    def getName(self):
        # type: () -> str
        return _last_name(self._stored["location"])

    def getFunctionName(self):
        # type: () -> Any
        return self._stored["storer"]

    def isSuccessful(self):
        # type: () -> bool
        return self._stored["written"] is not None

    def getNumberRecords(self):
        # type: () -> int
        return self._count("rows")

    getRecords = getNumberRecords

    def getBytes(self):
        # type: () -> int
        return self._count("bytes")

    def iterator(self):
        # type: () -> Iterator
        """The rows, read back with the function that stored them."""
        reply = link.ask("rows", output=self._stored)
        link.insist(reply)
        lines = open(reply["file"], "rb")  # noqa: SIM115
        os.remove(reply["file"])
        return Iterator(_rows(lines))

    def _count(self, what):
        # type: (str) -> int
        return int(self._stored["written"][what]) if self.isSuccessful() else -1


class PigStats(Bean):
    def __init__(self, reply, script, seconds):
        # type: (dict[str, Any], str, float) -> None
        self._status, self._errors = int(reply["status"]), List(reply["errors"])
        self._outputs = List(OutputStats(stored) for stored in reply["stored"])
        self._script, self._seconds = script, seconds

    def isSuccessful(self):
        # type: () -> bool
        return self._status == 0

    def isEmbedded(self):
        # type: () -> bool
        return False

    def getReturnCode(self):
        # type: () -> int
        return self._status

    def getErrorMessage(self):
        # type: () -> str | None
        return "\n".join(self._errors) or None

    def getAllErrorMessages(self):
        # type: () -> List
        return self._errors

    def getScript(self):
        # type: () -> str
        return self._script

    def getDuration(self):
        # type: () -> int
        return int(self._seconds * 1000)

    def getNumberJobs(self):
        # type: () -> int
        return len(self._outputs)

    def getOutputStats(self):
        # type: () -> List
        return self._outputs

    def getOutputLocations(self):
        # type: () -> List
        return List(output.getLocation() for output in self._outputs)

    def getOutputNames(self):
        # type: () -> List
        return List(output.getName() for output in self._outputs)

    def getOutputAlias(self, location):
        # type: (str) -> Any
        return next((output.getAlias() for output in self._named(location)), None)

    def getNumberRecords(self, location):
        # type: (str) -> int
        return next((output.getNumberRecords() for output in self._named(location)), -1)

    def getNumberBytes(self, location):
        # type: (str) -> int
        return next((output.getBytes() for output in self._named(location)), -1)

    def getRecordWritten(self):
        # type: () -> int
        return sum(max(output.getNumberRecords(), 0) for output in self._outputs)

    def getBytesWritten(self):
        # type: () -> int
        return sum(max(output.getBytes(), 0) for output in self._outputs)

    def result(self, alias):
        # type: (str) -> OutputStats | None
        return next((output for output in reversed(self._outputs) if output.getAlias() == alias), None)

    def _named(self, location):
        # type: (str) -> list[OutputStats]
        """Pig knows an output by the last part of its path."""
        return [output for output in self._outputs if output.getName() == _last_name(location)]


def _last_name(location):
    # type: (str) -> str
    return location.rstrip("/").rpartition("/")[2]


def _rows(lines):
    # type: (IO[bytes]) -> Any
    with lines:
        for line in lines:
            yield decode(json.loads(line.decode("utf-8")))
