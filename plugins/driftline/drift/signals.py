"""What a test of the columns reports, and the words that it uses."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import log10

import numpy as np

from driftline.drift.values import Array
from driftline.results.check import Change, Culprit, Status


@dataclass(frozen=True)
class Finding:
    change: Change
    predicate: str  # the sentence, after the column's name
    broken: bool = False
    routine: bool = False  # the column does this every night, only less

    def about(self, column: Hashable) -> Culprit:
        status = Status.BROKEN if self.broken else Status.DRIFT
        return Culprit(column, status, self.change, f"`{column}` {self.predicate}")


@dataclass(frozen=True)
class Signal:
    """One test of every column."""

    scores: Array  # above 1, a column is flagged
    explain: Callable[[int], Finding]
    measure: str
    course: Callable[[int], Array]  # a column's measure, night by night


def percent(share: float) -> str:
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"


def rows(share: float, noun: str = "row") -> str:
    return f"every {noun}" if share > 1 - 1e-9 else f"{percent(share)} of {noun}s"


def usually(share: float) -> str:
    return f"(usually {percent(share) if share > 1e-6 else 'none'})"


def number(value: float) -> str:
    if abs(value) >= 1e29:
        return "infinity" if value > 0 else "minus infinity"
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def numbers(first: float, second: float) -> tuple[str, str]:
    """With as many digits as it takes to tell them apart."""
    if first == second or number(first) != number(second):
        return number(first), number(second)
    return np.format_float_positional(np.float32(first), trim="-"), np.format_float_positional(
        np.float32(second), trim="-"
    )


def size(factor: float, tolerance: float = 0.35) -> str:
    """ "100 times" or "1/100 of". Near a power of ten, that is the likely cause."""
    times = max(factor, 1 / factor)
    power = round(log10(times))
    times = 10.0**power if abs(log10(times) - power) < tolerance else float(f"{times:.2g}")
    return f"{number(times)} times" if factor > 1 else f"1/{number(times)} of"


def quoted(label: str) -> str:
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in label[:41])
    return f'"{text[:40]}…"' if len(label) > 40 else f'"{text}"'
