"""Says "this time or later" in SQL, in the terms in which a column keeps its times."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pandas as pd
import sqlalchemy as sa

from driftline.results.history import Window
from driftline.sources.times import NUMBER_RANGES, PER_SECOND, SERIAL_ORIGIN, Clock, number_meaning

Expression = sa.ColumnElement[Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class SqlTime:
    """A time column, known by one of its values.

    Bounds are given in the column's own type, so that an index serves and the session's zone plays no part.
    """

    column: Expression
    example: Any
    clock: Clock
    dialect: str
    place: str

    def within(self, window: Window) -> Expression:
        if isinstance(self.example, str):
            return self._text_within(window)
        return sa.and_(self.column >= self._bound(window.start), self.column < self._bound(window.end))

    def unreadable(self) -> Expression | None:
        """Finds the values that no window would ever match, in a column whose type allows them."""
        if isinstance(self.example, date):
            return None
        if isinstance(self.example, str):
            if self.dialect == "sqlite":
                return sa.and_(self.column != "", sa.or_(sa.func.datetime(self.column).is_(None), self._not_iso()))
            return sa.and_(self.column != "", self._not_iso())
        low, high = NUMBER_RANGES[number_meaning(self.example, self.place)]
        return sa.or_(self.column < int(low), self.column >= int(high))

    def missing(self) -> Expression:
        return (
            sa.or_(self.column.is_(None), self.column == "") if isinstance(self.example, str) else self.column.is_(None)
        )

    def _not_iso(self) -> Expression:
        return self.column.not_like("____-__-__%")

    def _bound(self, instant: datetime) -> Any:
        if isinstance(self.example, datetime):
            return instant.astimezone(UTC) if self.example.tzinfo else self.clock.wall_time(instant)
        wall = self.clock.wall_time(instant)
        next_day = wall.date() + timedelta(days=wall.time() != time())
        if isinstance(self.example, date):
            return next_day
        meaning = number_meaning(self.example, self.place)
        if meaning in PER_SECOND:
            micros = (instant - _EPOCH) // timedelta(microseconds=1)
            whole, rest = divmod(micros * PER_SECOND[meaning], 10**6)
            return whole + rest / 10**6 if rest else whole
        if meaning == "serial":
            return (pd.Timestamp(wall) - SERIAL_ORIGIN - timedelta(seconds=0.5)) / timedelta(days=1)
        return int((next_day if meaning == "%Y%m%d" else wall).strftime(meaning))

    def _text_within(self, window: Window) -> Expression:
        ends = (window.start, window.end)
        walls: list[Any] = [self.clock.wall_time(end) for end in ends]
        instants: list[Any] = [end.astimezone(UTC) for end in ends]
        after_date = sa.func.substr(self.column, 12)
        has_zone = sa.or_(*(after_date.like(pattern) for pattern in ("%Z", "%+%", "%-%")))
        text = sa.func.nullif(self.column, "")
        wall: Expression
        instant: Expression
        if self.dialect == "sqlite":
            wall = instant = sa.func.datetime(text)
            walls, instants = ([f"{end:%Y-%m-%d %H:%M:%S}" for end in pair] for pair in (walls, instants))
        else:
            wall, instant = sa.cast(text, sa.DateTime()), sa.cast(text, sa.DateTime(timezone=True))
        return sa.and_(
            # ISO text sorts by date, so this much can use an index.
            self.column >= f"{window.start - timedelta(days=2):%Y-%m-%d}",
            self.column < f"{window.end + timedelta(days=3):%Y-%m-%d}",
            sa.or_(
                sa.and_(has_zone, instant >= instants[0], instant < instants[1]),
                sa.and_(~has_zone, wall >= walls[0], wall < walls[1]),
            ),
        )
