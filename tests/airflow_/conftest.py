import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from airflow import settings

from tests.support.mail import http_server, smtp_server


@pytest.fixture(scope="session")
def airflow_database():
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True, capture_output=True)
    yield
    settings.dispose_orm()  # left until exit, it logs to a stream that pytest has closed


@pytest.fixture
def dags_folder(airflow_database):
    """Empty, and where `dag.test()` looks for a DAG's file."""
    folder = Path(os.environ["AIRFLOW_HOME"]) / "dags"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


@pytest.fixture
def mailbox(monkeypatch):
    with smtp_server() as server:
        monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", server.connection)
        yield server


@pytest.fixture
def webhook(monkeypatch):
    with http_server() as server:
        monkeypatch.setenv("AIRFLOW_CONN_HOOK", f"{server.url}/alerts")
        yield server


@pytest.fixture
def slack(monkeypatch):
    with http_server() as server:
        monkeypatch.setenv("AIRFLOW_CONN_SLACK", f'{{"conn_type": "slackwebhook", "password": "{server.url}/T0/x9z"}}')
        yield server
