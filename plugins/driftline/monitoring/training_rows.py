"""The rows that a model may learn from on one night."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from driftline.config.windows import DAY
from driftline.errors import TooLittleDataError
from driftline.monitoring.actions import LABELS
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.label_guard import USUAL_WINDOWS, faulty_windows, label_fault
from driftline.monitoring.labels import count_labels, label_name, labels_due_by, read_labelled, windows_in
from driftline.monitoring.screening import screen
from driftline.results.history import LabelCount, Night, Window

TRAINING_ROWS, TRAINING_CELLS = 1_000_000, 30_000_000
"""A longer history is sampled evenly, which keeps a retraining within 3 GB."""


def training_rows(job: Job, window: Window) -> pd.DataFrame:
    """The labelled rows by time, without broken windows, faulty labels, retired columns or outdated values."""
    monitor, journal, time = job.monitor, Journal.of(job.history, window), job.monitor.time_column
    end = labels_due_by(job, window)
    frame = read_labelled(job, Window(end - monitor.retrain.history, end), job.row_limit(TRAINING_ROWS, TRAINING_CELLS))
    frame = frame.drop(columns=list(journal.retired), errors="ignore")
    if frame[label_name(job)].isna().all():
        raise TooLittleDataError(f"No row before {end:%Y-%m-%d} has a label in {monitor.label_column!r}")

    nights = job.history.nights.all(until=window.end)
    calendar = replace(monitor.calendar, length=max(monitor.calendar.length, DAY))  # hours are too many to screen
    windows = windows_in(calendar, Window(frame[time].iloc[0].to_pydatetime(), end))
    broken = journal.broken_windows(nights)
    whole = [each for each in windows if each == calendar.window_at(each.end)]
    screened = screen(job, frame, whole, [night.window for night in nights], broken)
    frame = job.outside(frame, [*broken, *screened.broken])
    watched_from = labels_due_by(job, nights[0].window) if nights else end
    frame = job.outside(frame, faulty_windows(count_labels(job, frame, windows), journal, watched_from))
    if monitor.calendar.length < DAY:  # a day's count hides a few faulty hours
        frame = job.outside(frame, list(_unrepaired_labels(job, frame, nights, journal)))

    normal_since = screened.normal_since | {str(action.column): action.effective for action in journal.redefinitions}
    outdated = {name: frame[name].where(frame[time] >= since) for name, since in normal_since.items() if name in frame}
    return frame.assign(**outdated).dropna(subset=label_name(job))


def _unrepaired_labels(job: Job, frame: pd.DataFrame, nights: Sequence[Night], journal: Journal) -> Iterator[Window]:
    """The windows whose labels looked faulty on their night, and still do."""
    usual: list[LabelCount] = []
    for night in nights:
        if night.labels and not night.label_fault:
            usual.append(night.labels)
        elif night.labels and not journal.excuses(LABELS, night.labels.window):
            (count,) = count_labels(job, frame, [night.labels.window])
            if label_fault(count, usual[-USUAL_WINDOWS:]):
                yield count.window
