"""Which window a run is about."""

from datetime import UTC, datetime
from typing import Any

from airflow.sdk import Context

from driftline.config.monitor import Monitor
from driftline.errors import ConfigError
from driftline.results.history import Window


def window_of(monitor: Monitor, context: Context, window_end: Any = None) -> Window:
    """The newest window that is complete at the run's date. A rerun finds the same one."""
    run = context["dag_run"]
    moment = (
        window_end
        or (run.conf or {}).get("window_end")
        or context.get("params", {}).get("window_end")
        or context.get("data_interval_end")
        or context.get("logical_date")
        or run.run_after
    )
    window = monitor.calendar.window_at(moment)
    # As the monitor's newest night, it would silence the alerts of all nights before it.
    if window.start > datetime.now(UTC):
        raise ConfigError(f"The window {window.label} lies in the future. Give a window_end that has passed")
    return window


def is_backfill(context: Context) -> bool:
    """Whether this run is part of a backfill, or was triggered by one."""
    run = context["dag_run"]
    return run.run_type == "backfill" or (run.conf or {}).get("backfill") is True
