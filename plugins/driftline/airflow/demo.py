"""`driftline demo`: four nights of 2013 New York flights, through a monitor's real DAGs."""

import shutil
import time
from datetime import date
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from driftline.airflow.instance import Instance
from driftline.airflow.local import demo_monitors, sole_use
from driftline.config import environment
from driftline.errors import ConfigError
from driftline.monitoring.notices import check_report_name, retraining_report_name
from driftline.results.history import Night
from driftline.store.history import History, Store

NAME = "demo-flights"
BROKEN_DAY, BROKEN_COLUMN = date(2013, 3, 6), "distance"
NIGHTS = {
    date(2013, 3, 5): "An ordinary night",
    BROKEN_DAY: f"A fault that we injected: {BROKEN_COLUMN} is empty",
    date(2013, 3, 13): "The fault is gone",
    date(2013, 6, 25): "Summer has come",
}
MONITOR = f"""\
# Written by `driftline demo`. The flights are real, except that {BROKEN_COLUMN} was emptied on {BROKEN_DAY}.
source: ../flights.parquet
time_column: departure
timezone: America/New_York
label_column: late
schedule: null
# Against the last 28 nights, a season comes too slowly to be news. This monitor holds each night against February.
reference: {{start: 2013-02-01, end: 2013-03-01}}
retrain:
  candidates: [lightgbm]
  split: {{train: 0.85, test: 0.15}}
"""
_COLOURS = {"ok": "green", "drift": "yellow", "broken": "red"}


def demo() -> None:
    home, console = environment.home(), Console(highlight=False, markup=False)
    folder, artifacts = demo_monitors().parent, home / "artifacts"
    # Even where the environment names a shared database, the demo stays in its own home.
    places = {"DRIFTLINE_DATABASE_URL": f"sqlite:///{home / 'history.db'}", "DRIFTLINE_ARTIFACTS_URL": str(artifacts)}
    with sole_use(folder), Store(*places.values()) as store:
        history = store.history(NAME)
        _start_afresh(history, folder)
        console.print("Four nights of New York flights in 2013, through Airflow, in about a minute.\n")
        with Instance(folder / "airflow", settings=places) as airflow:
            _follow(airflow, folder, console)
        _show_results(history, artifacts / NAME / "reports", console)


def _start_afresh(history: History, folder: Path) -> None:
    monitor_file = demo_monitors() / f"{NAME}.yaml"
    years = {night.window.start.year for night in history.nights.all() if night.rows}
    if history.info() and not (monitor_file.exists() and years <= {BROKEN_DAY.year}):
        raise ConfigError(
            f"A monitor of your own is called {NAME}, as the demo's is. "
            "Its history was left alone. Set DRIFTLINE_HOME to another folder for the demo"
        )
    history.erase()
    shutil.rmtree(folder / "airflow", ignore_errors=True)
    monitor_file.parent.mkdir(exist_ok=True)
    monitor_file.write_text(MONITOR)


def _follow(airflow: Instance, folder: Path, console: Console) -> None:
    """Airflow's output goes to its log. The runs name each of their steps in a file."""
    progress = folder / "airflow" / "progress"
    progress.touch()
    process = airflow.start("demo", str(progress), module="driftline.airflow.demo_runs")
    with progress.open() as steps, console.status("Airflow is at work"):
        while process.poll() is None:
            for step in steps.read().splitlines():
                console.print(f"  {step}")
            time.sleep(0.2)
    if process.returncode:
        raise airflow.failure("demo")


def _show_results(history: History, reports: Path, console: Console) -> None:
    table = Table("Night", "What happened", "Verdict", "Culprits", "Model", box=None, padding=(1, 1, 0, 1))
    names = []
    for night in history.nights.all():
        verdict = Text(night.status, f"bold {_COLOURS.get(night.status, '')}")
        culprits = "\n".join(flag.sentence.replace("`", "") for flag in night.flags) or "none"
        table.add_row(night.window.label, NIGHTS[night.window.start.date()], verdict, culprits, _fate(history, night))
        names += [check_report_name(night.window), retraining_report_name(night.window)]
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    console.print(table)
    console.print("\nReports, in that order:")
    for path in (reports / f"{name}.html" for name in names):
        if path.exists():
            console.print(f"  {path}", soft_wrap=True)
    console.print("\nTo see this monitor in Airflow's UI, run `driftline up`.")


def _fate(history: History, night: Night) -> str:
    if (retraining := history.retrainings.get(night.window)) is None:
        return "Not retrained"
    if retraining.contest is None:
        return f"First model {retraining.outcome}"
    challenger, champion = retraining.contest.challenger.auc, retraining.contest.champion.auc
    return f"Retrained and {retraining.outcome}: AUC {challenger:.3f} against the champion's {champion:.3f}"
