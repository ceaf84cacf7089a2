"""DataFusion, with its own CSV reader. It has no statistics of text files, so it joins in the order written.

In mode `tuned` dates stay text, which it compares in less time than it takes to parse them. In mode `views` it
reads text as string views.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import datafusion
import pyarrow as pa

from peers.task import Task, Work

VERSION = datafusion.__version__
TYPES = {"int": pa.int32(), "long": pa.int64(), "double": pa.float64(), "date": pa.date32(), "text": pa.string()}
TYPES |= {"nullable long": TYPES["long"], "nullable double": TYPES["double"]}
FORMAT = "'format.has_header' 'false', 'format.delimiter' '|'"


@contextmanager
def prepare(task: Task) -> Iterator[Work]:
    types = TYPES | {"tuned": {"date": pa.string()}, "views": {"text": pa.string_view()}}.get(task["mode"], {})
    context = datafusion.SessionContext()
    for table in task["tables"]:
        schema = pa.schema([(name, types[kind]) for name, kind in table["columns"]])
        suffix = Path(table["path"]).suffix
        if suffix == ".parquet":
            context.register_parquet(table["name"], table["path"])
        elif suffix == ".json":
            context.register_json(table["name"], table["path"], schema=schema)
        else:
            delimiter = "," if suffix == ".csv" else "|"
            csv = datafusion.CsvReadOptions(schema=schema, has_header=False, delimiter=delimiter, file_extension=suffix)
            csv.file_compression_type = "gzip" if suffix == ".gz" else ""
            context.register_csv(table["name"], table["path"], options=csv)
    copy = f"COPY ({task['program']}) TO '{task['output']}' STORED AS CSV OPTIONS ({FORMAT})"
    yield lambda: context.sql(copy).collect()
