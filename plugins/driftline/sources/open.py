"""Picks the source for a monitor's settings."""

from driftline.config.source import SourceConfig
from driftline.errors import ConfigError
from driftline.sources.base import Connections, Source
from driftline.sources.files import FileSource


def open_source(
    config: SourceConfig, *, time_column: str | None, timezone: str, connections: Connections | None = None
) -> Source:
    """The source that `config` describes. Nothing is read until it is first used."""
    if config.conn_id is not None and connections is None:
        raise ConfigError(
            f"conn_id {config.conn_id!r} is an Airflow connection, and Airflow's connections are not at hand here. "
            "Run this in Airflow, or replace conn_id with url"
        )
    if config.path is not None:
        return FileSource(config, time_column=time_column, timezone=timezone, connections=connections)
    # SQLAlchemy is slow to import, and files do not need it.
    from driftline.sources.sql import SqlSource

    return SqlSource(config, time_column=time_column, timezone=timezone, connections=connections)
