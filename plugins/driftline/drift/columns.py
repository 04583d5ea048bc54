"""Decide which columns are numbers, which are categories, and which must differ between windows anyway."""

import calendar
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from driftline.config.check import CheckOptions
from driftline.config.fields import ColumnType
from driftline.drift.values import Array, as_labels, as_numbers, as_times, factorize, holds_numbers, label

ID = "an id: nearly every row has its own value"
KEY = "an id: it has the name of one, and many values"
CLOCK = "a date or time: it moves on with every window"
COUNTER = "a counter or clock: it only ever grows with time"
TEXT = "free text"
CALENDAR = "a calendar column: it follows the date"
NESTED = "holds lists or mappings"

_GLANCE = 1_000  # rows that suffice to type a column
_DATE = re.compile(r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d{4}-[01]\d$)(\D|$)")
_ID_WORDS = {"id", "uuid", "guid", "key"}
_CODE_WORDS = _ID_WORDS | {"code", "zip", "zipcode", "postcode"}
_LABEL_WORDS = _CODE_WORDS | {"number", "num", "no", "nr", "index", "idx", "flag"}
_CYCLES = {"weekday": 7, "dow": 7, "dayofweek": 7, "weekend": 2, "holiday": 2, "month": 12, "quarter": 4, "season": 4}
_CYCLES |= {"day": 31, "week": 53, "weekofyear": 53, "dayofyear": 366, "doy": 366, "year": 3, "hour": 24}
_DATE_NAMES = {
    name.lower() for names in ("day_name", "day_abbr", "month_name", "month_abbr") for name in getattr(calendar, names)
}


@dataclass(frozen=True)
class Typing:
    kinds: dict[Hashable, ColumnType]  # the columns to compare, of which the current window may lack some
    set_aside: dict[Hashable, str]
    watched: list[Hashable]  # set aside, but not on request, so they must still be there and filled


def set_aside_reasons(frame: pd.DataFrame, options: CheckOptions) -> dict[Hashable, str]:
    """The columns that a check would not compare, each with the reason."""
    return type_columns(frame, frame.iloc[:0], options).set_aside


