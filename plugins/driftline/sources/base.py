"""What every source offers, and the limits that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from driftline.config.fields import MAX_COLUMNS
from driftline.errors import ConfigError, DataError
from driftline.results.history import Window

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem
    from sqlalchemy import Engine

MAX_ROWS = 50_000_000
MAX_CELLS = 500_000_000

Where = Mapping[str, str | None]


@dataclass(frozen=True)
class Rows:
    """A window's rows, or a sample of them."""

    frame: pd.DataFrame
    total: int
    """How many rows the window holds."""
    untimed: int = 0
    """Rows with no time, and so in no window: those of the table, or of the files that this window draws on."""


class Connections(Protocol):
    """Turns a connection id into something to read from."""

    def engine(self, conn_id: str) -> "Engine": ...

    def filesystem(self, conn_id: str, protocol: str) -> "AbstractFileSystem": ...


class Source(ABC):
    """Rows in time. Column names are matched whatever their letter case and spaces."""

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The names of the columns, as the source spells them."""

    @abstractmethod
    def read(
        self, window: Window, *, max_rows: int, columns: Sequence[str] | None = None, where: Where | None = None
    ) -> Rows:
        """The window's rows by time, or a repeatable sample of `max_rows` of them.

        The time column always comes back. A wanted column that the window lacks is left out.
        `where` takes the texts that `counts_by` gives.
        """

    @abstractmethod
    def count(self, window: Window) -> int:
        """How many rows the window holds now."""

    @abstractmethod
    def extent(self) -> tuple[datetime, datetime] | None:
        """The first and the last time, or None if no row has one."""

    @abstractmethod
    def counts_by(self, column: str, window: Window, limit: int) -> dict[str | None, int]:
        """The window's `limit` commonest values of a column, as text, each with its number of rows."""

    @abstractmethod
    def lookup(self, key_column: str, keys: Iterable[Any], columns: Sequence[str]) -> pd.DataFrame:
        """The key column and `columns` of the rows whose key is among `keys`. 7, 7.0 and "7" are one key."""


def require_time_column(time_column: str | None) -> str:
    if time_column is None:
        raise ConfigError("this source has no time column, so it cannot be read by window. Set time_column")
    return time_column


def commonest(counts: Mapping[str | None, int], limit: int) -> dict[str | None, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0] or ""))[:limit])


def refuse_too_wide(columns: int, place: str) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{place} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep the model's inputs")


def refuse_too_large(rows: int, columns: int, place: str) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise DataError(
            f"{rows:,} rows of {columns:,} columns from {place} are too many to hold in memory: the limit is "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} values. Lower max_rows, or read fewer columns"
        )
