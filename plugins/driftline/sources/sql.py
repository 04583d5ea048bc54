"""A table or a query. The time filter, the choice of columns and the sampling run in the database."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from driftline.config.source import SourceConfig
from driftline.errors import DataError
from driftline.results.history import Window
from driftline.sources.base import (
    Connections,
    Rows,
    Source,
    Where,
    commonest,
    refuse_too_large,
    refuse_too_wide,
    require_time_column,
)
from driftline.sources.database import Database
from driftline.sources.names import find_column, refuse_repeats, select_names
from driftline.sources.sampling import cutoff, scramble
from driftline.sources.sql_keys import among
from driftline.sources.sql_times import Expression, SqlTime
from driftline.sources.times import Clock, in_zone
from driftline.sources.values import (
    Column,
    as_text,
    distinct_keys,
    from_python,
    is_text,
    stack,
    to_frame,
    try_cast,
    with_iso_times,
)

_TIE_BREAKERS = 100
_TOKEN = re.compile(r"""(--[^\n]*|/\*.*?\*/|[;\s])|'[^']*'|"[^"]*"|.""", re.DOTALL)
_DECLARED_TYPES = (
    (sa.Boolean, pa.bool_()),
    (sa.Numeric | sa.Float, pa.float64()),
    (sa.String | sa.JSON, pa.string()),
    (sa.Date | sa.DateTime, pa.timestamp("us")),
)


