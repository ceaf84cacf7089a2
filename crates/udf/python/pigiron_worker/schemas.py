"""Pig's schemas, as a schema function sees them. The methods in camel case are those of Pig's Java classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class Field:
    """A name, Pig's keyword for a type, and for a tuple, a bag or a map what it holds."""

    def __init__(self, alias: str | None, type: str, schema: Schema | None = None) -> None:
        self.alias = alias
        self.type = type
        self.schema = schema

    @classmethod
    def from_wire(cls, described: Mapping[str, Any]) -> Field:
        fields = described["fields"]
        schema = None if fields is None else Schema(map(cls.from_wire, fields))
        return cls(described["name"], described["type"], schema)

    def to_wire(self) -> dict[str, object]:
        fields = None if self.schema is None else tuple(field.to_wire() for field in self.schema)
        return {"name": self.alias, "type": self.type, "fields": fields}

    def inner(self, position: int) -> Field:
        """A tuple's field, a bag's tuple or a map's value."""
        return self.schema[position] if self.schema and position < len(self.schema) else UNTYPED

    def __repr__(self) -> str:
        inner = str(self.schema or "")
        if self.type == "map" and self.schema:
            inner = str(Field(None, self.schema[0].type, self.schema[0].schema))
        spelled = {"tuple": f"({inner})", "bag": f"{{{inner}}}", "map": f"map[{inner}]"}.get(self.type, self.type)
        return f"{self.alias}:{spelled}" if self.alias else spelled


class LoadedField(Field):
    """A field of a loader's row. pigiron casts its values, where it would refuse a function's that do not fit."""


class Schema(list[Field]):
    """Fields in order. Its text is what `outputSchema` takes."""

    def getField(self, position: int) -> Field:
        return self[position]

    def getFields(self) -> list[Field]:
        return list(self)

    def size(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return ",".join(map(str, self))


UNTYPED = Field(None, "bytearray")
