"""What the harness asks of a peer, and what a peer's module offers."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal, Protocol, TypedDict

ColumnType = Literal["int", "long", "nullable long", "double", "nullable double", "date", "text"]


class Table(TypedDict):
    """A file in the format of its extension.

    `.tbl` has `|` between fields, no header and no quoting, and `.gz` is the same through gzip. `.txt` has one field,
    the line. `.csv` has commas, quoted texts and no header. `.json` has an object on each line. `.parquet` is as DuckDB
    writes it.
    """

    name: str
    path: str
    columns: list[tuple[str, ColumnType]]


class Task(TypedDict):
    """Run `program` on `tables` with the settings of `mode`, and write its rows to `output` as `.tbl` text."""

    tables: list[Table]
    parameters: dict[str, float]
    mode: str
    program: str
    output: str


Work = Callable[[], object]


class Peer(Protocol):
    VERSION: str

    def prepare(self, task: Task) -> AbstractContextManager[Work]:
        """Open a new session and declare the tables. Only the work that this yields is timed."""
