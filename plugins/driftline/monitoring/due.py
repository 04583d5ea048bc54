"""The labels that are known on one night."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

import pandas as pd

from driftline.errors import DataError
from driftline.monitoring.actions import LABELS
from driftline.monitoring.label_guard import LASTING_WINDOWS, USUAL_WINDOWS, faulty_windows, is_lull, label_fault
from driftline.monitoring.labels import count_labels, label_name, labels_due_by, read_labelled
from driftline.monitoring.references import Past
from driftline.results.history import LabelCount, Window

_ROWS, _CELLS = 20_000, 5_000_000
_COUNTED_ROWS = 200_000


@dataclass(frozen=True)
class DueLabels:
    window: Window  # the newest whose labels are all due
    count: LabelCount
    fault: str | None
    newest: pd.DataFrame  # that window's labelled rows, if they can be trusted
    past: Past
    unusable: list[Window]
    _read: dict[datetime, pd.DataFrame] = field(default_factory=dict)

    def since(self, start: datetime) -> pd.DataFrame:
        """A sample of the labelled rows from this moment on, less those of broken nights and faulty labels."""
        job, end = self.past.job, labels_due_by(self.past.job, self.past.window)
        if start >= end or self.fault:
            return self.newest.iloc[:0]
        if start not in self._read:
            limit = max(job.row_limit(_ROWS, _CELLS), 4 * job.monitor.retrain.min_new_labels)
            self._read[start] = self.newest.iloc[:0]
            with suppress(DataError):  # garbled labels count as none, and were reported on their night
                rows = read_labelled(job, Window(start, end), limit)
                self._read[start] = job.outside(rows, self.unusable).dropna(subset=label_name(job))
        return self._read[start]


def due_labels(past: Past, broken_tonight: bool) -> DueLabels:
    job = past.job
    window = job.monitor.calendar.window_at(labels_due_by(job, past.window))
    broken = [*past.broken, *([past.window] if broken_tonight else [])]
    # After label_delay is raised, a window comes due again. Its latest count stands.
    faults = {night.labels.window: night.label_fault for night in past.nights if night.labels}
    unusable = [*broken, *(old for old, fault in faults.items() if fault and not past.journal.excuses(LABELS, old))]
    try:
        rows = read_labelled(job, window, job.row_limit(_ROWS, _CELLS))
        (count,) = count_labels(job, rows, [window])
        usual = _usual(past, window, unusable)
        cannot_tell = any(map(window.overlaps, broken)) or is_lull(count, usual)
        fault = _standing_fault(past) if cannot_tell else label_fault(count, usual)
    except DataError as error:  # the check of the other columns still stands
        rows = pd.DataFrame({job.monitor.time_column: pd.to_datetime([], utc=True), label_name(job): []})
        count, fault = LabelCount(window, 0, 0, 0), str(error).rstrip(".")
    trusted = rows.iloc[:0] if fault else job.outside(rows, broken).dropna(subset=label_name(job))
    return DueLabels(window, count, fault, trusted, past, unusable)


def _standing_fault(past: Past) -> str | None:
    """A fault lasts until labels show that it is over, or until it is accepted."""
    last = past.nights[-1] if past.nights else None
    return last.label_fault if last and last.labels and not past.journal.excuses(LABELS, last.labels.window) else None


def _usual(past: Past, window: Window, unusable: list[Window]) -> list[LabelCount]:
    """The counts of earlier nights. A young monitor tops them up from the source."""
    job, since = past.job, past.journal.normal_since.get(LABELS)
    counts = list({night.labels.window: night.labels for night in past.nights if night.labels}.values())
    if sum(count.window not in unusable for count in counts) < LASTING_WINDOWS:
        first = counts[0].window if counts else window
        older = list(islice(job.monitor.calendar.before(first), USUAL_WINDOWS))[::-1]
        rows = read_labelled(job, Window(older[0].start, older[-1].end), _COUNTED_ROWS, labels_only=True)
        found = count_labels(job, rows, older)
        unusable = [*unusable, *faulty_windows(found, past.journal, first.start)]
        counts = [*found, *counts]
    return [c for c in counts if not any(map(c.window.overlaps, unusable)) and not (since and c.window.start < since)]
