"""The topology of docker-compose.yaml, as processes on loopback."""

import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
import sqlalchemy as sa
import yaml

from driftline.airflow.factory import check_dag_id, retrain_dag_id
from driftline.airflow.instance import COMPONENTS
from driftline.config.loading import load_monitor
from driftline.monitoring.job import Job
from driftline.monitoring.journal import Journal
from driftline.monitoring.loop import run_check
from driftline.monitoring.registry import registered
from driftline.results.history import Outcome
from driftline.store import schema
from driftline.store.history import Store
from tests.support.airflow import Airflow, running_airflow, wait_until
from tests.support.mail import Inbox, http_server
from tests.support.postgres import free_port, postgres_server
from tests.support.shop import changed, day, on_days, orders

pytestmark = pytest.mark.services

DAYS = 32
VERDICTS = {"churn": "ok", "emptied": "broken", "countries": "drift"}
RETRAIN_DAG = retrain_dag_id("churn")
DAG_FILE = """\
# Airflow DAGs
from driftline.airflow.factory import monitor_dags

globals().update(monitor_dags({folder!r}, default_args={{"retry_delay": 1}}))
"""


@dataclass
class Cluster:
    airflow: Airflow
    store: Store
    database: sa.Engine
    inbox: Inbox
    monitors: Path

    def alerts(self, monitor):
        return [message["kind"] for message in self.inbox.messages if message["monitor"] == monitor]

    def tasks(self, dag_id):
        return self.airflow.api("GET", f"/api/v2/dags/{dag_id}/dagRuns/~/taskInstances")["task_instances"]

    def pause(self, dag_id, paused):
        self.airflow.api("PATCH", f"/api/v2/dags/{dag_id}", json={"is_paused": paused})

    def start_worker(self, name):
        self.airflow.environment["PGAPPNAME"] = name  # how PostgreSQL will call its sessions
        identity = ("--celery-hostname", f"{name}@localhost", "--pid", str(self.airflow.home / f"{name}.pid"))
        self.airflow.start(name, "celery", "worker", "--skip-serve-logs", "--concurrency", "1", *identity)

    def kill_worker(self, name):
        """As when its machine dies: parents go first, so that none can report a child's end."""
        worker = psutil.Process(self.airflow.processes[name].pid)
        for process in [worker, *worker.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def worker_waiting_for(self, table):
        query = sa.text(
            "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE NOT granted AND relation = CAST(:name AS regclass)"
        )
        with self.database.connect() as connection:
            return connection.scalar(query, {"name": table.name})


@contextmanager
def redis_server(folder):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()


def write_monitors(folder, warehouse_url):
    """One that trains, one on a database table, and one with segments."""
    folder.mkdir()
    labelled = orders(DAYS, rows_a_day=600)
    plain = labelled.drop(columns="label")
    labelled.to_parquet(folder / "churn.parquet")
    emptied = changed(plain, "price", lambda price: np.nan, DAYS - 1)
    emptied.to_sql("orders", sa.create_engine(warehouse_url, poolclass=sa.NullPool), index=False)
    older = on_days(plain, DAYS - 1) & (plain["country"] == "fr")
    plain.assign(age=plain["age"] + 12 * older).to_parquet(folder / "countries.parquet")
    monitors = {
        "churn": {"source": "churn.parquet", "label_column": "label", "retrain": {"candidates": ["linear"]}},
        "emptied": {"source": {"url": warehouse_url, "table": "orders"}},
        "countries": {"source": "countries.parquet", "segment_by": "country"},
    }
    common = {"time_column": "ts", "schedule": None, "wait_for_data": "0h", "alerts": {"webhook": "inbox"}}
    for name, settings in monitors.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(common | settings))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers have checked a night of each monitor. The retraining that one night asked for is held back."""
    folder = tmp_path_factory.mktemp("cluster")
    monitors, artifacts = folder / "monitors", str(folder / "artifacts")
    with ExitStack() as stack:
        postgres, inbox = stack.enter_context(postgres_server()), stack.enter_context(http_server())
        history_url = postgres.create_database("driftline")
        write_monitors(monitors, postgres.create_database("warehouse"))
        settings = {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": postgres.create_database("airflow"),
            "AIRFLOW__CELERY__BROKER_URL": stack.enter_context(redis_server(folder)),
            "AIRFLOW__CELERY__OPERATION_TIMEOUT": "30",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30",  # a dead worker is noticed after this long
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "2",
            "AIRFLOW_CONN_INBOX": inbox.url,
            "DRIFTLINE_DATABASE_URL": history_url,
            "DRIFTLINE_ARTIFACTS_URL": artifacts,
        }
        dags = {"monitors.py": DAG_FILE.format(folder=str(monitors))}
        components = {name: command for name, command in COMPONENTS.items() if name != "triggerer"}  # nothing defers
        airflow = stack.enter_context(running_airflow(folder, dags=dags, settings=settings, components=components))
        store = stack.enter_context(Store(history_url, artifacts))
        cluster = Cluster(airflow, store, sa.create_engine(history_url, poolclass=sa.NullPool), inbox, monitors)
        cluster.start_worker("first")
        cluster.start_worker("second")
        airflow.wait_for_dag(RETRAIN_DAG)
        cluster.pause(RETRAIN_DAG, True)
        for name in VERDICTS:
            airflow.wait_for_dag(check_dag_id(name))
            airflow.trigger(check_dag_id(name), window_end=day(DAYS).isoformat())
        for name in VERDICTS:
            assert [run["state"] for run in airflow.wait_for_runs(check_dag_id(name))] == ["success"]
        yield cluster


@pytest.mark.parametrize(("name", "verdict"), VERDICTS.items())
def test_workers_record_the_same_night_as_a_local_run(cluster, name, verdict):
    monitor = load_monitor(cluster.monitors / f"{name}.yaml")
    with Store() as local:
        night = run_check(Job.open(monitor, local), monitor.calendar.window_at(day(DAYS)))
        assert night.status == verdict
        assert cluster.store.history(name).nights.all() == local.history(name).nights.all()


def test_segments_are_tasks_of_their_own_and_share_one_alert(cluster):
    segments = [task for task in cluster.tasks(check_dag_id("countries")) if task["task_id"] == "check_segment"]
    assert sorted(task["rendered_map_index"] for task in segments) == ["de", "fr", "us"]
    assert cluster.alerts("countries") == cluster.alerts("emptied") == ["opened"]


def test_a_worker_killed_mid_retraining_leaves_one_champion_and_one_alert(cluster):
    history = cluster.store.history("churn")
    # The lock stops the task at its worst moment: the model's files are written, and its record half so.
    with cluster.database.begin() as connection:
        connection.exec_driver_sql(f"LOCK TABLE {schema.models.name} IN EXCLUSIVE MODE")
        cluster.pause(RETRAIN_DAG, False)
        cluster.kill_worker(wait_until(lambda: cluster.worker_waiting_for(schema.models), "the model's record"))
    assert history.models.all() == []

    assert [run["state"] for run in cluster.airflow.wait_for_runs(RETRAIN_DAG)] == ["success"]
    assert {task["task_id"]: task["try_number"] for task in cluster.tasks(RETRAIN_DAG)}["retrain"] > 1
    assert [retraining.outcome for retraining in history.retrainings.all()] == [Outcome.PROMOTED]
    assert [model.version for model in history.models.all()] == [Journal.of(history).champion] == [1]
    assert len(history.journal.all()) == 1
    assert registered(history).scores(orders(1)).std() > 0
    assert cluster.alerts("churn") == ["promoted"]
