"""Is the number of rows usual for this window, given its weekday and hour?"""

from calendar import FRIDAY
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from math import exp, log, sqrt
from statistics import median

import pandas as pd

from driftline.results.check import ROW_COUNT, Change, Course, Culprit, Status
from driftline.results.history import Window

TOO_FEW, TOO_MANY = 0.4, 1.75  # times the expected number; holidays and storms stay between these
_SPREADS = 4  # on a table of uneven volume, the limits widen to this many usual deviations
_LEAST_WINDOWS = 3
_YEAR_END = 0.5  # times the lower limit: trade ebbs further then than on any holiday that recent windows have seen


@dataclass(frozen=True)
class Volume:
    expected: float
    least: float
    most: float


def usual_volume(window: Window, counts: Mapping[Window, int]) -> Volume | None:
    """None if the past is too short to tell."""
    if len(counts) < _LEAST_WINDOWS or _is_first_of_its_kind(window, counts):
        return None
    peers = _peers(window, counts)
    expected = median(peers)
    surprises = [abs(log((count + 1) / (median(_peers(past, counts)) + 1))) for past, count in counts.items()]
    reach = exp(_SPREADS * 1.48 * median(surprises))  # 1.48 turns a median deviation into a standard one
    chance = _SPREADS * sqrt(expected)
    ordinary = {past: count for past, count in counts.items() if not _is_year_end(past)}
    quietest = min(peers if _is_year_end(window) else _peers(window, ordinary) or peers)
    least = min(expected * TOO_FEW, expected / reach, expected - chance, quietest * 0.75)
    if _is_year_end(window):
        least *= _YEAR_END
    busiest = max(peers if len(peers) > 1 else counts.values())  # a lone peer may be the table's part of a first day
    most = max(expected * TOO_MANY, expected * reach, expected + chance + _SPREADS**2, busiest * 1.25)
    # However uneven the table, a window that always has rows must have some.
    return Volume(expected, max(least, float(min(peers) > 0 and expected > chance)), most)


def volume_fault(window: Window, frame: pd.DataFrame, rows: int, counts: Mapping[Window, int]) -> Culprit | None:
    if (usual := usual_volume(window, counts)) is None:
        return None
    usually = f"where about {usual.expected:,.0f} are usual"
    if rows < usual.least:
        sentence = f"Only {rows:,} rows arrived, {usually}" if rows else f"No rows arrived, {usually}"
    elif rows > usual.expected * 1.25 and _is_loaded_twice(frame):
        sentence = f"Every row seems to be loaded twice: {rows:,} arrived, {usually}"
    elif rows > usual.most and usual.expected:
        sentence = f"{rows:,} rows arrived, {usually}"
    else:
        return None
    course = Course("rows", (*(past.start for past in counts), window.start), (*counts.values(), rows))
    return Culprit(ROW_COUNT, Status.BROKEN, Change.ROW_COUNT, sentence, course=course)


def _is_first_of_its_kind(window: Window, counts: Mapping[Window, int]) -> bool:
    """A first quiet hour or Sunday that is called broken would never become the usual, and so be broken every time."""

    def kind(start: datetime) -> tuple[time, int]:
        return start.time(), max(start.weekday(), FRIDAY)  # working days are alike

    is_young = window.start - min(past.start for past in counts) < timedelta(weeks=1)
    return is_young and all(kind(past.start) != kind(window.start) for past in counts)


def _is_year_end(window: Window) -> bool:
    """Whether the window touches the days from 24 December to 6 January."""
    year = (window.start - timedelta(days=6)).year
    return window.end > datetime(year, 12, 24, tzinfo=window.start.tzinfo)


def _peers(window: Window, counts: Mapping[Window, int]) -> list[int]:
    """The counts of the other windows that are most like this one."""
    others = [(past.start, count) for past, count in counts.items() if past != window]
    same_hour = [(start, count) for start, count in others if start.time() == window.start.time()]
    same_day = [(start, count) for start, count in same_hour if start.weekday() == window.start.weekday()]
    # In a table's first weeks, one Sunday says more of the next than six working days do.
    group = same_day or same_hour or others
    return [count for _, count in group]


def _is_loaded_twice(frame: pd.DataFrame) -> bool:
    """Rows that repeat by nature come in odd numbers too."""
    copies = pd.util.hash_pandas_object(frame, index=False).value_counts()
    return len(copies) >= 20 and bool((copies % 2 == 0).mean() > 0.95)
