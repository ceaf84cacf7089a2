"""Spark SQL, in one warm JVM with a thread for each core, which spares it the network that a cluster has."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from peers.task import Task, Work

TYPES = {"int": "INT", "long": "BIGINT", "double": "DOUBLE", "date": "DATE", "text": "STRING"}
CORES = len(os.sched_getaffinity(0))
SETTINGS = {
    "spark.master": f"local[{CORES}]",
    "spark.driver.memory": "12g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": str(2 * CORES),
    "spark.sql.autoBroadcastJoinThreshold": "64m",
}

# By name, since it is too large to install just to check types.
SESSION = importlib.import_module("pyspark.sql").SparkSession.builder.config(map=SETTINGS).getOrCreate()
VERSION = SESSION.version


@contextmanager
def prepare(task: Task) -> Iterator[Work]:
    for table in task["tables"]:
        schema = ", ".join(f"{name} {TYPES[kind]}" for name, kind in table["columns"])
        SESSION.read.csv(table["path"], schema=schema, sep="|", quote="").createOrReplaceTempView(table["name"])
    options = {"sep": "|", "quote": "", "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
    yield lambda: SESSION.sql(task["program"]).write.csv(task["output"], **options)
