"""Fills a store as monitors' DAGs would have."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from driftline.monitoring import actions
from driftline.monitoring.notices import check_report_name, retraining_report_name
from driftline.report.pages import render_check, render_retraining
from driftline.results.history import ModelVersion, Outcome
from tests.report import records


def add_monitor(store, name, nights, **info):
    history = store.history(name)
    due = datetime.now(UTC) + timedelta(days=1)
    history.update_info(**{"dag_id": f"{name}_dag", "overdue_after": due, **info})
    with history.locked():
        for night in nights:
            history.nights.save(night)
    if nights:
        html = render_check(records.check_result(), monitor=name, nights=nights)
        history.artifacts.save_report(check_report_name(nights[-1].window), html)
    return history


def add_models(history):
    """Version 2 is the champion, after version 1. Version 3 awaits promotion."""
    for version in (1, 2, 3):
        window = records.window(version * 8)
        checksum = history.artifacts.save_model(f"model {version}".encode(), b"reference")
        history.models.add(ModelVersion(version, window, checksum, 0.75, records.training(), {}))
        attempt = replace(records.retraining(), window=window, version=version, outcome=Outcome.WON)
        history.retrainings.save(attempt)
        history.artifacts.save_report(retraining_report_name(window), render_retraining(attempt, monitor=history.name))
        if version < 3:
            actions.promote(history, version, "driftline")
