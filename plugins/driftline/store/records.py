"""Reads and writes one monitor's records of one kind."""

from datetime import datetime
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Table, delete, func, select

from driftline.results.history import Window
from driftline.store.database import Database


class HasWindow(Protocol):
    @property
    def window(self) -> Window: ...


Record = TypeVar("Record")
Windowed = TypeVar("Windowed", bound=HasWindow)


@cache
def codec(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class _Records(Generic[Record]):
    def __init__(self, database: Database, table: Table, kind: type[Record], monitor: str) -> None:
        self._database, self._table, self._monitor = database, table, monitor
        self._kind: type = kind
        self._key = list(table.primary_key)[1]
        self._mine = table.c.monitor == monitor

    def _find(self, *conditions: ColumnElement[bool], last: int | None = None) -> list[Record]:
        query = select(self._table.c.record).where(self._mine, *conditions).order_by(self._key.desc()).limit(last)
        with self._database.transaction() as connection:
            texts = connection.scalars(query).all()
        return [codec(self._kind).validate_json(text) for text in reversed(texts)]

    def _put(self, key: Any, record: Record, **columns: Any) -> None:
        text = codec(self._kind).dump_json(record).decode()
        self._database.upsert(self._table, {"monitor": self._monitor, self._key.name: key, "record": text, **columns})

    def latest(self, *conditions: ColumnElement[bool]) -> Record | None:
        return next(iter(self._find(*conditions, last=1)), None)


class WindowRecords(_Records[Windowed]):
    """At most one record a window, so that a rerun replaces its own."""

    def all(self, *, until: datetime | None = None, last: int | None = None) -> list[Windowed]:
        """Oldest first. `until` keeps the windows that end by then."""
        return self._find(*([self._key <= until] if until else []), last=last)

    def get(self, window: Window) -> Windowed | None:
        return self.latest(self._key == window.end)

    def save(self, record: Windowed) -> None:
        copied = {name: getattr(record, name) for name in self._table.c.keys() if hasattr(record, name)}  # noqa: SIM118
        self._put(record.window.end, record, **copied)

    def discard(self, window: Window) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(self._table).where(self._mine, self._key == window.end))


class NumberedRecords(_Records[Record]):
    """A list that only grows, numbered from 1. Add to it under the monitor's lock."""

    def all(self) -> list[Record]:
        return self._find()

    def get(self, number: int) -> Record | None:
        return self.latest(self._key == number) if 0 < number < 2**31 else None

    def next_number(self) -> int:
        with self._database.transaction() as connection:
            return (connection.scalar(select(func.max(self._key)).where(self._mine)) or 0) + 1

    def add(self, record: Record) -> None:
        self._put(self.next_number(), record)
