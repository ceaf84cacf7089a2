"""Runs a script, and then a broken one, through Apache Airflow's own Pig hook, which starts `pig` from the PATH."""

import sys
from pathlib import Path

from airflow.providers.apache.pig.hooks.pig import PigCliHook
from airflow.providers.common.compat.sdk import AirflowException

script, options, result = sys.argv[1:]
hook = PigCliHook(pig_properties=["-Dmapreduce.job.queuename=nightly"])
printed = hook.run_cli(script, pig_opts=options)
try:
    hook.run_cli("DUMP nothing;")
except AirflowException as failure:
    Path(result).write_text(f"{printed}raised {failure}")