def type_columns(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> Typing:
    """The reference decides, so that a fault in the current window cannot get its own column set aside."""
    declared: dict[Hashable, str] = dict.fromkeys(options.ignore, "ignored on request")
    declared |= {options.label_column: "the label", options.entity_column: "the entity column"}
    declared |= {options.time_column: "the time column"}
    declared.pop(None, None)
    old, new = _glance(reference), _glance(current)
    clock = None
    if options.time_column is not None and options.time_column in old.columns:
        times = as_times(old[options.time_column])
        if times.notna().any():
            order = np.flatnonzero(times.notna())[times.dropna().argsort()]
            window = as_times(new[options.time_column]).dropna() if len(new) else times[:0]
            old, clock = old.take(order), _Clock(times[order], window)
    present = {name: why for name, why in declared.items() if name in old.columns or name in new.columns}
    typing = Typing({}, present, [name for name in present if name == options.entity_column])
    tonight = dict(new.items())
    for name, cells in old.items():
        if name in declared:
            continue
        if name in options.column_types:
            typing.kinds[name] = options.column_types[name]
            continue
        other = tonight[name] if name in tonight else cells.iloc[:0]
        # A sparse column may show nothing at a glance, and an empty one takes its type from the current window.
        dense = pd.isna(cells.array).sum() < 0.9 * len(cells)
        if not dense:
            cells = _glance(reference[name].dropna())
        column = _Column(str(name), cells if len(cells) else other, other, clock if dense else None)
        if reason := column.reason_to_set_aside():
            typing.set_aside[name] = reason
            typing.watched.append(name)
        else:
            typing.kinds[name] = column.kind
    return typing


def _glance(rows: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    if len(rows) <= _GLANCE:
        return rows
    return rows.take(np.sort(np.random.default_rng(0).choice(len(rows), _GLANCE, replace=False)))


class _Clock:
    """The sorted times of the rows being typed, and those of the current `window`."""

    def __init__(self, times: pd.DatetimeIndex, window: pd.DatetimeIndex) -> None:
        self.times, self.window = times, window
        self.days = times.tz_localize(None).to_numpy().astype("datetime64[D]").astype(int)
        self.hours = times.hour.to_numpy()
        parts = (times.day_of_week, times.day_of_week + 1, (times.day_of_week + 1) % 7, (times.day_of_week + 1) % 7 + 1)
        self.parts = np.array([*parts, times.day, times.day_of_year, times.month, times.year, times.hour])

    def spells(self, numbers: Array) -> bool:
        """Whether the numbers are a part of the date, such as its month."""
        # A flag that is always 1 also equals the month all through January, so a constant part proves nothing.
        telling = (np.ptp(self.parts, axis=1) > 0) | (self.parts[:, 0] > 1900)
        changes = self.parts != np.median(self.parts, axis=1, keepdims=True)
        wrong = (self.parts != numbers).sum(axis=1)
        return bool((telling & (wrong <= 0.05 * changes.sum(axis=1))).any())

    def decides(self, codes: Array, hourly: bool) -> bool:
        """Whether rows of one day, or hour, share their value. A few may not, if the column is in another zone."""
        together = (np.diff(self.days) == 0) & (np.diff(self.hours) == 0 if hourly else True)
        # Rows of a column that mostly holds one value agree by chance.
        by_chance = 1 - np.square(np.bincount(codes + 1) / len(codes)).sum()
        return bool((np.diff(codes)[together] != 0).sum() <= min(0.1, by_chance / 4) * together.sum())

    def comes_round(self, codes: Array) -> bool:
        """Whether a calendar column's cycle is a day or a week, and the current window has all of its hours or days."""
        changes, days = np.count_nonzero(np.diff(codes)), len(np.unique(self.days))
        if changes > 2 * days:
            return bool(self.times.hour.isin(self.window.hour).mean() > 0.95)
        weekly = codes.max() < 7 < days < 2 * changes
        return bool(weekly and self.times.day_of_week.isin(self.window.day_of_week).mean() > 0.95)


@dataclass
class _Column:
    name: str
    cells: pd.Series
    tonight: pd.Series
    clock: _Clock | None

    @cached_property
    def words(self) -> list[str]:
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.name)] or [""]

    @cached_property
    def content(self) -> str:
        if holds_numbers(self.cells):
            return "floating"
        categorical = isinstance(self.cells.dtype, pd.CategoricalDtype)
        return infer_dtype(self.cells.dtype.categories if categorical else self.cells.to_numpy(object, na_value=None))

    @cached_property
    def distinct(self) -> tuple[Array, list[object]]:
        return factorize(self.cells)

    @cached_property
    def numbers(self) -> Array:
        return as_numbers(self.cells)

    @cached_property
    def filled(self) -> Array:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def whole(self) -> bool:
        return bool((self.filled == np.round(self.filled)).all())

    @cached_property
    def measures(self) -> bool:
        """Whether the cells are numbers. Digits kept as text are codes, unless they have decimals."""
        if isinstance(self.cells.dtype, pd.CategoricalDtype):
            return False
        if self.content in ("floating", "integer", "mixed-integer-float", "decimal", "timedelta"):
            return True
        tonight_does = holds_numbers(self.tonight) and self.tonight.count() > 0
        return len(self.filled) >= 0.99 * self.cells.count() and (tonight_does or not self.whole)

    @property
    def kind(self) -> ColumnType:
        return "number" if self.measures and not (self.words[-1] in _CODE_WORDS and self.whole) else "category"

    def reason_to_set_aside(self) -> str | None:
        if self.content in ("datetime", "datetime64", "date", "period"):
            return CLOCK
        if self.content.startswith("mixed") and any(isinstance(c, list | dict | set | np.ndarray) for c in self.cells):
            return NESTED
        reason = self._odd_numbers() if self.measures else self._odd_text()
        return reason or (CALENDAR if self._follows_calendar() and not self._covers_its_cycle() else None)

    def _odd_numbers(self) -> str | None:
        values = np.unique(self.filled)
        if not len(values) or self.cells.dtype.kind == "m":
            return None
        if any(1e9 * unit < values[0] and values[-1] < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
            return CLOCK if len(values) > 1 else None  # time since 1970
        if self.whole and values[0] > 1900_00_00 and values[-1] < 2100_00_00 and (values % 10_000 <= 12_31).all():
            return CLOCK
        if len(values) < 20:
            return None
        if self.whole and self.words[-1] in _ID_WORDS and len(values) > 0.2 * len(self.filled):
            return KEY
        if self.whole and len(values) >= max(0.99 * len(self.filled), 50):
            # Amounts bunch up somewhere. Running and random ids spread evenly.
            unevenness = np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))).max()
            if unevenness < 0.1:
                return ID
        if self.clock and np.ptp(self.clock.days) >= 1:
            half = len(self.filled) // 2
            lag = max(1, len(self.filled) // 50)  # rows of one moment come in any order
            steps = self.filled[lag:] - self.filled[:-lag]
            # An interest rate, set once a day, may well rise for weeks.
            daily_rate = not self.whole and len(values) <= len(np.unique(self.clock.days))
            rising = (steps >= 0).mean() > 0.995 and (steps > 0).mean() > 0.25 and not daily_rate
            # Orders' numbers may overlap a little from day to day.
            apart = self.whole and (self.filled[:-half] < self.filled[half:]).all() and len(values) > half
            if rising or apart:
                return COUNTER
        return None

    def _odd_text(self) -> str | None:
        codes, values = self.distinct
        some, rows = [label(value) for value in values[:50]], (codes >= 0).sum()
        if some and sum(bool(_DATE.match(value)) for value in some) >= 0.9 * len(some):
            return CLOCK
        if len(values) < 20:
            return None
        if len(values) > 0.5 * rows and np.mean([value.count(" ") for value in some]) >= 4:
            return TEXT
        if len(values) > 0.97 * rows:
            return ID
        return KEY if self.words[-1] in _ID_WORDS and len(values) > 0.2 * rows else None

    def _follows_calendar(self) -> bool:
        if self.clock and self.measures and self.whole and self.clock.spells(self.numbers):
            return True
        cycle = max(_CYCLES.get(word, 0) for word in self.words)
        if not cycle and self.measures:
            return False
        codes, values = self.distinct
        if not cycle and values and all(label(value).lower() in _DATE_NAMES for value in values):
            cycle = 12
        if not cycle:
            return False
        if self.clock:
            return self.clock.decides(codes, hourly="hour" in self.words)
        # With no clock to go by, the name must be plain: `week_number`, but not `week_nights` or `hours_per_week`.
        if "per" in self.words or (self.measures and self.words[-1] not in {*_CYCLES, *_LABEL_WORDS}):
            return False
        # A short cycle, of which the current window holds a value or two.
        return len(values) <= cycle and len(factorize(self.tonight)[1]) <= 2 and (not self.measures or self.whole)

    def _covers_its_cycle(self) -> bool:
        """A window of a whole week holds every weekday, so there the column can be compared."""
        labels = set(as_labels(self.cells)[1])
        if len(labels) <= 2:
            return False
        # The times tell so even when a fault has changed the column's values.
        by_times = self.clock is not None and self.clock.comes_round(self.distinct[0])
        return by_times or labels == set(as_labels(self.tonight)[1])
