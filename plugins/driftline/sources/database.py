"""Runs statements, and turns a database's failures into errors that hold no secret."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError, DataError, SourceUnavailableError
from driftline.sources.base import Connections, refuse_too_large
from driftline.sources.values import from_python, stack

_BATCH_VALUES = 200_000


class Database:
    def __init__(self, config: SourceConfig, connections: Connections | None, place: str) -> None:
        self._config = config
        self._connections = connections
        self._place = place

    @cached_property
    def engine(self) -> sa.Engine:
        if self._config.url is not None:
            return _create_engine(self._config.url.get_secret_value())
        if self._connections is None or self._config.conn_id is None:
            raise ConfigError("a table or query needs a url, or a conn_id and Airflow")
        return self._connections.engine(self._config.conn_id)

    def rows(self, statement: sa.Select[Any]) -> list[Any]:
        with self.connect() as connection:
            return list(connection.execute(statement))

    def table(self, statement: sa.Select[Any], names: list[str]) -> pa.Table:
        """A result as plain columns. It is streamed, since Python's objects take ten times the memory."""
        tables, count = [pa.table({name: pa.nulls(0) for name in names})], 0
        with self.connect() as connection:
            result = connection.execution_options(stream_results=True).execute(statement)
            for rows in result.partitions(_BATCH_VALUES // len(names)):
                count += len(rows)
                refuse_too_large(count, len(names), self._place)
                tables.append(pa.table([from_python(values) for values in zip(*rows, strict=True)], names))
        return stack(tables)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A connection that never commits."""
        connected = False
        try:
            with self.engine.connect() as connection:
                connected = True
                yield connection
        except DBAPIError as error:
            reason = str(error.orig).strip().partition("\n")[0]
            if password := self.engine.url.password or self.engine.url.query.get("password"):
                reason = reason.replace(str(password), "***")
            if not connected or error.connection_invalidated or self._may_pass(error, reason):
                raise SourceUnavailableError(f"the database of {self._place} did not answer: {reason}") from None
            raise DataError(f"the database refused to read {self._place}: {reason}. Check the source") from None

    def _may_pass(self, error: DBAPIError, reason: str) -> bool:
        # SQLite calls a misspelt table an operational error too.
        if self.engine.dialect.name == "sqlite":
            return "locked" in reason or "I/O" in reason
        return isinstance(error, OperationalError | InterfaceError)


def _create_engine(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError):
        raise ConfigError("url is not a database URL. Write one such as postgresql://user@host/database") from None
    if "@" in (url.host or ""):
        raise ConfigError("url has an @ in its password. Write it as %40")
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.drivername.startswith("postgresql+psycopg"):
        url = url.update_query_dict({"connect_timeout": "30", **url.query})
    # SQLite would create the file.
    if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise DataError(f"the SQLite file {url.database} does not exist. Check the url")
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except (ArgumentError, ImportError) as error:
        raise ConfigError(f"there is no driver for {url.drivername} ({type(error).__name__}). Install one") from None
