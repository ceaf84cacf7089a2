"""Calls of the user's functions: a call site in and its schema out, then batches of arguments in and results out."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat, starmap
from typing import Any

from . import columns, progress, scripts
from .columns import RowError
from .schemas import Field, Schema
from .wire import Message

_bound: dict[int, Callable[..., Any]] = {}


def bind(request: Message) -> Message:
    header = request.header
    function = scripts.function(header)
    if header["constructor"]:
        raise TypeError("DEFINE cannot give arguments to a Python function")
    check_arity(function, len(header["arguments"]))
    _bound[header["id"]] = function
    is_vectorized = getattr(function, "vectorized", False) is True
    if is_vectorized:
        # It fails here, before any job starts, if pyarrow is missing.
        from . import vectors as vectors
    # Pig sends CPython a float as its text, and Jython the float itself.
    decimal_floats = header["language"] != "jython"
    return Message({**_output(header), "arrow": is_vectorized, "decimal_floats": decimal_floats})


def check_arity(function: Callable[..., Any], count: int) -> None:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:
        return
    try:
        signature.bind(*range(count))
    except TypeError as error:
        raise TypeError(f"{error}; its parameters are {signature}") from None


def _output(header: Mapping[str, Any]) -> dict[str, object]:
    name = getattr(scripts.function(header), "outputSchemaFunction", None)
    if name is None:
        return {"schema": scripts.written_schema(header)}
    result = _schema_function(header, name)(Schema(map(Field.from_wire, header["arguments"])))
    if isinstance(result, list):
        result = result[0] if len(result) == 1 else Field(None, "tuple", Schema(result))
    return {"output": result.to_wire()} if isinstance(result, Field) else {"schema": str(result)}


def _schema_function(header: Mapping[str, Any], name: str) -> Callable[[Schema], object]:
    """Pig goes by the function's own name. The one in its decorator serves too."""
    members = vars(scripts.script(header).module)
    marked = (member for member in members.values() if getattr(member, "schemaFunction", None) == name)
    found: Callable[[Schema], object] | None = members.get(name) or next(marked, None)
    if found is None:
        raise NameError(f"there is no schema function `{name}`")
    return found


def call(request: Message) -> Message:
    function = _bound[request.header["id"]]
    if "arrow" in request.header:
        from . import vectors

        return vectors.call(function, request)
    results = apply(function, request.columns, request.rows)
    return Message({}, request.rows, [columns.encode(results, request.header["output"])])


def apply(function: Callable[..., Any], arguments: Sequence[Sequence[Any]], rows: int) -> list[Any]:
    """The function's result for each row. The loop is the interpreter's own, and leaves behind how far it got."""
    results: list[Any] = []
    try:
        with progress.watching(results):
            results.extend(map(function, *arguments) if arguments else starmap(function, repeat((), rows)))
    except BaseException as cause:
        raise RowError(len(results)) from cause
    if len(results) < rows:
        # `map` takes that exception for its own end.
        raise RowError(len(results)) from RuntimeError("the function raised StopIteration")
    return results
