"""How large and how slow the reports and pages are. Exits 1 if a target is missed.

python -m benchmarks.pages

The pages are served in this process from a temporary SQLite history, without Airflow's login.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

import driftline
from driftline.results.check import CheckResult, Status
from driftline.results.history import Flag, Night, Severity, Window
from driftline.store import schema
from driftline.store.history import Store
from driftline.store.records import codec

MOST_SECONDS, MOST_KB = 0.5, 400
MONITORS, NIGHTS = 200, 3 * 365


def shifted_check(columns: int) -> CheckResult:
    rng = np.random.default_rng(0)
    reference, current = (
        pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("feature_") for rows in (5000, 1000)
    )
    current.iloc[:, :3] += 1
    return driftline.check(reference, current)


def fill(store: Store, result: CheckResult) -> None:
    """Every monitor has the same nights, and ends on an alert, which is the overview's slower case."""
    flags = tuple(Flag(str(each.column), each.status, each.change, each.sentence) for each in result.culprits)
    scores = {str(score.column): score.score for score in result.columns[:30]}
    now, day = datetime.now(UTC), timedelta(days=1)
    rows = []
    for age in range(NIGHTS):
        window = Window(now - (age + 1) * day, now - age * day)
        night = Night(window, result.status, Severity.WARNING, result.summary, 1000, 0.8, 0.6, flags, scores)
        night = replace(night, status=Status.OK, flags=()) if age % 50 else night
        rows.append(
            {"window_end": window.end, "status": night.status, "record": codec(Night).dump_json(night).decode()}
        )
    with store.database.transaction() as connection:
        for name in (f"monitor_{index}" for index in range(MONITORS)):
            store.history(name).update_info(dag_id="checks", overdue_after=now + day)
            connection.execute(schema.nights.insert().values(monitor=name), rows)


def measure(title: str, render: Callable[[], str]) -> bool:
    """The first call also imports and compiles the templates. The target applies to it too."""
    seconds = []
    for _ in range(6):
        started = time.process_time()
        size = len(render().encode()) / 1000
        seconds.append(time.process_time() - started)
    met = max(seconds) < MOST_SECONDS and size < MOST_KB
    print(f"{title:<42}{size:>7.0f}{seconds[0]:>9.3f}{np.median(seconds[1:]):>9.3f}  {'met' if met else 'MISSED'}")
    return met


class Admin:
    def dags(self, method: str) -> set[str]:
        return {"checks"}


def main() -> int:
    print(f"CPU seconds. Targets: {MOST_KB} KB, {MOST_SECONDS} s.\n{'':<42}{'KB':>7}{'first':>9}{'later':>9}")
    results = {columns: shifted_check(columns) for columns in (296, 2000)}
    met = [measure(f"report, {columns:,} columns", result.to_html) for columns, result in results.items()]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            AIRFLOW_HOME=home,
            AIRFLOW__LOGGING__LOGGING_LEVEL="WARNING",
            DRIFTLINE_DATABASE_URL=f"sqlite:///{home}/history.db",
            DRIFTLINE_ARTIFACTS_URL=home,
        )
        # Airflow reads its home on import.
        from fastapi.testclient import TestClient

        from driftline.airflow.web.access import current_visitor
        from driftline.airflow.web.app import create_app

        with Store() as store:
            fill(store, results[296])
        app = create_app()
        app.dependency_overrides[current_visitor] = Admin
        client = TestClient(app)
        pages = {f"overview, {MONITORS} monitors": "/", "one monitor": "/monitors/monitor_0"}
        for title, path in pages.items():
            met.append(
                measure(f"{title}, {NIGHTS:,} nights", lambda path=path: client.get(path).raise_for_status().text)
            )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
