"""Getting a monitor started: settings proposed from a look at the data, and a trial of settings before deployment."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from functools import partial

import pandas as pd

from driftline.config.check import CheckOptions
from driftline.config.monitor import Monitor
from driftline.config.windows import DAY
from driftline.drift.columns import set_aside_reasons
from driftline.drift.inputs import LEAST_ROWS
from driftline.errors import ConfigError, DataError, TooLittleDataError
from driftline.monitoring.checking import segments_of
from driftline.monitoring.job import Job
from driftline.monitoring.labels import label_name, labels_due_by, read_labelled
from driftline.monitoring.retraining import training_arguments
from driftline.results.history import Window
from driftline.sources.base import Connections
from driftline.sources.open import open_source
from driftline.training.leaks import giveaways
from driftline.training.rows import read_rows

ENOUGH_ROWS = 200
"""A window with fewer gets a verdict, but a blunt one."""

_NAMED_LIKE_A_TIME = re.compile(r"date|time|^(ts|dt|ds|day)$|_(at|ts|on)$", re.IGNORECASE)
_LOOKED_AT = timedelta(weeks=8)
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 2_000_000


@dataclass(frozen=True)
class Survey:
    """What a monitor would find in its source."""

    extent: Window
    columns: int
    rows_a_day: float  # on a quiet one of the latest days
    set_aside: dict[str, str]
    positive_share: float | None
    warnings: tuple[str, ...]

    @property
    def needs_weeks(self) -> bool:
        return self.rows_a_day < ENOUGH_ROWS

    def lines(self) -> list[str]:
        return [
            f"{self.columns:,} columns, with rows from {self.extent.start:%Y-%m-%d} to {self.extent.end:%Y-%m-%d}.",
            *([] if self.positive_share is None else [f"{self.positive_share:.1%} of the labels are positive."]),
            *(f"Set aside: {name} ({reason})" for name, reason in self.set_aside.items()),
            *(f"Warning: {warning}." for warning in self.warnings),
        ]


def guess_time_column(monitor: Monitor, connections: Connections | None) -> str:
    """The one column that is named like a time and reads as one."""
    connect = partial(open_source, monitor.source, timezone=monitor.timezone, connections=connections)
    header, found = connect(time_column=None).columns, []
    for name in filter(_NAMED_LIKE_A_TIME.search, header):
        with suppress(DataError):
            found += [name] if connect(time_column=name).extent() else []
    if len(found) != 1:
        choices = ", ".join(found or header[:20])
        raise ConfigError(f"Which column holds each row's time? Name it with --time-column. There are {choices}")
    return found[0]


def survey(job: Job) -> Survey:
    """Read the latest weeks as a nightly run would. Raises what that run would raise, and writes nothing."""
    monitor = job.monitor
    job.require_columns()
    require_named_columns(job)
    if (extent := job.source.extent()) is None:
        raise DataError(f"The source holds no row with a time in {monitor.time_column!r}")
    first, last = map(monitor.calendar.moment, extent)
    recent = Window(max(first, last - _LOOKED_AT), last + timedelta(seconds=1))
    limit = job.row_limit(_SAMPLE_ROWS, _SAMPLE_CELLS)
    rows = job.read(recent, limit)
    segments_of(job, monitor.calendar.window_at(last))

    frame = rows.frame.drop(columns=[name for name in job.unchecked() if name != monitor.time_column], errors="ignore")
    reasons = set_aside_reasons(frame, job.check_options(frame.columns, recent)) | job.unchecked()
    days = frame.set_index(monitor.time_column).resample("D").size() * rows.total / len(frame)
    rows_a_window = float(days.mean() * (monitor.calendar.length / DAY))
    warnings = []
    if rows.untimed:
        warnings.append(f"{rows.untimed:,} rows have no {monitor.time_column}, and so belong to no window")
    if rows_a_window < LEAST_ROWS:
        warnings.append(f"A window holds about {rows_a_window:.0f} rows, too few for a verdict. Lengthen `window`")

    share = None
    if monitor.label_column and (due := labels_due_by(job, recent)) > first:
        labelled = read_labelled(job, Window(first, due), limit, labels_only=not monitor.trains)
        labels = labelled[label_name(job)].dropna()
        share = float(labels.mean()) if len(labels) else None
        warnings += [
            f"{name} alone gives the label away. If it is known only after the outcome, list it under `ignore`"
            for name in (_giveaways(job, labelled) if monitor.trains else ())
        ]
    if monitor.trains and share in (None, 0, 1):
        warnings.append(f"{monitor.label_column} does not hold both classes yet, so no model can be trained")
    set_aside = {str(name): reason for name, reason in reasons.items()}
    quiet_day = float(days.quantile(0.25))
    return Survey(Window(first, last), len(job.header()), quiet_day, set_aside, share, tuple(warnings))


def _giveaways(job: Job, labelled: pd.DataFrame) -> list[str]:
    options = CheckOptions(**training_arguments(job, labelled))
    try:
        return giveaways(read_rows(labelled, options, None)[0])
    except TooLittleDataError:
        return []


def require_named_columns(job: Job) -> None:
    """A typo under `ignore` lets a model learn that column. A nightly run lets it pass, since columns get dropped."""
    monitor, header = job.monitor, job.header()
    for key, names in (("ignore", monitor.ignore), ("column_types", monitor.column_types)):
        for name in names:
            if name not in header:
                close = get_close_matches(name, header, n=1)
                advice = f"Did you mean {close[0]!r}?" if close else "Remove it"
                raise ConfigError(f"{key}: the source has no column {name!r}. {advice}")