class SqlSource(Source):
    def __init__(
        self, config: SourceConfig, *, time_column: str | None, timezone: str, connections: Connections | None = None
    ) -> None:
        self._time_column = time_column
        self._timezone = timezone
        self._clock = Clock(config.timezone or timezone, config.date_format)
        self._place = f"table {config.table}" if config.table else "the query"
        self._database = Database(config, connections, self._place)
        self._from = _table(config.table) if config.table else _subquery(config.query or "")
        self._known_time: tuple[SqlTime, int] | None = None

    @property
    def columns(self) -> list[str]:
        return list(self._type_codes)

    def read(
        self, window: Window, *, max_rows: int, columns: Sequence[str] | None = None, where: Where | None = None
    ) -> Rows:
        time_column, time = require_time_column(self._time_column), self._time()
        names = select_names(self.columns, time_column, columns)
        wanted = self._within(window)
        for name, text in (where or {}).items():
            wanted &= self._has_text(name, text, wanted)
        total = self._count(wanted)
        refuse_too_large(min(total, max_rows), len(names), self._place)

        position = sa.func.row_number(type_=sa.BigInteger).over(order_by=self._repeatable_order(time))
        values: list[Expression] = [sa.column(own).label(f"c{at}") for at, own in enumerate(names.values())]
        numbered = self._select(*values, (position - 1).label("position")).where(wanted).subquery("numbered")
        *chosen, number = numbered.columns
        sample = sa.select(*chosen).where(scramble(number) < cutoff(total, max_rows))
        table = self._fetch(sample.order_by(scramble(number), number).limit(max_rows), names)
        times = in_zone(self._clock.instants(table[time_column], self._place), self._timezone)
        table = table.set_column(list(names).index(time_column), time_column, times)
        untimed = self._known_time[1] if self._known_time else self._count(sa.true())
        return Rows(to_frame(table.sort_by([(time_column, "ascending")])), max(total, table.num_rows), untimed)

    def count(self, window: Window) -> int:
        return self._count(self._within(window))

    def extent(self) -> tuple[datetime, datetime] | None:
        if (time := self._time()) is None:
            return None
        ends = self._select(sa.func.min(time.column), sa.func.max(time.column)).where(~time.missing())
        values = list(self._database.rows(ends)[0])
        if isinstance(time.example, str):
            # With offsets, the order of the texts is that of the times only to within a day or two.
            first, last = self._clock.instants(pa.array([value[:10] for value in values]), time.place).to_pylist()
            outer = sa.or_(
                time.column < f"{first + pd.Timedelta(days=3):%Y-%m-%d}",
                time.column >= f"{last - pd.Timedelta(days=2):%Y-%m-%d}",
            )
            values = [value for (value,) in self._database.rows(self._select(time.column).where(outer).distinct())]
        times = in_zone(self._clock.instants(from_python(values), time.place), self._timezone).to_pandas()
        return times.min().to_pydatetime(), times.max().to_pydatetime()

    def counts_by(self, column: str, window: Window, limit: int) -> dict[str | None, int]:
        own, size = find_column(self.columns, column, self._place), sa.func.count()
        groups = self._select(sa.column(own), size).where(self._within(window)).group_by(sa.column(own))
        rows = self._database.rows(groups.order_by(size.desc(), sa.column(own)).limit(limit))
        counts: Counter[str | None] = Counter()
        for text, (_, count) in zip(self._texts(own, rows), rows, strict=True):
            counts[text] += count
        return commonest(counts, limit)

    def lookup(self, key_column: str, keys: Iterable[Any], columns: Sequence[str]) -> pd.DataFrame:
        key: Expression = sa.column(find_column(self.columns, key_column, self._place))
        names = select_names(self.columns, key_column, columns)
        select = self._select(*map(sa.column, names.values()))
        dialect = self._database.engine.dialect.name
        conditions = list(among(key, distinct_keys(keys).to_pylist(), self._example(key), dialect)) or [sa.false()]
        return to_frame(stack([self._fetch(select.where(condition), names) for condition in conditions]))

    def _select(self, *columns: Expression) -> sa.Select[Any]:
        return sa.select(*columns).select_from(self._from)

    def _count(self, condition: Expression) -> int:
        return int(self._database.rows(self._select(sa.func.count()).where(condition))[0][0])

    def _example(self, column: Expression, condition: Expression | None = None) -> Any:
        rows = self._database.rows(
            self._select(column).where(column.is_not(None) if condition is None else condition).limit(1)
        )
        return rows[0][0] if rows else None

    def _within(self, window: Window) -> Expression:
        time = self._time()
        return sa.false() if time is None else time.within(window)

    def _time(self) -> SqlTime | None:
        """None for as long as no row has a time."""
        if self._known_time is None:
            own = find_column(self.columns, require_time_column(self._time_column), self._place)
            column: Expression = sa.column(own)
            place = f"column {own!r} of {self._place}"
            example = self._example(column)
            if (example := self._example(column, column != "") if example == "" else example) is None:
                return None
            time = SqlTime(column, example, self._clock, self._database.engine.dialect.name, place)
            wrong = None if isinstance(example, date | str | int | float | Decimal) else example
            if wrong is None and (unreadable := time.unreadable()) is not None:
                wrong = self._example(column, unreadable)
            if wrong is not None:
                raise DataError(
                    f"{place} holds {str(wrong)[:60]!r}, which the database cannot compare with a time. "
                    "Correct that row, or use a query that converts the column to a timestamp"
                )
            self._known_time = time, self._count(time.missing())
        return self._known_time[0]

    def _has_text(self, name: str, text: str | None, condition: Expression) -> Expression:
        own = find_column(self.columns, name, self._place)
        rows = self._database.rows(self._select(sa.column(own)).where(condition).distinct())
        values = [value for (value,), spelt in zip(rows, self._texts(own, rows), strict=True) if spelt == text]
        # An untyped parameter also matches an enum.
        equal = (
            sa.column(own).is_(None)
            if value is None
            else sa.column(own) == sa.bindparam(None, value, sa.types.NullType())
            for value in values
        )
        return sa.or_(sa.false(), *equal)

    def _texts(self, own: str, rows: list[Any]) -> list[str | None]:
        return list(as_text(self._as_declared(own, from_python([row[0] for row in rows]))).to_pylist())

    def _repeatable_order(self, time: SqlTime | None) -> list[Expression]:
        """A database may return rows of one time in any order, so their values decide. JSON sorts only as text."""
        api: Any = self._database.engine.dialect.loaded_dbapi
        order = [] if time is None else [time.column]
        for name, code in list(self._type_codes.items())[:_TIE_BREAKERS]:
            sortable = code is None or any(code == getattr(api, kind, None) for kind in ("NUMBER", "DATETIME"))
            order.append(sa.column(name) if sortable else sa.cast(sa.column(name), sa.String))
        return order

    def _fetch(self, statement: sa.Select[Any], names: dict[str, str]) -> pa.Table:
        table = self._database.table(statement, list(names))
        return pa.table({name: self._as_declared(own, table[name]) for name, own in names.items()})

    def _as_declared(self, own: str, column: Column) -> Column:
        """SQLite returns 1 for true and text for times, and a column of nulls shows no type in any database."""
        kind = self._declared.get(own)
        if kind is None or pa.types.is_timestamp(kind):
            column = with_iso_times(column) if self._database.engine.dialect.name == "sqlite" else column
        if kind is None or is_text(column) or not (pa.types.is_null(column.type) or pa.types.is_integer(column.type)):
            return column
        if pa.types.is_timestamp(kind) and len(column) > column.null_count:
            return column
        cast = try_cast(column, kind)
        return column if cast is None else cast

    @cached_property
    def _type_codes(self) -> dict[str, Any]:
        with self._database.connect() as connection:
            result = connection.execute(self._select(sa.literal_column("*")).where(sa.false()))
            names, codes = list(result.keys()), [column[1] for column in result.cursor.description]
        refuse_too_wide(len(names), self._place)
        refuse_repeats(names, self._place)
        return dict(zip(names, codes, strict=True))

    @cached_property
    def _declared(self) -> dict[str, pa.DataType]:
        if not isinstance(self._from, sa.TableClause):
            return {}
        with self._database.connect() as connection, suppress(sa.exc.NoSuchTableError):
            columns = sa.inspect(connection).get_columns(self._from.name, self._from.schema)
            return {c["name"]: kind for c in columns for base, kind in _DECLARED_TYPES if isinstance(c["type"], base)}
        return {}


def _table(name: str) -> sa.TableClause:
    *schemas, table = [part.strip('"') for part in re.findall(r'"[^"]+"|[^.]+', name)] or [name]
    return sa.table(table, schema=".".join(schemas) or None)


def _subquery(query: str) -> sa.TextClause:
    """The query up to its last word, without a closing semicolon or comment, and with its colons taken as they are."""
    end = max((token.end() for token in _TOKEN.finditer(query) if not token[1]), default=0)
    return sa.text("(" + query[:end].replace(":", r"\:") + "\n) source_rows")
