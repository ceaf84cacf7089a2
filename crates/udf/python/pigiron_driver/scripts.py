"""`Pig` and `BoundScript`: script text and variables in, requests to pigiron out."""

import re
import sys
import time

from pigiron_driver import link
from pigiron_driver.stats import PigStats
from pigiron_driver.values import List

MYPY = False
if MYPY:
    from typing import Any

# Pig's statuses for a script that is valid, but whose STOREs all or partly fail.
FAILURE, PARTIAL_FAILURE = 2, 3
TEXTS = (str, type(u""))  # fmt: skip


class Driver(object):
    """What lasts from one script to the next."""

    def __init__(self):
        # type: () -> None
        self.path = ""
        # The driver's own functions, until a script needs one.
        self.unregistered = []  # type: list[str]
        self.definitions = []  # type: list[str]
        self.results = []  # type: list[PigStats]


driver = Driver()


class Pig(object):
    def __init__(self, name, text):
        # type: (str, str) -> None
        self._script = {"name": name, "text": text, "definitions": "\n".join(driver.definitions)}

    @staticmethod
    def compile(*arguments):
        # type: (str) -> Pig
        """Takes a script, or a name and a script."""
        caller = sys._getframe(1)
        name = "<script at " + caller.f_code.co_filename + ":" + str(caller.f_lineno) + ">"
        return Pig(arguments[0] if len(arguments) > 1 and arguments[0] else name, arguments[-1])

    @staticmethod
    def compileFromFile(*arguments):
        # type: (str) -> Pig
        """Takes a path, or a name and a path."""
        with open(arguments[-1], "rb") as script:
            return Pig(arguments[-1], script.read().decode("utf-8", "replace"))

    @staticmethod
    def fs(command):
        # type: (str) -> int
        return int(link.ask("fs", words=command.split())["status"] != 0)

    @staticmethod
    def sql(_command):
        # type: (str) -> int
        raise link.PigError("`Pig.sql`, which needs HCatalog, is not supported")

    @staticmethod
    def set(key, value):
        # type: (str, Any) -> None
        link.insist(link.ask("set", key=key, value=_text(value)))

    @staticmethod
    def define(alias, definition):
        # type: (str, str) -> None
        driver.definitions.append("DEFINE " + alias + " " + definition + ";")

    @staticmethod
    def registerJar(path):
        # type: (str) -> None
        link.insist(link.ask("register", path=path))

    @staticmethod
    def registerUDF(path, namespace=None):
        # type: (str, str | None) -> None
        link.insist(link.ask("register", path=path, language="jython", namespace=namespace or None))

    def bind(self, variables=None):
        # type: (Any) -> BoundScript
        """Takes a dict, or a list of them for several runs. With neither, it takes the caller's variables."""
        if variables is None:
            caller = sys._getframe(1)
            visible = dict(caller.f_globals)
            visible.update(caller.f_locals)
            wanted = re.findall(r"\$\{?(\w+)", self._script["definitions"] + self._script["text"])
            variables = {name: visible[name] for name in wanted if name in visible}
        runs = [variables] if hasattr(variables, "keys") else variables
        return BoundScript(self._script, [{key: _text(run[key]) for key in list(run.keys())} for run in runs])


class BoundScript(object):
    def __init__(self, script, runs):
        # type: (dict[str, str], list[dict[str, str]]) -> None
        self._script, self._runs = script, runs

    def runSingle(self, properties=None):
        # type: (Any) -> PigStats | None
        if len(self._runs) > 1:
            raise link.PigError("the script is bound to several sets of variables; call `run`")
        return next(iter(self.run(properties)), None)

    def run(self, properties=None):
        # type: (Any) -> List
        """`properties` is a dict or the path of a file. As in Pig, they stay set."""
        if isinstance(properties, TEXTS):
            link.insist(link.ask("properties", path=properties))
        elif properties is not None:
            for key in list(properties.keys()):
                Pig.set(key, properties[key])
        return List(self._run(parameters) for parameters in self._runs)

    def describe(self, alias):
        # type: (str) -> None
        self._inspect("DESCRIBE " + alias + ";")

    def explain(self):
        # type: () -> None
        self._inspect("EXPLAIN;")

    def illustrate(self):
        # type: () -> None
        self._inspect("ILLUSTRATE @;")

    def _run(self, parameters):
        # type: (dict[str, str]) -> PigStats
        start = time.time()
        reply = self._ask(parameters, None)
        # An invalid script is an exception if it runs alone, and a failure if it is one of several.
        if reply["status"] not in (0, FAILURE, PARTIAL_FAILURE):
            if len(self._runs) == 1:
                link.insist(reply)
            reply["status"] = FAILURE
        stats = PigStats(reply, self._script["text"], time.time() - start)
        driver.results.append(stats)
        return stats

    def _inspect(self, command):
        # type: (str) -> None
        for parameters in self._runs[:1]:
            link.insist(self._ask(parameters, command))

    def _ask(self, parameters, inspection):
        # type: (dict[str, str], str | None) -> dict[str, Any]
        # Registering starts a worker and runs the top of the driver again, so it waits for a need.
        texts = list(self._script.values()) + list(parameters.values())
        if any(re.search(r"\b" + name + r"\b", text) for name in driver.unregistered for text in texts):
            Pig.registerUDF(driver.path)
            driver.unregistered = []
        return link.ask("run", parameters=parameters, inspection=inspection, **self._script)


def _text(value):
    # type: (Any) -> Any
    """In Python 2, `str` rounds a float and refuses Unicode."""
    return value if isinstance(value, TEXTS) else repr(value) if isinstance(value, float) else str(value)
