"""Every monitor at a glance, in a fixed number of queries that read only the newest nights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ScalarSelect, select

from driftline.results.check import Status
from driftline.results.history import Action, MonitorInfo, Night
from driftline.store.history import Store
from driftline.store.records import codec
from driftline.store.schema import journal, monitors, nights

RECENT_NIGHTS = 21


@dataclass(frozen=True)
class Glance:
    info: MonitorInfo
    latest: Night | None
    recent: tuple[Status, ...]  # oldest first


def glances(store: Store) -> list[Glance]:
    recent = [_nights_ago(age, nights.c.status) for age in reversed(range(RECENT_NIGHTS))]
    query = select(_nights_ago(0, nights.c.record), *recent, monitors).order_by(monitors.c.monitor)
    with store.database.transaction() as connection:
        rows: Sequence[Any] = connection.execute(query).all()
    return [
        Glance(
            MonitorInfo(*rest[RECENT_NIGHTS:]),
            codec(Night).validate_json(record) if record else None,
            tuple(Status(status) for status in rest[:RECENT_NIGHTS] if status),
        )
        for record, *rest in rows
    ]


def journals(store: Store, names: Collection[str]) -> dict[str, list[Action]]:
    """The journals of these monitors, each oldest first."""
    query = select(journal.c.monitor, journal.c.record).where(journal.c.monitor.in_(names)).order_by(journal.c.number)
    found: dict[str, list[Action]] = {name: [] for name in names}
    with store.database.transaction() as connection:
        for name, record in connection.execute(query):
            found[name].append(codec(Action).validate_json(record))
    return found


def _nights_ago(age: int, column: Column[str]) -> ScalarSelect[str]:
    """A short walk along the primary key, where a window function would read every night."""
    own = select(column).where(nights.c.monitor == monitors.c.monitor)
    return own.order_by(nights.c.window_end.desc()).offset(age).limit(1).scalar_subquery()
