"""Cut the reference into nights as long as the current window, and sample the rows to look at."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift.values import Array, as_times
from driftline.results.check import Extent

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
MAX_NIGHTS = 400
THIN = 20  # a night with fewer rows says too little of what is usual
LEAST_SAMPLE = 120
_WIDE = 100  # beyond this many columns, fewer rows are drawn


@dataclass(frozen=True)
class Nights:
    """Row positions, each night's in time order. With no usable times, the whole reference is one night."""

    reference: list[Array]
    current: Array
    starts: tuple[datetime, ...]  # of each night and then of the current window; empty with no usable times
    extents: tuple[Extent, Extent]


def cut(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> Nights:
    def sample(rows: Array, limit: int | None, salt: int) -> Array:
        # Seeded by the night, so that tomorrow's check draws the same rows from it and can reuse what it learned.
        rng = np.random.default_rng([options.seed, salt % 2**63])
        return rng.choice(rows, min(len(rows), limit or len(rows)), replace=False)

    most = options.max_rows and int(options.max_rows * np.clip(_WIDE / max(reference.shape[1], 1), 0.25, 1))
    new_rows = sample(np.arange(len(current)), most, 1)
    extents = Extent(len(reference)), Extent(len(current))
    if options.time_column is not None and len(reference) and len(current):
        old, new = as_times(reference[options.time_column]), as_times(current[options.time_column])
        extents = _extent(old), _extent(new)
        if extents[0].start and extents[1].start:
            zone = _zone(old, new, options)
            old, new = _wall_clock(old, zone), _wall_clock(new, zone)
            anchor, period = _period(old, new, options, zone)
            if nights := _group(old, anchor, period):
                limit = most and max(most // len(nights), LEAST_SAMPLE)
                drawn = [_by_time(sample(rows, limit, start.value), old) for start, rows in nights.items()]
                starts = pd.DatetimeIndex([*nights, anchor])
                starts = starts.tz_localize(zone, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward")
                return Nights(drawn, _by_time(new_rows, new), tuple(starts.to_pydatetime()), extents)
    return Nights([sample(np.arange(len(reference)), most, 0)], new_rows, (), extents)


def _extent(times: pd.DatetimeIndex) -> Extent:
    first, last = times.min(), times.max()
    if pd.isna(first):
        return Extent(len(times))
    return Extent(len(times), first.to_pydatetime(warn=False), last.to_pydatetime(warn=False))


def _zone(old: pd.DatetimeIndex, new: pd.DatetimeIndex, options: CheckOptions) -> object:
    """The zone on whose wall clock a day is always 24 hours long."""
    if new.tz and options.window and isinstance(options.window.start.tzinfo, ZoneInfo):
        return options.window.start.tzinfo
    return new.tz or old.tz


def _wall_clock(times: pd.DatetimeIndex, zone: object) -> pd.DatetimeIndex:
    return times.tz_convert(zone).tz_localize(None) if times.tz else times


def _period(
    old: pd.DatetimeIndex, new: pd.DatetimeIndex, options: CheckOptions, zone: object
) -> tuple[pd.Timestamp, pd.Timedelta]:
    """Where the current window starts, and how long a night is."""
    if options.window:
        start, end = pd.Timestamp(options.window.start), pd.Timestamp(options.window.end)
        length = end - start
        start = (start.tz_convert(zone) if start.tz and zone else start).tz_localize(None)
        return start, length.round("D") if length >= 23 * HOUR else length
    # A few stray timestamps must not stretch the window.
    first, last = pd.Series(new[:: 1 + len(new) // 5_000]).quantile([0.005, 0.995], interpolation="nearest")
    first, last = (new.min(), new.max()) if pd.isna(first) else (first, last)
    if last - first.floor("h") < 12 * HOUR and last != first.normalize():
        hours = next(hours for hours in (1, 2, 3, 4, 6, 8, 12) if last - first.floor("h") < hours * HOUR)
        return first.floor("h"), hours * HOUR
    days = (last - first).days + 1
    anchor = first.normalize() if last < first.normalize() + days * DAY else first.floor("h")
    days = 7 if 4 <= days <= 7 else days  # a working week
    available = (old.max() - old.min()).days + 1
    # Shorter nights vary more than the window does, which errs on the quiet side and beats having none to learn from.
    return anchor, DAY * (days if available >= 7 * days else min(days, max(1, available // 14)))


def _group(times: pd.DatetimeIndex, anchor: pd.Timestamp, period: pd.Timedelta) -> dict[pd.Timestamp, Array]:
    """The rows of each night that holds enough of them, by its start."""
    rows = np.flatnonzero(times.notna())
    offsets = times.to_numpy()[rows] - anchor.to_datetime64()
    while True:
        number = offsets // period.to_timedelta64()
        order = np.argsort(number, kind="stable")
        firsts = np.flatnonzero(np.diff(number[order], prepend=number[order[0]] - 1))
        sizes = np.diff(firsts, append=len(rows))
        if sizes[sizes >= THIN].sum() >= 0.7 * len(rows) or len(firsts) <= 2:
            break
        period *= 2
    # Slivers, such as the hour that a change of the clocks leaves beside a gap, are not nights.
    full = np.flatnonzero(sizes >= max(THIN, 0.1 * np.median(sizes)))
    full = full[np.linspace(0, len(full) - 1, min(len(full), MAX_NIGHTS)).round().astype(int)]
    return {
        anchor + int(number[order[first]]) * period: rows[order[first : first + size]]
        for first, size in zip(firsts[full], sizes[full], strict=True)
    }


def _by_time(rows: Array, times: pd.DatetimeIndex) -> Array:
    """The rows come shuffled, so ties fall in random order and the frame's own order counts for nothing."""
    return rows[np.argsort(times.to_numpy()[rows], kind="stable")]
