"""Each window is read from the source once. Later nights build their reference from its stored sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import dropwhile, islice

import pandas as pd

from driftline.monitoring.job import Job, thinned
from driftline.results.history import Window
from driftline.sources.base import Rows
from driftline.sources.names import match_columns

SAMPLE_ROWS, SAMPLE_CELLS = 5_000, 500_000


@dataclass(frozen=True)
class Sample:
    window: Window
    frame: pd.DataFrame
    total: int


def keep_sample(job: Job, window: Window, segment: str | None, rows: Rows) -> None:
    frame = thinned(rows.frame, job.row_limit(SAMPLE_ROWS, SAMPLE_CELLS), job.monitor.seed)
    _keep(job, Sample(window, frame, rows.total), _origin(job, window, segment))


def sample_of(job: Job, window: Window, segment: str | None = None, *, scale: int = 1, state: str = "") -> Sample:
    """`scale` is the number of ordinary samples that this one stands in for. A new `state` has it read again."""
    origin = _origin(job, window, segment) + state
    if (window, origin) in job.memo:
        return job.memo[window, origin]
    if data := job.history.artifacts.sample(window, origin):
        frame = pd.read_parquet(BytesIO(data))
        total, frame.attrs = frame.attrs["total"], {}
        if total:  # rows may since have come to an empty window
            return job.memo.setdefault((window, origin), Sample(window, frame, total))
    rows = job.read(window, job.row_limit(SAMPLE_ROWS, SAMPLE_CELLS) * scale, segment=segment)
    return _keep(job, Sample(window, rows.frame, rows.total), origin)


def trailing_windows(job: Job, window: Window, broken: Sequence[Window], count: int) -> list[Window]:
    """The last windows before this one that were not broken, oldest first."""
    sound = (earlier for earlier in job.monitor.calendar.before(window) if not any(map(earlier.overlaps, broken)))
    return list(islice(sound, count))[::-1]


def samples_of(job: Job, windows: Iterable[Window], segment: str | None = None) -> list[Sample]:
    """Leaves out the windows from before the first row."""
    return list(dropwhile(lambda sample: not sample.total, (sample_of(job, window, segment) for window in windows)))


def stack(samples: Iterable[Sample], like: pd.DataFrame, rows_each: int | None = None) -> pd.DataFrame:
    """One frame, with the headers of `like` where they differ only in case or spaces."""
    frames = [match_columns(sample.frame, like.columns) for sample in samples if len(sample.frame)]
    frames = [thinned(frame, rows_each, seed=0) if rows_each else frame for frame in frames]
    return pd.concat(frames, ignore_index=True) if frames else like.iloc[:0]


def prune_samples(job: Job, keep: Sequence[Window]) -> None:
    job.history.artifacts.prune_samples({window.key for window in keep})
    for key in [key for key, value in job.memo.items() if isinstance(value, Sample) and value.window not in keep]:
        del job.memo[key]


def _keep(job: Job, sample: Sample, origin: str) -> Sample:
    stored = sample.frame.copy(deep=False)
    stored.attrs = {"total": sample.total}
    job.history.artifacts.save_sample(sample.window, origin, stored.to_parquet(index=False))
    job.memo[sample.window, origin] = sample
    return sample


def _origin(job: Job, window: Window, segment: str | None) -> str:
    # The source's place is left out: a templated path differs every night, and still is the same table.
    monitor = job.monitor
    return repr((window.start.isoformat(), monitor.time_column, segment and monitor.segment_by, segment))
