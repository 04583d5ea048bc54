"""Reads a time column, however its times are stored or spelt."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftline.errors import DataError
from driftline.sources.values import Column, is_text, try_cast

NO_TIME = pa.array(["", "NULL", "null", "N/A", "n/a", "NA", "NaT", "NaN", "nan", "None", r"\N", "#N/A"])
UTC_TIME = pa.timestamp("us", "UTC")
WALL_TIME = pa.timestamp("us")

# What a number means follows from its size: each range spans about 1973 to 2286, or more.
NUMBER_RANGES = {
    "serial": (2e4, 8e4),
    "%Y%m%d": (1.9e7, 2.3e7),
    "s": (1e8, 1e10),
    "ms": (1e11, 1e13),
    "%Y%m%d%H%M%S": (1.9e13, 2.3e13),
    "us": (1e14, 1e16),
    "ns": (1e17, 9.2e18),
}
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
SERIAL_ORIGIN = pd.Timestamp("1899-12-30")

DAY_FIRST = r"^(1[3-9]|2\d|3[01])[-/.]\d\d?[-/.](\d\d|\d{4})\b"
MONTH_FIRST = r"^\d\d?[-/](1[3-9]|2\d|3[01])[-/](\d\d|\d{4})\b"
_EITHER_FIRST = r"\d\d?([-/])\d\d?[-/](\d\d|\d{4})\b"
_OFFSET = r"(:\d\d(\.\d+)?|[AP]M|T\d{6}) ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$"
_DAYS = (
    *("%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%d%b%Y"),
)
_CLOCKS = (" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p")


class UnreadableTimeError(DataError):
    """A value is not a time."""


@dataclass(frozen=True)
class Clock:
    """How a source tells the time."""

    zone: str
    """The zone of times that carry none."""
    date_format: str | None = None
    day_first: Callable[[], bool | None] = lambda: None
    """Asked when the values themselves do not show whether the day or the month comes first."""

    def instants(self, column: Column, place: str) -> Column:
        """A plain column as UTC times. Missing times stay null, and unreadable ones are an error."""
        return self._localize(self.parse(column, place), place)

    def parse(self, column: Column, place: str) -> Column:
        """A plain column as times, which have a zone only if the values do."""
        if pa.types.is_timestamp(column.type):
            return column
        if column.null_count == len(column):
            return pa.nulls(len(column), WALL_TIME)
        if not is_text(column) and self.date_format is None:
            return _from_numbers(column, place)
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
        text = pc.if_else(pc.is_in(text, NO_TIME), None, text)
        for kind in () if self.date_format else (WALL_TIME, UTC_TIME):
            if (times := try_cast(text, kind)) is not None:
                return times
        distinct = pc.unique(text).drop_null()
        return self._from_text(distinct, place).take(pc.index_in(text, distinct))

    def wall_time(self, instant: datetime) -> datetime:
        """The earliest time without a zone that counts as `instant` or later."""
        wall = pd.Timestamp(instant).tz_convert(self.zone).tz_localize(None)
        nearby = pd.date_range(wall.floor("min") - pd.Timedelta(hours=3), periods=360, freq="min").union([wall])
        return nearby[self._localize(pa.array(nearby, WALL_TIME), "the window").to_pandas() >= instant][
            0
        ].to_pydatetime()

    def _localize(self, times: Column, place: str) -> Column:
        # Placeholders such as 9999-12-31 overflow in some zones.
        for year in pc.min_max(pc.year(times.cast(WALL_TIME))).values():
            if year.is_valid and not 1700 <= year.as_py() < 2260:
                raise UnreadableTimeError(f"{place} holds a time in the year {year}. Correct it, or leave it empty")
        if times.type.tz is None and self.zone != "UTC":
            # The repeated hour counts as its first pass, and the missing hour as the moment that the clocks jump.
            first_pass = np.ones(len(times), dtype=bool)
            walls = pd.DatetimeIndex(times.to_pandas())
            times = pa.array(walls.tz_localize(self.zone, ambiguous=first_pass, nonexistent="shift_forward"))
        return times.cast(UTC_TIME)

    def _from_text(self, texts: Column, place: str) -> Column:
        """Each round learns a format from the first unread text, and reads all that fit it."""
        numbers = try_cast(texts, pa.float64())
        if numbers is not None and not (self.date_format and _fits(texts[0].as_py(), self.date_format)):
            whole = try_cast(texts, pa.int64())
            return _from_numbers(numbers if whole is None else whole, place)
        # pandas would read "now" and "today", whatever the format.
        if len(words := texts.filter(pc.utf8_is_alpha(texts))):
            raise _unreadable(words[0].as_py(), place)
        zoned = pc.match_substring_regex(texts, _OFFSET).to_numpy(zero_copy_only=False)
        unread = pc.replace_substring_regex(texts, r" ?(UTC|GMT)$", "Z").to_pandas()
        times = np.full(len(texts), np.datetime64("NaT", "us"))
        while len(unread):
            text, has_zone = unread.iloc[0], zoned[unread.index[0]]
            alike = unread[zoned[unread.index] == has_zone]
            formats = (form for form in self._formats(text, texts, place) if _fits(text, form))
            if (form := next(formats, None)) is None:
                raise _unreadable(text, place)
            read = pd.to_datetime(alike, format=form, errors="coerce", utc=True).dropna()
            times[read.index] = read.dt.tz_localize(None).to_numpy("datetime64[us]")
            zoned[read.index] |= "%z" in form
            unread = unread.drop(read.index)
        walls = pa.array(times)
        return pc.if_else(zoned, walls.cast(UTC_TIME), self._localize(walls, place)) if zoned.any() else walls

    def _formats(self, text: str, texts: Column, place: str) -> Iterator[str]:
        """The formats that the text may have, the likeliest first."""
        if self.date_format:
            yield self.date_format
        days: Sequence[str] = _DAYS
        if re.match(r"\d{4}-?\d\d-?\d\d", text):
            yield "ISO8601"
        elif match := re.match(_EITHER_FIRST, text):
            order = ["%d", "%m"] if self._is_day_first(text, texts, place) else ["%m", "%d"]
            days = [match[1].join([*order, "%Y" if len(match[2]) == 4 else "%y"])]
        clocks = _CLOCKS if ":" in text else [""]
        zones = ["%z", " %z"] if re.search(_OFFSET, text) else [""]
        yield from map("".join, product(days, clocks, zones))

    def _is_day_first(self, text: str, texts: Column, place: str) -> bool:
        if self.date_format and "%d" in self.date_format and not self.date_format.startswith("%Y"):
            return self.date_format.startswith("%d")
        day, month = (pc.any(pc.match_substring_regex(texts, shape)).as_py() for shape in (DAY_FIRST, MONTH_FIRST))
        day_first = day if day != month else None if day else self.day_first()
        if day_first is None:
            raise DataError(
                f"{place} has dates such as {text!r}, and does not settle whether the day or the month comes first. "
                "Set date_format, such as %d/%m/%Y or %m/%d/%Y"
            )
        return bool(day_first)


def number_meaning(number: float, place: str) -> str:
    """The key of `NUMBER_RANGES` that says how this number tells the time."""
    for meaning, (low, high) in NUMBER_RANGES.items():
        if low <= number < high:
            return meaning
    raise _unreadable(number, place)


def in_zone(instants: Column, zone: str) -> Column:
    return instants.cast(pa.timestamp("us", zone))


def _from_numbers(column: Column, place: str) -> Column:
    if pa.types.is_boolean(column.type):
        raise _unreadable(column.drop_null()[0].as_py(), place)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    low, high = (value.as_py() for value in pc.min_max(column).values())
    if low is None:
        return pa.nulls(len(column), WALL_TIME)
    meaning = number_meaning(low, place)
    if number_meaning(high, place) != meaning:
        raise UnreadableTimeError(f"{place} holds times in different units, such as {low} and {high}. Use one unit")
    if meaning == "serial":
        # Spreadsheets keep too few digits for more than whole seconds.
        seconds = pc.round(pc.multiply(pc.add(column, SERIAL_ORIGIN.timestamp() / 86_400), 86_400))
        return seconds.cast(pa.int64()).cast(pa.timestamp("s")).cast(WALL_TIME)
    if meaning == "ns":
        return pc.divide(column.cast(pa.int64(), safe=False), 1000).cast(UTC_TIME)
    if meaning in PER_SECOND:
        micros = pc.multiply(column, 10**6 // PER_SECOND[meaning])
        return (pc.round(micros) if pa.types.is_floating(column.type) else micros).cast(pa.int64()).cast(UTC_TIME)
    digits = column.cast(pa.int64(), safe=False).cast(pa.string()).to_pandas()
    times = pd.to_datetime(digits, format=meaning, errors="coerce")
    if len(wrong := digits[times.isna() & digits.notna()]):
        raise _unreadable(wrong.iloc[0], place)
    return pa.array(times, WALL_TIME)


def _fits(text: str, form: str) -> bool:
    return pd.to_datetime(text, format=form, errors="coerce", utc=True) is not pd.NaT


def _unreadable(value: object, place: str) -> UnreadableTimeError:
    return UnreadableTimeError(
        f"{place} holds {str(value)[:60]!r}, which is not a time. Correct or remove that row, "
        "or set date_format if all times are spelt that way"
    )
