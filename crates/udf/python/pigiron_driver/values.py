"""Stand-ins for the Java objects that Pig hands to a driver: lists, iterators, tuples, bags and bytearrays."""

import binascii
import decimal

from pigiron_driver.link import native

MYPY = False
if MYPY:
    from collections.abc import Callable, Iterable
    from typing import Any


class Bean(object):
    """Jython lets `stats.errorMessage` stand for `stats.getErrorMessage()`."""

    def __getattr__(self, name):
        # type: (str) -> Any
        for prefix in ("get", "is"):
            getter = getattr(type(self), prefix + name[:1].upper() + name[1:], None)
            if getter:
                return getter(self)
        raise AttributeError("pigiron's " + type(self).__name__ + " has no `" + name + "`")


class Iterator(object):
    """Works in a `for`, and with `hasNext` and `next`."""

    def __init__(self, items):
        # type: (Iterable[Any]) -> None
        self._items = iter(items)
        self._ahead = []  # type: list[Any]

    def hasNext(self):
        # type: () -> bool
        if not self._ahead:
            for item in self._items:
                self._ahead.append(item)
                break
        return bool(self._ahead)

    def next(self):
        # type: () -> Any
        """Like Pig's, this gives None at the end."""
        return self._ahead.pop() if self.hasNext() else None

    def __iter__(self):
        # type: () -> Any
        while self.hasNext():
            yield self.next()


class List(list):  # type: ignore[type-arg]
    def size(self):
        # type: () -> int
        return len(self)

    def isEmpty(self):
        # type: () -> bool
        return not self

    def get(self, index):
        # type: (int) -> Any
        return self[index]

    def iterator(self):
        # type: () -> Iterator
        return Iterator(self)


class Printed(object):
    """Prints as Pig does."""

    text = ""

    def toString(self):
        # type: () -> str
        return self.text

    def __repr__(self):
        # type: () -> str
        return native(self.text)


class DataByteArray(Printed):
    def __init__(self, text, data):
        # type: (str, bytes) -> None
        self.text, self._data = text, data

    def get(self):
        # type: () -> bytes
        return self._data

    def size(self):
        # type: () -> int
        return len(self._data)

    def __eq__(self, other):
        # type: (object) -> bool
        return isinstance(other, DataByteArray) and self._data == other._data

    def __ne__(self, other):
        # type: (object) -> bool
        return not self == other

    def __hash__(self):
        # type: () -> int
        return hash(self._data)


class DataBag(Printed, List):
    def __init__(self, text, items):
        # type: (str, list[Any]) -> None
        List.__init__(self, [decode(item) for item in items])
        self.text = text


class Tuple(Printed, List):
    def __init__(self, text, items):
        # type: (str, list[Any]) -> None
        List.__init__(self, [decode(item) for item in items])
        self.text, self._texts = text, [item[1] for item in items]

    def getAll(self):
        # type: () -> List
        return List(self)

    def isNull(self, index):
        # type: (int) -> bool
        return self[index] is None

    def toDelimitedString(self, separator):
        # type: (str) -> str
        return separator.join(self._texts)


_DECODERS = {
    "null": lambda _text, _parts: None,
    "boolean": lambda text, _parts: text == "true",
    "integer": lambda text, _parts: int(text),
    "floating": lambda text, _parts: float(text),
    "decimal": lambda text, _parts: decimal.Decimal(text),
    "text": lambda text, _parts: text,
    "bytes": lambda text, digits: DataByteArray(text, binascii.unhexlify(digits)),
    "map": lambda _text, entries: {key: decode(value) for key, value in entries},
    "tuple": Tuple,
    "bag": DataBag,
}  # type: dict[str, Callable[[str, Any], Any]]


def decode(value):
    # type: (list[Any]) -> Any
    """A value from its kind, its text and its parts."""
    kind, text, parts = value
    return _DECODERS[kind](text, parts)
