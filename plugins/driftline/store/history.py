"""All that is remembered of each monitor."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Self

from sqlalchemy import delete, select, update

from driftline.config import environment
from driftline.config.monitor import NAME_PATTERN
from driftline.errors import ConfigError
from driftline.results.check import Status
from driftline.results.history import Action, ModelVersion, MonitorInfo, Night, Notice, Retraining, Screening
from driftline.store import schema
from driftline.store.artifacts import Artifacts
from driftline.store.database import Database
from driftline.store.folder import Folder
from driftline.store.records import NumberedRecords, WindowRecords


class Store:
    """The history database and the artifact store. Both default to the environment's."""

    def __init__(self, database_url: str | None = None, artifacts_url: str | None = None) -> None:
        self.database = Database(database_url or environment.database_url())
        self.artifacts_url = artifacts_url or environment.artifacts_url()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def monitors(self) -> list[MonitorInfo]:
        with self.database.transaction() as connection:
            rows = connection.execute(select(schema.monitors).order_by(schema.monitors.c.monitor))
            return [MonitorInfo(*row) for row in rows]

    def history(self, monitor: str) -> "History":
        if not re.fullmatch(NAME_PATTERN, monitor):
            raise ConfigError(f"{monitor!r} is not a monitor's name: those hold only letters, digits, _ and -")
        return History(monitor, self.database, Artifacts(Folder(f"{self.artifacts_url.rstrip('/')}/{monitor}")))

    def known_history(self, monitor: str) -> "History":
        """The history of a monitor that has run before."""
        names = [info.name for info in self.monitors()]
        if monitor not in names:
            known = f"Known monitors: {', '.join(names)}" if names else "Is DRIFTLINE_HOME the one that Airflow uses?"
            raise ConfigError(f"No monitor called {monitor!r} has run yet. {known}")
        return self.history(monitor)


@contextmanager
def temporary_store() -> Iterator[Store]:
    """For trials and replays, which must leave no trace in the real one."""
    with TemporaryDirectory(prefix="driftline-") as folder, Store(f"sqlite:///{folder}/history.db", folder) as store:
        yield store


class History:
    def __init__(self, name: str, database: Database, artifacts: Artifacts) -> None:
        self.name, self.database, self.artifacts = name, database, artifacts
        self.nights = WindowRecords(database, schema.nights, Night, name)
        self.screenings = WindowRecords(database, schema.screenings, Screening, name)
        self.retrainings = WindowRecords(database, schema.retrainings, Retraining, name)
        self.models = NumberedRecords(database, schema.models, ModelVersion, name)
        self.journal = NumberedRecords(database, schema.journal, Action, name)
        self.notices = NumberedRecords(database, schema.notices, Notice, name)
        self._mine = schema.monitors.c.monitor == name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, during which no other worker writes to this monitor."""
        with self.database.transaction():
            self.database.upsert(schema.monitors, {"monitor": self.name})
            yield

    def judged_until(self, default: datetime) -> datetime:
        """The present on the data's clock: the end of the newest window with a verdict, or `default` if later.

        A run for today over a table of last year has none, and so does not turn that year into the past.
        """
        newest = self.nights.latest(schema.nights.c.status != Status.TOO_LITTLE_DATA.value)
        return max(default, newest.window.end) if newest else default

    def info(self) -> MonitorInfo | None:
        with self.database.transaction() as connection:
            row = connection.execute(select(schema.monitors).where(self._mine)).first()
        return MonitorInfo(*row) if row else None

    def update_info(self, **values: str | datetime | None) -> None:
        with self.locked(), self.database.transaction() as connection:
            connection.execute(update(schema.monitors).where(self._mine).values(values))

    def erase(self) -> None:
        """Delete everything. The monitor's own row goes last, so that an interrupted call can be repeated."""
        with self.locked(), self.database.transaction() as connection:
            for table in schema.metadata.tables.values():
                if table is not schema.monitors:
                    connection.execute(delete(table).where(table.c.monitor == self.name))
        self.artifacts.erase()
        with self.database.transaction() as connection:
            connection.execute(delete(schema.monitors).where(self._mine))
