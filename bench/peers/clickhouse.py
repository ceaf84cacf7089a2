"""ClickHouse, embedded as chdb. In mode `tuned` it joins in the order written and hashes each join's left side.

In mode `sink` it writes the file itself, as the rows come.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chdb
from chdb.session import Session

from peers.task import Task, Work

VERSION = f"{chdb.engine_version} (chdb {chdb.__version__})"
TYPES = {"int": "Int32", "long": "Int64", "double": "Float64", "date": "Date", "text": "String"}
TYPES |= {"nullable long": "Nullable(Int64)", "nullable double": "Nullable(Float64)"}
LAYOUTS = {".json": "JSONEachRow", ".txt": "LineAsString"}

SETTINGS = {
    "format_csv_delimiter": "'|'",
    "format_csv_allow_double_quotes": "0",
    "input_format_csv_detect_header": "0",
    "input_format_csv_trim_whitespaces": "0",
    "format_custom_field_delimiter": "'|'",
    "format_custom_escaping_rule": "'Raw'",
    "format_tsv_null_representation": "''",
    # As in Pig, an outer join pads with nulls, and aggregating nothing gives no row.
    "join_use_nulls": "1",
    "empty_result_for_aggregation_by_empty_set": "1",
    # By default a query is compiled only when it has been seen three times.
    "min_count_to_compile_expression": "0",
    "min_count_to_compile_aggregate_expression": "0",
    # These carry what one run learns of the data over to the next.
    "use_cache_for_count_from_files": "0",
    "use_query_condition_cache": "0",
    "collect_hash_table_stats_during_aggregation": "0",
    "collect_hash_table_stats_during_joins": "0",
}
# A limit of 0 would turn off the swap as well.
AS_WRITTEN = {"query_plan_optimize_join_order_limit": "1", "query_plan_join_swap_table": "'true'"}
QUOTED = {"format_csv_delimiter": "','", "format_csv_allow_double_quotes": "1"}


@contextmanager
def prepare(task: Task) -> Iterator[Work]:
    settings = SETTINGS | AS_WRITTEN if task["mode"] == "tuned" else SETTINGS
    if any(table["path"].endswith(".csv") and table["name"] in task["program"] for table in task["tables"]):
        settings = settings | QUOTED
    with Session() as session:
        session.query("SET " + ", ".join(f"{name} = {value}" for name, value in settings.items()))
        for table in task["tables"]:
            columns = ", ".join(f"{name} {TYPES[kind]}" for name, kind in table["columns"])
            layout = LAYOUTS.get(Path(table["path"]).suffix, "CSV")
            scan = f"file('{table['path']}', {layout}, '{columns}')"
            session.query(f"CREATE OR REPLACE VIEW {table['name']} AS SELECT * FROM {scan}")
        if task["mode"] == "sink":
            insert = f"INSERT INTO FUNCTION file('{task['output']}', CustomSeparated) {task['program']}"
            yield lambda: session.query(insert)
        else:
            yield lambda: Path(task["output"]).write_bytes(session.query(task["program"], "CustomSeparated").bytes())
