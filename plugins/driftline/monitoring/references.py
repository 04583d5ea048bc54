"""What one window of one segment is held against."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import pandas as pd

from driftline.config.windows import DAY
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.samples import Sample, sample_of, samples_of, stack, trailing_windows
from driftline.results.check import ROW_COUNT
from driftline.results.history import Night, Window
from driftline.sources.names import match_names

_WEEKS_OF_PEERS = 4


@dataclass(frozen=True)
class Past:
    """A monitor's past as it stood on one night. Nothing later can show through it."""

    job: Job
    window: Window
    segment: str | None = None

    @cached_property
    def journal(self) -> Journal:
        return Journal.of(self.job.history, self.window)

    @cached_property
    def nights(self) -> list[Night]:
        return self.job.history.nights.all(until=self.window.end - timedelta(seconds=1))

    @cached_property
    def broken(self) -> list[Window]:
        return self.journal.broken_windows(self.nights, self.segment)

    @cached_property
    def trailing(self) -> list[Window]:
        return trailing_windows(self.job, self.window, self.broken, self.job.monitor.reference.windows)

    @cached_property
    def pinned(self) -> Window | None:
        """The pinned dates, as far as they lie before this night."""
        pin, calendar = self.job.monitor.reference, self.job.monitor.calendar
        if pin.start is None or pin.end is None:
            return None
        return Window(*(min(calendar.moment(bound), self.window.start) for bound in (pin.start, pin.end)))

    @cached_property
    def volume_windows(self) -> list[Window]:
        """The trailing windows and, as those of a few hours span no week, this hour in earlier weeks."""
        calendar, windows = self.job.monitor.calendar, set(self.trailing)
        if calendar.length < DAY:
            wall = self.window.end.replace(tzinfo=None)
            peers = [calendar.window_at(wall - timedelta(weeks=week + 1)) for week in range(_WEEKS_OF_PEERS)]
            windows |= {peer for peer in peers if not any(map(peer.overlaps, self.broken))}
        since = self.journal.normal_since.get(ROW_COUNT)
        return sorted((past for past in windows if not since or past.start >= since), key=lambda past: past.start)

    def counts(self) -> dict[Window, int]:
        return {sample.window: sample.total for sample in samples_of(self.job, self.volume_windows, self.segment)}

    def references(self, current: pd.DataFrame) -> list[pd.DataFrame]:
        """The reference, and then a shorter one for each group of columns whose normal began within it.

        Each column stands in one of the frames only, beside the time and the entity.
        """
        job, monitor = self.job, self.job.monitor
        recent = samples_of(job, self.trailing, self.segment)
        if self.pinned:
            broken = list(filter(self.pinned.overlaps, self.broken))
            pinned = sample_of(
                job, self.pinned, self.segment, scale=monitor.reference.windows, state=str([old.key for old in broken])
            )
            main, begins = job.outside(stack([pinned], current), broken), self.pinned.start
        else:
            main, begins = stack(recent, current), recent[0].window.start if recent else self.window.start
        main = main.drop(columns=list(self.journal.retired), errors="ignore")
        keys = [name for name in (monitor.time_column, monitor.entity_column) if name and name in main]
        starts = ({} if self.pinned else _first_seen(recent, current)) | self.journal.normal_since
        groups: dict[datetime, list[str]] = {}
        for column, since in starts.items():
            if since > begins and column in main and column not in keys and column not in monitor.non_features:
                groups.setdefault(since, []).append(column)
        shorter = [
            stack([s for s in recent if s.window.start >= since], current).reindex(columns=[*keys, *columns])
            for since, columns in groups.items()
        ]
        return [main.drop(columns=[column for columns in groups.values() for column in columns]), *shorter]


def _first_seen(samples: list[Sample], current: pd.DataFrame) -> dict[str, datetime]:
    """When each column appeared. The windows before that do not show it as empty."""
    first: dict[str, datetime] = {}
    for sample in reversed(samples):
        if sample.total:
            first |= dict.fromkeys(match_names(sample.frame.columns, current.columns), sample.window.start)
    return first
