"""Axes: a range of values, and round ticks along it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

# As much as fits side by side on a phone.
MAX_TICKS, MAX_CHARACTERS = 6, 38
HOUR, DAY = 3600, 86_400
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    def place(self, value: float) -> float:
        """How far along the axis a value lies, in percent. Values beyond an end stay at that end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)


def number_axis(
    label: str, values: Iterable[float | None], *, shares: bool = False, steps: int = MAX_TICKS - 1
) -> Axis:
    """Cover the values from one round number to another."""
    # Ranges wider than this overflow a float.
    known = [min(max(value, -1e300), 1e300) for value in values if value is not None and math.isfinite(value)] or [0]
    low, high = min(known), max(known)
    if high - low <= max(abs(high) * 1e-12, 1e-300):
        low, high = (low - abs(low) / 10, high + abs(high) / 10) if abs(high) > 1e-290 else (0, 1)
    step = _round_step((high - low) / steps)
    # The slack keeps 0.3 / 0.1 from costing a tick.
    marks = [index * step for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    labels = [f"{mark * 100:.6g}%" for mark in marks] if shares else _spell(marks, exact=True)
    return Axis(label, marks[0], marks[-1], tuple(zip(marks, labels, strict=True)))


def unit_axis(label: str) -> Axis:
    return number_axis(label, (0, 1))


def bin_axis(label: str, edges: Sequence[float]) -> Axis:
    """Bin i spans i to i + 1 whatever its width, so that one far outlier cannot squeeze the rest."""
    bins = len(edges) - 1
    widths = [right - left for left, right in pairwise(edges)]
    if math.isfinite(sum(widths)) and min(widths) > 0.99 * max(widths):
        ticks = number_axis(label, edges, steps=MAX_TICKS + 1).ticks  # the outer two mostly fall outside
        marks = [((mark - edges[0]) / widths[0], text) for mark, text in ticks]
        return Axis(label, 0, bins, _thinned([(at, text) for at, text in marks if -1e-6 <= at <= bins + 1e-6]))
    shown = range(0, bins + 1, math.ceil(bins / (MAX_TICKS - 1)))
    labels = _spell([edges[index] for index in shown], exact=False)
    return Axis(f"{label} (bins of unequal width)", 0, bins, _thinned(list(zip(shown, labels, strict=True))))


def clock(when: datetime) -> float:
    """A time's place on a time axis. It goes by the local clock, so that ticks fall on local midnights."""
    return when.replace(tzinfo=UTC).timestamp()


def time_axis(times: Iterable[datetime]) -> Axis:
    places = [clock(when) for when in times]
    low, high = min(places), max(places)
    if low == high:
        low, high = low - DAY, high + DAY
    first, last = _time(low), _time(high)
    years = f"{first.year}" if first.year == last.year else f"{first.year} to {last.year}"
    gap = (high - low) / (MAX_TICKS - 1)
    if gap > 21 * DAY:
        months = next((step for step in (1, 2, 3, 6, 12, 24, 60, 120, 600) if step * 31 * DAY >= gap), 24_000)
        indexes = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
        marks = [datetime(index // 12, index % 12 + 1, 1) for index in indexes if index % months == 0]
        ticks = [(clock(mark), f"{mark.year}" if mark.month == 1 else f"{mark:%b}") for mark in marks]
    else:
        steps = (60, 600, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY, 21 * DAY)
        step = next(step for step in steps if step >= gap)
        marks = [_time(index * step) for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        ticks = [(clock(mark), f"{mark:%H:%M}" if clock(mark) % DAY else f"{mark:%b} {mark.day}") for mark in marks]
    return Axis(f"date, {years}", low, high, tuple(tick for tick in ticks if tick[0] >= low))


def _thinned(ticks: Sequence[tuple[float, str]]) -> tuple[tuple[float, str], ...]:
    """Skip ticks until their labels fit side by side."""
    characters = len(ticks) * max((len(text) + 1 for _, text in ticks), default=0)
    return tuple(ticks[:: 1 + characters // MAX_CHARACTERS])


def _time(place: float) -> datetime:
    return EPOCH + timedelta(seconds=place)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def _spell(marks: Sequence[float], *, exact: bool) -> list[str]:
    """The shortest labels that tell the marks apart."""
    for digits in range(13 if exact else 3, 17):
        labels = [_short(mark, digits) for mark in marks]
        if len(set(labels)) == len(set(marks)):
            break
    return labels


def _short(value: float, digits: int) -> str:
    for size, unit, least in ((1e12, "T", 1e12), (1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if least <= abs(value) < 1e15:
            return _short(value / size, digits) + unit
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:.15g}".replace("e-0", "e-").replace("inf", "\N{INFINITY}")
