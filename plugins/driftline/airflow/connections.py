"""Airflow's connections, for sources and alerts, inside a task or outside one."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from airflow.sdk import Connection

from driftline.airflow.compat import AirflowNotFoundException
from driftline.config.monitor import Channel
from driftline.errors import ConfigError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem
    from sqlalchemy import Engine


class AirflowConnections:
    def engine(self, conn_id: str) -> "Engine":
        connection = find_connection(conn_id)
        try:
            hook = connection.get_hook()
            hook.get_connection = find_connection  # outside a task, its own lookup may not find it again
            return hook.get_sqlalchemy_engine()
        except Exception as error:  # a provider's own message may quote the connection
            raise ConfigError(
                f"The connection {conn_id!r}, of type {connection.conn_type!r}, gives no SQL database "
                f"({type(error).__name__}). Check its type, and install that database's Airflow provider"
            ) from None

    def filesystem(self, conn_id: str, protocol: str) -> "AbstractFileSystem":
        from airflow.sdk.io import get_fs, has_fs

        find_connection(conn_id)  # some providers fall back on the machine's own credentials
        try:
            if has_fs(protocol):
                return get_fs(protocol, conn_id)
        except ImportError:
            pass
        raise ConfigError(
            f"Airflow cannot open {protocol}:// through the connection {conn_id!r}. "
            "Install that store's provider, such as apache-airflow-providers-amazon[s3fs]"
        )


def find_connection(conn_id: str) -> Any:
    with suppress(AirflowNotFoundException):
        return Connection.get(conn_id)
    # Outside a task, the SDK does not look in Airflow's database.
    from airflow.models.connection import Connection as StoredConnection

    with suppress(AirflowNotFoundException):
        return StoredConnection.get_connection_from_secrets(conn_id)
    raise ConfigError(f"Airflow has no connection {conn_id!r}. Add it, or set AIRFLOW_CONN_{conn_id.upper()}")


def require_channels(channels: Iterable[Channel]) -> None:
    """Refuse a channel whose connection is missing. Nothing is sent."""
    for channel in channels:
        find_connection(channel.slack or channel.webhook or channel.conn_id)
