"""The column-by-night heat map."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from driftline.results.check import Status
from driftline.results.history import Night

MAX_ROWS = 20


@dataclass(frozen=True)
class Cell:
    night: Night
    score: float | None  # history keeps only each night's highest scores
    flagged: Status | None


def heat_map(nights: Sequence[Night]) -> dict[str, list[Cell]]:
    """The columns flagged most recently, then those that came nearest their limit most often."""
    # Broken comes last, to win where segments disagree about a column.
    flags = [
        {flag.column: flag.status for flag in sorted(night.flags, key=lambda flag: flag.status == Status.BROKEN)}
        for night in nights
    ]
    warmth: Counter[str] = Counter()
    for night in nights:
        warmth.update({column: min(score, 1) for column, score in night.scores.items()})
    flagged = [flag.column for night in reversed(nights) for flag in night.flags]
    columns = list(dict.fromkeys([*flagged, *(column for column, _ in warmth.most_common(MAX_ROWS))]))[:MAX_ROWS]
    return {
        column: [
            Cell(night, night.scores.get(column), found.get(column)) for night, found in zip(nights, flags, strict=True)
        ]
        for column in columns
    }
