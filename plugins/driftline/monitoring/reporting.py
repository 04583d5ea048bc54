"""Renders a night's and a retraining's report from the store, and files it there."""

from driftline.errors import StoreError
from driftline.monitoring.incidents import find_incidents
from driftline.monitoring.journal import Journal
from driftline.monitoring.notices import check_report_name, retraining_report_name
from driftline.report.pages import render_check, render_retraining
from driftline.results.history import Window
from driftline.store.history import History

_NIGHTS_SHOWN = 60


def write_check_report(history: History, window: Window) -> str:
    """Returns the report's path or URL."""
    nights, result = history.nights.all(until=window.end), history.artifacts.check(window)
    if result is None or not nights or nights[-1].window.end != window.end:
        raise StoreError(f"{history.name} has no verdict on {window.label} to report. Check that window first")
    incident = next(reversed(find_incidents(nights, Journal.of(history, window))), None)
    judged = [night.window for night in nights[-2:]]
    segments = {name: check for name in nights[-1].segments if (check := history.artifacts.check(window, name))}
    html = render_check(
        result,
        monitor=history.name,
        nights=nights[-_NIGHTS_SHOWN:],
        incident=incident if incident and (incident.ending is None or incident.last in judged) else None,
        segments=segments or None,
    )
    return history.artifacts.save_report(check_report_name(window), html)


def write_retraining_report(history: History, window: Window) -> str:
    """Returns the report's path or URL."""
    if (retraining := history.retrainings.get(window)) is None:
        raise StoreError(f"{history.name} has no retraining for {window.label} to report. Retrain first")
    html = render_retraining(retraining, monitor=history.name)
    return history.artifacts.save_report(retraining_report_name(window), html)
