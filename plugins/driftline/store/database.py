"""Connects to the history database and keeps its tables current."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, column, create_engine, func, inspect, make_url, select, table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from driftline.errors import ConfigError, StoreError
from driftline.store.schema import REVISION, VERSION_TABLE

_MIGRATION_LOCK = 0x64726966  # any number that no other program locks
# A machine that dies closes no connection, and its locks would hold up the retry until TCP gives up, hours later.
ABANDONED_AFTER = "5min"


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = make_url(url)
        except (ArgumentError, ValueError):
            raise ConfigError("DRIFTLINE_DATABASE_URL is not a URL such as postgresql+psycopg://host/name") from None
        backend = self.url.get_backend_name()
        if backend not in ("sqlite", "postgresql"):
            raise ConfigError(f"DRIFTLINE_DATABASE_URL must start with sqlite or postgresql, not {backend}")
        self._is_sqlite = backend == "sqlite"
        timeouts = {"timeout": 60} if self._is_sqlite else {"connect_timeout": 15}
        self._engine = create_engine(self.url, connect_args=timeouts, pool_pre_ping=True, hide_parameters=True)
        self._open: ContextVar[Connection | None] = ContextVar("connection", default=None)
        if self._is_sqlite and self.url.database:
            try:
                Path(self.url.database).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise StoreError(f"Cannot create {error.filename}: {error.strerror}. Set DRIFTLINE_HOME") from None
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """All or nothing. An inner transaction joins the outer one."""
        if (outer := self._open.get()) is not None:
            yield outer
            return
        try:
            with self._engine.begin() as connection:
                if not self._is_sqlite:
                    connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_AFTER}'")
                token = self._open.set(connection)
                try:
                    yield connection
                finally:
                    self._open.reset(token)
        except DBAPIError as error:
            place = self.url.set(query={}).render_as_string(hide_password=True)
            raise StoreError(f"The history database {place} failed: {error.orig}") from None

    def upsert(self, target: Table, row: dict[str, Any], *, overwrite: bool = True) -> None:
        insert = (sqlite.insert(target) if self._is_sqlite else postgresql.insert(target)).values(row)
        statement = (
            insert.on_conflict_do_update(index_elements=target.primary_key, set_=row)
            if overwrite
            else insert.on_conflict_do_nothing()
        )
        with self.transaction() as connection:
            connection.execute(statement)

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.transaction() as connection:
            if _revision(connection) == REVISION:
                return
        # Alembic is slow to import, and seldom needed.
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.transaction() as connection:
            # Of two workers that start at once, the second waits here and then finds nothing to do.
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if (found := _revision(connection)) and found not in known:
                raise StoreError(
                    f"The history database has format {found}, from a newer Driftline than this one ({REVISION}). "
                    "It was left untouched. Upgrade airflow-driftline"
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
