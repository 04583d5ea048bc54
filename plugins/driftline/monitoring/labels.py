"""Rows with their labels, as far as those were due."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftline.config.windows import DAY, Calendar
from driftline.errors import DataError
from driftline.monitoring.job import Job
from driftline.results.history import LabelCount, Window
from driftline.sources.names import find_column
from driftline.sources.values import as_keys, from_series
from driftline.training.labels import binary_labels


def labels_due_by(job: Job, window: Window) -> datetime:
    """On this window's night, the rows before this moment have had time to get their label."""
    delay = job.monitor.label_delay
    # Whole days count on the wall clock, so that a midnight stays one across a change of the clocks.
    end = window.end.replace(tzinfo=None) if delay >= DAY else window.end
    return job.monitor.calendar.moment(end - delay)


def read_labelled(job: Job, span: Window, max_rows: int, *, labels_only: bool = False) -> pd.DataFrame:
    """The span's rows, whose label column holds 1, 0 or NaN. The span must not reach past what is due."""
    monitor, label = job.monitor, label_name(job)
    columns = [name for name in (label, monitor.label_key) if name] if labels_only else None
    frame = job.read(span, max_rows, columns=columns).frame
    if job.label_source and monitor.label_key in frame:
        cells = _joined_cells(job, frame[monitor.label_key])
    else:
        cells = frame.reindex(columns=[label])[label].reset_index(drop=True)
    try:
        labels = _binary(job, cells, slice(0, len(frame)))
    except DataError:
        # One night of garbled labels must not block training for ever.
        labels = np.full(len(frame), np.nan)
        for rows in (job.positions(frame, window) for window in windows_in(monitor.calendar, span)):
            with suppress(DataError):
                labels[rows] = _binary(job, cells, rows)
        if np.isnan(labels).all():
            raise
    return frame.assign(**{label: labels})


def label_name(job: Job) -> str:
    assert job.monitor.label_column, "only a monitor with labels comes here"
    return job.monitor.label_column


def count_labels(job: Job, frame: pd.DataFrame, windows: Sequence[Window]) -> list[LabelCount]:
    parts = [frame[label_name(job)].iloc[job.positions(frame, window)] for window in windows]
    return [
        LabelCount(window, len(part), int(part.notna().sum()), int(part.sum()))
        for window, part in zip(windows, parts, strict=True)
    ]


def windows_in(calendar: Calendar, span: Window) -> list[Window]:
    """The windows that cover a span, oldest first. The newest may be cut short."""
    newest = calendar.window_at(span.end)
    whole = list(takewhile(lambda window: window.end > span.start, calendar.before(newest)))[::-1]
    rest = [Window(newest.end, span.end)] if newest.end < span.end else []
    return [*whole, newest, *rest]


def _binary(job: Job, cells: pd.Series, rows: slice) -> NDArray[np.float64]:
    """The labels of these rows, from cells that are indexed by row. A row with several is positive if any is."""
    labels = binary_labels(cells.loc[rows.start : rows.stop - 1], job.monitor.positive_label)
    by_row = labels.groupby(level=0).max().reindex(range(rows.start, rows.stop))
    return (by_row.fillna(0) if job.monitor.absent_label_is_negative else by_row).to_numpy(float)


def _joined_cells(job: Job, keys: pd.Series) -> pd.Series:
    """What the label source holds for each key, indexed by the key's position."""
    assert job.label_source
    key, label = str(keys.name), label_name(job)
    find_column(job.label_source.columns, label, f"The label_source of {job.monitor.name}")
    table = job.label_source.lookup(key, keys.dropna().unique(), [label])
    found = pd.DataFrame({"key": _texts(table[key]), "cell": table[label]}).drop_duplicates()
    rows = pd.DataFrame({"key": _texts(keys), "row": range(len(keys))})
    return rows.merge(found, on="key").set_index("row")["cell"].sort_index().rename(label)


def _texts(keys: pd.Series) -> pd.Series:
    return pd.Series(as_keys(from_series(keys)).to_pylist(), index=keys.index, dtype=object)
