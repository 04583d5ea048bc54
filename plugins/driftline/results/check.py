"""What one comparison of two windows found."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic_core import to_jsonable_python

ROW_COUNT = "(row count)"
"""Stands in for a column's name where the number of rows is what changed."""


class Status(StrEnum):
    OK = "ok"
    DRIFT = "drift"
    BROKEN = "broken"
    TOO_LITTLE_DATA = "too_little_data"

    @property
    def alert(self) -> bool:
        return self in (Status.DRIFT, Status.BROKEN)


class Change(StrEnum):
    """What happened to a flagged column."""

    MOVED = "moved"
    RELATION = "relation"  # looks as usual alone, but no longer follows the other columns
    NEW_VALUES = "new_values"
    GONE = "gone"
    RETYPED = "retyped"
    EMPTIED = "emptied"
    STUCK = "stuck"
    RESCALED = "rescaled"
    OUT_OF_RANGE = "out_of_range"
    ROW_COUNT = "row_count"


@dataclass(frozen=True)
class Curve:
    """A line of at most about a hundred points."""

    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Histogram:
    """Shares of each window's rows, over shared bins (`edges`, one more than shares) or categories (`labels`)."""

    reference: tuple[float, ...]
    current: tuple[float, ...]
    edges: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Course:
    """One measure of a column night by night. The last point is the current window."""

    measure: str  # an axis label, such as "median" or "share of empty rows"
    starts: tuple[datetime, ...]
    values: tuple[float | None, ...]


@dataclass(frozen=True)
class Culprit:
    column: Hashable
    status: Status
    change: Change
    sentence: str  # plain text that quotes the column in backticks, with no full stop
    histogram: Histogram | None = None
    course: Course | None = None
    dependence: float | None = None  # the share of the champion's reliance that rests on this column


@dataclass(frozen=True)
class ColumnScore:
    """How one compared column fared."""

    column: Hashable
    kind: str  # "number" or "category"
    score: float  # distance from the usual, where 1 is the limit
    importance: float  # its share of what tells the windows apart
    steady: bool  # False if it moves every night, and is judged against its own range only
    missing_reference: float
    missing_current: float


@dataclass(frozen=True)
class Extent:
    """The size of a window and, with a time column, its first and last moment."""

    rows: int
    start: datetime | None = None
    end: datetime | None = None


@dataclass(frozen=True)
class HeldOut:
    """The classifier's answers on rows that it did not learn from."""

    roc: Curve
    scores: Histogram  # probability of "current", from 0 to 1
    errors: Histogram  # that probability's distance from the truth, from 0 to 1


@dataclass(frozen=True)
class CheckResult:
    """The verdict on a current window. Numbers that could not be computed are None, never NaN."""

    status: Status
    summary: str  # the verdict in one sentence
    reference: Extent
    current: Extent
    auc: float | None = None
    auc_threshold: float | None = None
    p_value: float | None = None
    usual_auc: tuple[float, float] | None = None  # the range of the reference's own nights
    auc_course: Course | None = None
    culprits: tuple[Culprit, ...] = ()  # most important first
    columns: tuple[ColumnScore, ...] = ()
    set_aside: dict[Hashable, str] = field(default_factory=dict)
    new_columns: tuple[Hashable, ...] = ()
    held_out: HeldOut | None = None
    learned: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # for the next night to reuse

    @property
    def alert(self) -> bool:
        return self.status.alert

    @property
    def drifting_features(self) -> list[Hashable]:
        return [culprit.column for culprit in self.culprits if culprit.change is not Change.ROW_COUNT]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON values."""
        fields = {name: value for name, value in asdict(self).items() if name != "learned"}
        derived = {"status": self.status, "alert": self.alert, "drifting_features": self.drifting_features}
        return to_jsonable_python(derived | fields, fallback=str)
