"""The decorators by which a Python function tells Pig about itself. It runs on CPython 3 and on Jython."""

import logging

MYPY = False
if MYPY:
    from collections.abc import Callable
    from typing import TypeVar

    F = TypeVar("F")


def _marking(attribute, value):
    # type: (str, object) -> Callable[[F], F]
    def mark(function):
        # type: (F) -> F
        setattr(function, attribute, value)
        return function

    return mark


def outputSchema(schema):
    # type: (str) -> Callable[[F], F]
    """Declares the name and type of the function's result, such as `word:chararray`."""
    return _marking("outputSchema", schema)


def outputSchemaFunction(name):
    # type: (str) -> Callable[[F], F]
    """Names the function that works out the schema of the result from that of the arguments."""
    return _marking("outputSchemaFunction", name)


def schemaFunction(name):
    # type: (str) -> Callable[[F], F]
    """Marks a function that `outputSchemaFunction` names. A script cannot call it."""
    return _marking("schemaFunction", name)


def vectorized(function):
    # type: (F) -> F
    """Has the function called once for each batch of rows, with Arrow arrays. It needs CPython and pyarrow."""
    return _marking("vectorized", True)(function)


def wholeFile(function):
    # type: (F) -> F
    """Has a loader or a storer called once for each file, with that file open, and not for each line."""
    return _marking("wholeFile", True)(function)


class udf_logging:
    """Sets how much the `logging` module prints."""

    udf_log_level = logging.INFO

    @classmethod
    def _set(cls, level):
        # type: (int) -> None
        cls.udf_log_level = level
        logging.basicConfig()
        logging.getLogger().setLevel(level)

    @classmethod
    def set_log_level_error(cls):
        # type: () -> None
        cls._set(logging.ERROR)

    @classmethod
    def set_log_level_warn(cls):
        # type: () -> None
        cls._set(logging.WARNING)

    @classmethod
    def set_log_level_info(cls):
        # type: () -> None
        cls._set(logging.INFO)

    @classmethod
    def set_log_level_debug(cls):
        # type: () -> None
        cls._set(logging.DEBUG)
