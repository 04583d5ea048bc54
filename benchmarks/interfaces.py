"""What a user waits for, in seconds on the wall clock: each command as a whole process, and a night's DAG run.

python -m benchmarks.interfaces
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import windows, with_times
from tests.support.airflow import running_airflow

MONITOR = "source: ../../orders.parquet\ntime_column: ts\nlabel_column: label\nschedule: null\n"
COMMANDS = {
    "--help": "--help",
    "check, small, Parquet": "check small-old.parquet small-new.parquet",
    "check, small, CSV, with the report": "check small-old.csv small-new.csv --html report.html",
    "check, wide, Parquet": "check wide-old.parquet wide-new.parquet",
    "check, tall, Parquet": "check tall-old.parquet tall-new.parquet",
    "validate": "validate",
    "run: a first night, and a first model from all candidates": "run orders --window-end 2024-03-26",
    "run: an ordinary night": "run orders --window-end 2024-03-27",
    "predict, one row": "predict orders one.parquet --output scores.parquet",
    "predict, a million rows": "predict orders tall-old.parquet --output scores.parquet",
    "replay of 3 nights, one candidate": "replay quick.yaml --start 2024-03-26 --end 2024-03-29",
}


def write_project(folder: Path) -> None:
    for shape in ("small", "wide", "tall"):
        for side, frame in zip(("old", "new"), windows(shape), strict=True):
            frame.to_parquet(folder / f"{shape}-{side}.parquet")
            if shape == "small":
                frame.to_csv(folder / f"{shape}-{side}.csv", index=False)
    orders = with_times(*windows("small", 6))[0]
    luck = np.random.default_rng(0).logistic(size=len(orders))
    orders.assign(label=(orders["n3"] * orders["n4"] + orders["n5"] + luck > 2).astype(int)).to_parquet(
        folder / "orders.parquet"
    )
    orders[:1].to_parquet(folder / "one.parquet")
    (folder / "include" / "monitors").mkdir(parents=True)
    (folder / "include" / "monitors" / "orders.yaml").write_text(MONITOR)
    (folder / "quick.yaml").write_text(MONITOR.replace("../../", "") + "retrain: {candidates: lightgbm}")


def command_seconds(folder: Path, line: str) -> float:
    began = time.perf_counter()
    run = subprocess.run([sys.executable, "-m", "driftline", *line.split()], cwd=folder, capture_output=True, text=True)
    if run.returncode > 1:
        sys.exit(run.stderr)
    return time.perf_counter() - began


def dag_seconds(folder: Path) -> dict[str, float]:
    """The second of two runs, since Airflow's first task after a start stalls."""
    factory = (Path(__file__).parents[1] / "dags" / "driftline_monitors.py").read_text()
    os.environ["DRIFTLINE_MONITORS"] = str(folder / "include" / "monitors")
    with running_airflow(folder, dags={"monitors.py": factory}) as airflow:
        airflow.wait_for_dag(dag := "driftline_orders_check")
        for day in (28, 29):
            run_id = airflow.trigger(dag, window_end=f"2024-03-{day}")
            (run,) = (run for run in airflow.wait_for_runs(dag) if run["dag_run_id"] == run_id)
        if run["state"] != "success":
            sys.exit(f"The DAG run ended as {run['state']}")
        tasks = airflow.api("GET", f"/api/v2/dags/{dag}/dagRuns/{run_id}/taskInstances")["task_instances"]
    whole = datetime.fromisoformat(run["end_date"]) - datetime.fromisoformat(run["start_date"])
    each = {f"  its task {task['task_id']}": task["duration"] for task in tasks if task["state"] == "success"}
    return {"an ordinary night's DAG run, under the scheduler": whole.total_seconds(), **each}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DRIFTLINE_HOME"] = str(folder / "home")
        write_project(folder)
        seconds = {title: command_seconds(folder, line) for title, line in COMMANDS.items()}
        print(pd.Series(seconds | dag_seconds(folder)).round(2).to_string())


if __name__ == "__main__":
    main()
