"""Polars. A program names a function from `Inputs` to a lazy frame.

The modes `streaming` and `in-memory` are its two engines. `tuned` streams, with the joins kept as written. `sink`
and `sink-in-order` stream into the file, where the others collect the rows first.
"""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import polars as pl

from peers.task import Task, Work

VERSION = pl.__version__
# Polars compares dates as text in less time than it takes to parse them.
TYPES = {"int": pl.Int32, "long": pl.Int64, "double": pl.Float64, "date": pl.String, "text": pl.String}
TYPES |= {"nullable long": TYPES["long"], "nullable double": TYPES["double"]}


class Inputs:
    """A task's tables, by name, as lazy scans."""

    def __init__(self, task: Task) -> None:
        self.parameters = task["parameters"]
        self.tables = {table["name"]: table for table in task["tables"]}
        self.joins_as_written = task["mode"] == "tuned"

    def __getitem__(self, name: str) -> pl.LazyFrame:
        table = self.tables[name]
        schema = {column: TYPES[kind] for column, kind in table["columns"]}
        if table["path"].endswith(".json"):
            return pl.scan_ndjson(table["path"], schema=schema)
        if table["path"].endswith(".txt"):
            return pl.scan_lines(table["path"])
        separator, quote = (",", '"') if table["path"].endswith(".csv") else ("|", None)
        return pl.scan_csv(table["path"], schema=schema, has_header=False, separator=separator, quote_char=quote)

    def join(self, small: pl.LazyFrame, large: pl.LazyFrame, **keys: str) -> pl.LazyFrame:
        """An inner join, with each key given as `small_column="large_column"`. Only the small side's keys remain."""
        build_side: Literal["force_left", "auto"] = "force_left" if self.joins_as_written else "auto"
        return small.join(large, left_on=list(keys), right_on=list(keys.values()), build_side=build_side)


@contextmanager
def prepare(task: Task) -> Iterator[Work]:
    query: Callable[[Inputs], pl.LazyFrame] = pkgutil.resolve_name(task["program"])
    inputs = Inputs(task)
    engine: Literal["in-memory", "streaming"] = "in-memory" if task["mode"] == "in-memory" else "streaming"
    optimizations = pl.QueryOptFlags(join_order=not inputs.joins_as_written)

    def work() -> None:
        rows = query(inputs).collect(engine=engine, optimizations=optimizations)
        rows.write_csv(task["output"], include_header=False, separator="|", quote_style="never")

    def sink() -> None:
        in_order = task["mode"] == "sink-in-order"
        query(inputs).sink_csv(
            task["output"], include_header=False, separator="|", quote_style="never", maintain_order=in_order
        )

    yield sink if task["mode"].startswith("sink") else work
