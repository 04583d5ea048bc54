import sqlite3

import pytest
from airflow.models.connection import Connection
from airflow.utils.session import create_session

from driftline.airflow.connections import AirflowConnections
from driftline.errors import ConfigError


def test_a_connection_in_airflows_database_works_outside_a_task(airflow_database, tmp_path):
    sqlite3.connect(tmp_path / "shop.db").execute("CREATE TABLE orders AS SELECT 7").connection.close()
    with create_session() as session:
        session.add(Connection("stored", "sqlite", host=str(tmp_path / "shop.db")))
    with AirflowConnections().engine("stored").connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM orders").scalar() == 7


def test_a_connection_of_the_wrong_kind_is_named_without_its_secret(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_ODD", "nosuchbase://me:hunter2@db/shop")
    with pytest.raises(ConfigError, match="'odd', of type 'nosuchbase'") as raised:
        AirflowConnections().engine("odd")
    assert "hunter2" not in str(raised.value)
    with pytest.raises(ConfigError, match="cannot open nosuchstore://"):
        AirflowConnections().filesystem("odd", "nosuchstore")
