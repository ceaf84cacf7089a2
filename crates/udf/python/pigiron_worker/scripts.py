"""The user's files: their text in, modules and the functions in them out. Each runs once in each worker."""

from __future__ import annotations

import ast
import importlib.util
import linecache
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import pig_util

from .wire import Message

# Under Jython these need no import, and a ported file may rely on that.
DECORATORS = ("outputSchema", "outputSchemaFunction", "schemaFunction")


class Script:
    def __init__(self, path: str, source: bytes) -> None:
        # Tracebacks quote the text that runs, which may be remote, or may have changed on disk since.
        linecache.cache[path] = (len(source), None, source.decode(errors="replace").splitlines(keepends=True), path)
        tree = _parse(source, path)
        self.written_schemas = _written_schemas(tree)
        self.module = _new_module(path)
        exec(compile(tree, path, "exec", dont_inherit=True), vars(self.module))

    def names(self) -> list[str]:
        """Of the functions that a Pig script can call."""
        return [name for name, value in vars(self.module).items() if self._is_function(name, value)]

    def _is_function(self, name: str, value: object) -> bool:
        if not callable(value) or name.startswith("__") or value is getattr(pig_util, name, None):
            return False
        marks = getattr(value, "__dict__", {})
        is_declared = name in self.written_schemas or "outputSchema" in marks or "outputSchemaFunction" in marks
        return "schemaFunction" not in marks and (is_declared or isinstance(value, FunctionType))


def _new_module(path: str) -> ModuleType:
    """A module that can import its neighbours, and that goes by its file's name unless that is another's."""
    for folder in [str(Path(path).parent), "."] if Path(path).is_absolute() else ["."]:
        if folder not in sys.path:
            sys.path.append(folder)
    name = Path(path).stem
    if not name.isidentifier() or name in sys.modules or _origin(name) not in (None, path):
        name = f"pigiron_script_{len(_scripts)}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    vars(module).update({decorator: getattr(pig_util, decorator) for decorator in DECORATORS})
    return module


def _origin(name: str) -> str | None:
    spec = importlib.util.find_spec(name)
    return spec.origin if spec else None


def _parse(source: bytes, path: str) -> ast.Module:
    try:
        return ast.parse(source, path)
    except SyntaxError as error:
        error.msg += " (a file in Python 2 needs `USING jython`)"
        # The parser's own frames are of no use to the user.
        raise error.with_traceback(None) from None


def _written_schemas(tree: ast.Module) -> dict[str, str]:
    """Pig reads `@outputSchema` from the text, so it holds even if the file has its own or hides it in a wrapper."""
    return {
        function.name: call.args[0].value
        for function in tree.body
        if isinstance(function, ast.FunctionDef)
        for call in function.decorator_list
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", getattr(call.func, "attr", None)) == "outputSchema"
        and call.args
        and isinstance(call.args[0], ast.Constant)
        and isinstance(call.args[0].value, str)
    }


_scripts: dict[tuple[str, bytes], Script] = {}


def script(header: Mapping[str, Any]) -> Script:
    key = (header["path"], bytes(header["source"]))
    if key not in _scripts:
        _scripts[key] = Script(*key)
    return _scripts[key]


def function(header: Mapping[str, Any]) -> Callable[..., Any]:
    found: Callable[..., Any] = getattr(script(header).module, header["function"])
    return found


def written_schema(header: Mapping[str, Any]) -> str | None:
    """What the function's `@outputSchema` says."""
    schema = getattr(function(header), "outputSchema", script(header).written_schemas.get(header["function"]))
    return None if schema is None else str(schema)


def describe(request: Message) -> Message:
    return Message({"functions": tuple(script(request.header).names())})
