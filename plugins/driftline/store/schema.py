"""The tables. Each row holds one record of `driftline.results.history` as JSON, beside the keys that find it.

A change here needs a migration in `migrations/versions` and a new `REVISION`.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Column, DateTime, Dialect, Integer, MetaData, String, Table, Text, TypeDecorator

REVISION = "0001"
VERSION_TABLE = "driftline_version"  # Airflow owns alembic_version


class Moment(TypeDecorator[datetime]):
    """Stored in UTC with no zone, the one form that SQLite and PostgreSQL compare alike."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()


def _records(name: str, key: Column[Any], *columns: Column[Any]) -> Table:
    monitor = Column("monitor", String(100), primary_key=True)
    return Table(f"driftline_{name}", metadata, monitor, key, *columns, Column("record", Text, nullable=False))


def _by_window() -> Column[datetime]:
    return Column("window_end", Moment, primary_key=True)


def _by_number() -> Column[int]:
    return Column("number", Integer, primary_key=True, autoincrement=False)


monitors = Table(
    "driftline_monitors",
    metadata,
    Column("monitor", String(100), primary_key=True),
    Column("dag_id", String(250)),
    Column("overdue_after", Moment),
    Column("crashed_on", Moment),
)
nights = _records("nights", _by_window(), Column("status", String(20), nullable=False))
screenings = _records("screenings", _by_window())
retrainings = _records("retrainings", _by_window())
models = _records("models", _by_number())
journal = _records("journal", _by_number())
notices = _records("notices", _by_number())
deliveries = Table(
    "driftline_deliveries",
    metadata,
    Column("monitor", String(100), primary_key=True),
    _by_number(),
    Column("channel", Text, primary_key=True),
    Column("claimed_by", Text),
    Column("claimed_at", Moment),
    Column("delivered_at", Moment),
)
