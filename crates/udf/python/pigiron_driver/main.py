"""Runs the user's driver as `__main__`, and gives Pig's exit status."""

import os
import re
import sys
import traceback
import types

import pig_util

from pigiron_driver import link, scripts

MYPY = False
if MYPY:
    from typing import Any

SCRIPT_ERROR = 6
PACKAGE = "org.apache.pig.scripting"
DECORATORS = ("outputSchema", "outputSchemaFunction", "schemaFunction")


def main(arguments):
    # type: (list[str]) -> int
    link.connect(arguments[0], arguments[1])
    with open(arguments[2], "rb") as copy:
        source = copy.read()
    sys.argv[:] = arguments[3:]
    scripts.driver.path = path = sys.argv[0]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    # Without this guard, a worker that read the file for its functions would run the driver again.
    if re.search(b"(?m)^if\\s+__name__\\s*==\\s*['\"]__main__['\"]", source):
        scripts.driver.unregistered = re.findall(r"(?m)^def\s+(\w+)", source.decode("latin-1"))
    if sys.platform.startswith("java"):
        _hide_java_classes()

    module = types.ModuleType("__main__")
    module.__dict__.update({name: getattr(pig_util, name) for name in DECORATORS}, __file__=path)
    # Python 2 empties a module that nothing refers to, even while it runs.
    sys.modules["pigiron_driver.starter"], sys.modules["__main__"] = sys.modules["__main__"], module
    try:
        eval(compile(source, path, "exec"), module.__dict__)
    except SystemExit as leaving:
        if leaving.code not in (0, None):
            sys.stderr.write("error: the driver called sys.exit(" + repr(leaving.code) + ")\n")
            return SCRIPT_ERROR
    except BaseException:
        _print_traceback()
        return SCRIPT_ERROR
    succeeded = [stats.isSuccessful() for stats in scripts.driver.results]
    return 0 if all(succeeded) else scripts.PARTIAL_FAILURE if any(succeeded) else scripts.FAILURE


def _hide_java_classes():
    # type: () -> None
    """Pig's jars are on Jython's class path, and the classes there would start Pig itself."""
    classes = {"Pig": scripts.Pig, "BoundScript": scripts.BoundScript}  # type: dict[str, Any]
    # A real module would look for a missing name in the Java package, which is then itself, without end.
    module = type("scripting", (object,), dict(classes, __all__=list(classes)))()
    __import__("org.apache.pig").apache.pig.__dict__["scripting"] = sys.modules[PACKAGE] = module
    sys.modules.update({PACKAGE + "." + name: value for name, value in classes.items()})


def _print_traceback():
    # type: () -> None
    """Leaves out the frames of this package."""
    kind, error, frames = sys.exc_info()
    own = os.path.dirname(__file__)
    shown = [frame for frame in traceback.extract_tb(frames) if not frame[0].startswith(own)]
    lines = ["Traceback (most recent call last):\n"] if shown else []
    lines += traceback.format_list(shown) + traceback.format_exception_only(kind, error)
    sys.stdout.flush()
    sys.stderr.write("".join(link.native(line) for line in lines))
