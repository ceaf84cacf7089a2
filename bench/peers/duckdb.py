"""DuckDB. Its optimizer is free in every mode; `exact` reads decimals instead of doubles, for reference answers.

In the modes `sink` and `alternative` it writes rows in any order that the query allows.

In the mode `python` the program is Python, which adds functions to `connection` and sets `QUERY`.

It also converts tables: an output has the format of its extension.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from peers.task import Task, Work

VERSION = duckdb.__version__
TYPES = {"int": "INTEGER", "long": "BIGINT", "double": "DOUBLE", "date": "DATE", "text": "VARCHAR"}
TYPES |= {"nullable long": TYPES["long"], "nullable double": TYPES["double"]}
FORMAT = "header false, delimiter '|', quote '', escape ''"


@contextmanager
def prepare(task: Task) -> Iterator[Work]:
    decimals = dict.fromkeys(["double", "nullable double"], "DECIMAL(15, 2)")
    types = TYPES | decimals if task["mode"] == "exact" else TYPES
    # DuckDB's caches belong to the database, and each connection is a new one.
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        if task["mode"] in ("sink", "alternative"):
            connection.execute("SET preserve_insertion_order = false")
        for table in task["tables"]:
            path, columns = table["path"], {name: types[kind] for name, kind in table["columns"]}
            if path.endswith(".json"):
                rows = connection.read_json(path, columns=columns, format="newline_delimited")
            else:
                delimiter, quote = (",", '"') if path.endswith(".csv") else ("|", "")
                rows = connection.read_csv(
                    path,
                    columns=columns,
                    auto_detect=False,
                    header=False,
                    delimiter=delimiter,
                    quotechar=quote,
                    escapechar=quote,
                )
            rows.create_view(table["name"])
        options = output_options(connection, task)
        names: dict[str, object] = {"connection": connection, "QUERY": task["program"]}
        if task["mode"] == "python":
            exec(task["program"], names)
        yield lambda: connection.execute(f"COPY ({names['QUERY']}) TO ? ({options})", [task["output"]])


def output_options(connection: duckdb.DuckDBPyConnection, task: Task) -> str:
    match Path(task["output"]).suffix:
        case ".csv":
            rows = connection.sql(task["program"])
            texts = (name for name, kind in zip(rows.columns, rows.types, strict=True) if str(kind) == "VARCHAR")
            return f"format csv, header false, force_quote ({', '.join(texts)})"
        case ".json" | ".parquet" as suffix:
            return f"format {suffix[1:]}"
        case _:
            return f"format csv, {FORMAT}"
