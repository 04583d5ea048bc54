"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import Column, DateTime, Integer, String, Text

revision = "0001"
down_revision = None


def _create(name: str, *columns: Column[Any]) -> None:
    op.create_table(f"driftline_{name}", Column("monitor", String(100), primary_key=True), *columns)


def _record() -> Column[str]:
    return Column("record", Text, nullable=False)


def _window_end() -> Column[Any]:
    return Column("window_end", DateTime, primary_key=True)


def _number() -> Column[int]:
    return Column("number", Integer, primary_key=True, autoincrement=False)


def upgrade() -> None:
    _create(
        "monitors", Column("dag_id", String(250)), Column("overdue_after", DateTime), Column("crashed_on", DateTime)
    )
    _create("nights", _window_end(), Column("status", String(20), nullable=False), _record())
    for name in ("screenings", "retrainings"):
        _create(name, _window_end(), _record())
    for name in ("models", "journal", "notices"):
        _create(name, _number(), _record())
    _create(
        "deliveries",
        _number(),
        Column("channel", Text, primary_key=True),
        Column("claimed_by", Text),
        Column("claimed_at", DateTime),
        Column("delivered_at", DateTime),
    )
