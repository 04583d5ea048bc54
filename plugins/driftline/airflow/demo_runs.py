"""The demo's DAG runs. `demo` starts this module in a process of its own, with its own AIRFLOW_HOME."""

import sys
from datetime import timedelta
from pathlib import Path
from runpy import run_path
from typing import Any, TextIO

import pandas as pd
from airflow.models.dagrun import DagRun
from airflow.sdk import DAG
from airflow.utils.db import initdb

from driftline.airflow.demo import BROKEN_COLUMN, BROKEN_DAY, NAME, NIGHTS
from driftline.airflow.factory import check_dag_id, retrain_dag_id
from driftline.airflow.local import demo_monitors, write_dag_file
from driftline.sample import FLIGHTS


def run_nights(dag_file: Path, progress: TextIO) -> None:
    print("Setting up Airflow", file=progress)
    initdb()
    _write_flights(demo_monitors().parent / FLIGHTS.name)
    write_dag_file(dag_file, demo_monitors(), retries=0)  # nobody wants to wait minutes for a failure
    dags = run_path(str(dag_file))
    check, retrain = dags[check_dag_id(NAME)], dags[retrain_dag_id(NAME)]
    for day in NIGHTS:
        print(f"Checking {day}", file=progress)
        known = {run.run_id for run in DagRun.find(dag_id=retrain.dag_id)}
        _run(check, {"window_end": str(day + timedelta(days=1))})
        # With no scheduler at hand, we run whatever the check has queued.
        for queued in DagRun.find(dag_id=retrain.dag_id):
            if queued.run_id not in known:
                print("Training a model, as that check has asked", file=progress)
                _run(retrain, queued.conf)


def _write_flights(path: Path) -> None:
    flights = pd.read_parquet(FLIGHTS)
    flights[BROKEN_COLUMN] = flights[BROKEN_COLUMN].mask(flights["departure"].dt.date == BROKEN_DAY)
    flights.to_parquet(path, index=False, row_group_size=30_000)


def _run(dag: DAG, conf: Any) -> None:
    run = dag.test(logical_date=None, run_conf=conf)
    if failed := [ti.task_id for ti in run.get_task_instances() if ti.state == "failed"]:
        sys.exit(f"The task {failed[0]} of {dag.dag_id} failed. The reason is further up in this log.")


if __name__ == "__main__":
    steps = Path(sys.argv[1])
    with steps.open("a", buffering=1) as file:
        run_nights(steps.parent / "dags" / "demo.py", file)
