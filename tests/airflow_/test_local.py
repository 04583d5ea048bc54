"""`driftline up` and `driftline demo`, as a user runs them."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from driftline.airflow.demo import NAME, demo
from driftline.airflow.local import sole_use, up
from driftline.errors import ConfigError
from driftline.monitoring.journal import Journal
from driftline.store.history import Store
from tests.airflow_.running import history, write_monitor
from tests.support.airflow import Client, wait_until
from tests.support.mail import http_server
from tests.support.postgres import free_port
from tests.support.shop import Shop, changed, day, orders

DRIFTLINE = Path(sys.executable).with_name("driftline")
LINEAR = {"candidates": ["linear"]}


@contextmanager
def driftline_up(project, **environment):
    port, output = free_port(), project / "output"
    with output.open("w") as file:
        command = [DRIFTLINE, "up", "--port", str(port)]
        process = subprocess.Popen(command, cwd=project, env=os.environ | environment, stdout=file, stderr=file)
    try:
        wait_until(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None, "Airflow")
        assert f"http://127.0.0.1:{port}" in output.read_text()
        api = Client(f"http://127.0.0.1:{port}", re.search(r"Password +(\w+)", output.read_text())[1])
        yield SimpleNamespace(api=api, process=process, output=output, family=psutil.Process(process.pid).children)
    finally:
        process.terminate()
        process.wait(60)


def assert_gone(processes):
    assert processes
    assert [each for each in psutil.wait_procs(processes, 10)[1] if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.fixture(scope="class")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    monitors, labelled = folder / "include" / "monitors", {"label_column": "label", "schedule": None}
    labelled["alerts"] = {"webhook": "hook"}
    frame = changed(orders(17, new_world_from=16), "price", lambda _: None, 15, 16)
    write_monitor(monitors, "shop", frame, retrain=LINEAR, **labelled)
    write_monitor(monitors, "asking", orders(14), retrain=LINEAR | {"approval": True}, **labelled)
    spring = orders(20).assign(ts=lambda rows: rows["ts"] - timedelta(days=312))  # up to 2025-03-15
    write_monitor(monitors, "clock", spring, timezone="America/New_York", wait_for_data=0)
    write_monitor(monitors, "late", wait_for_data="2d")
    write_monitor(monitors, "wrong", time_colum="ts")
    with http_server() as webhook:
        home = folder / "home"
        own = {"AIRFLOW_HOME": str(folder / "own"), "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{folder}/own.db"}
        with driftline_up(folder, DRIFTLINE_HOME=str(home), AIRFLOW_CONN_HOOK=webhook.url, **own) as running:
            running.folder, running.webhook = folder, webhook
            running.history = Store(f"sqlite:///{home}/history.db", str(home / "artifacts")).history
            running.api.wait_for_dag("driftline_shop_retrain")
            yield running


@pytest.mark.services
class TestUnderTheScheduler:
    def test_only_a_drifted_night_starts_a_retraining_and_only_one(self, project):
        api, check, retrain = project.api, "driftline_shop_check", "driftline_shop_retrain"

        def settle():
            runs = [*api.wait_for_runs(check), *(retrainings := api.wait_for_runs(retrain))]
            assert {run["state"] for run in runs} == {"success"}
            return project.history("shop").nights.latest().status, len(retrainings)

        # The first night trains the first champion.
        for night, expected in {14: ("ok", 1), 15: ("ok", 1), 16: ("broken", 1), 17: ("drift", 2)}.items():
            run_id = api.trigger(check, window_end=day(night).isoformat())
            assert settle() == expected
        told = len(project.webhook.messages)
        api.api("POST", f"/api/v2/dags/{check}/dagRuns/{run_id}/clear", json={"dry_run": False})
        assert settle() == ("drift", 2)
        assert 0 < told == len(project.webhook.messages)

        link = api.api("GET", f"/api/v2/dags/{check}/dagRuns/{run_id}/taskInstances/flag/links")["extra_links"]
        assert "age" in api.request("GET", link["Driftline report"]).raise_for_status().text

    def test_a_promotion_waits_for_a_person_and_records_their_name(self, project):
        api, retrain = project.api, "driftline_asking_retrain"
        run_id = api.trigger(retrain, window_end=day(14).isoformat())
        question = f"/api/v2/dags/{retrain}/dagRuns/{run_id}/taskInstances/approve/-1/hitlDetails"
        wait_until(lambda: api.task_states(retrain, run_id).get("approve") in ("awaiting_input", "deferred"), "it")
        wait_until(lambda: "version 1 waits for a person" in str(project.webhook.messages), "the alert")
        assert Journal.of(project.history("asking")).champion is None
        api.api("PATCH", question, json={"chosen_options": ["Approve"], "params_input": {}})
        assert [run["state"] for run in api.wait_for_runs(retrain)] == ["success"]
        assert [(action.actor, action.version) for action in project.history("asking").journal.all()] == [("admin", 1)]

    def test_scheduled_and_backfill_runs_read_local_days(self, project):
        api, check = project.api, "driftline_clock_check"
        span = {"from_date": "2025-03-09T00:00:00-05:00", "to_date": "2025-03-10T12:00:00-04:00"}
        api.api("POST", "/api/v2/backfills", json={"dag_id": check, "max_active_runs": 1, **span})
        wait_until(lambda: len(api.runs(check)) == 3, "the runs")
        assert sorted(run["run_type"] for run in api.wait_for_runs(check)) == ["backfill", "backfill", "scheduled"]
        before, short, newest = project.history("clock").nights.all()
        assert [(night.window.label, night.rows) for night in (before, short)] == [
            ("2025-03-08", 300),
            ("2025-03-09", 287),
        ]
        assert timedelta(0) < datetime.now(UTC) - newest.window.end < timedelta(hours=28)

    def test_late_data_is_waited_for_without_holding_a_worker(self, project):
        api, check = project.api, "driftline_late_check"
        run_id = wait_until(lambda: api.runs(check), "the run")[0]["dag_run_id"]
        wait_until(lambda: api.task_states(check, run_id)["wait_for_data"] == "up_for_reschedule", "the wait", 60)
        assert api.task_states(check, run_id)["check"] is None

    def test_a_wrong_file_shows_as_a_failed_dag_and_no_import_error(self, project):
        wait_until(lambda: [run["state"] for run in project.api.runs("driftline_wrong_invalid")] == ["failed"], "it")
        assert "Did you mean time_column?" in project.output.read_text()
        for path in ("/api/v2/importErrors", "/api/v2/plugins/importErrors"):
            assert project.api.api("GET", path)["total_entries"] == 0

    def test_it_listens_on_loopback_only_leaves_the_users_airflow_alone_and_stops_cleanly(self, project):
        family = project.family(recursive=True)
        ours = {process.pid for process in family}
        listening = [each for each in psutil.net_connections() if each.pid in ours and each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        project.process.send_signal(signal.SIGINT)
        assert project.process.wait(60) == 0
        assert_gone(family)
        assert list(project.folder.glob("own*")) == []


@pytest.mark.services
def test_the_demo_repeats_spares_other_monitors_and_shows_in_the_pages(tmp_path, driftline_home):
    Shop(orders(14)).night(14)
    for _ in range(2):
        output = subprocess.run([DRIFTLINE, "demo"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        reports = [Path(line.strip()) for line in output.splitlines() if line.endswith(".html")]
        assert len(reports) == 6
        assert all(path.exists() and path.is_relative_to(driftline_home) for path in reports)
        assert [night.status for night in history(NAME).nights.all()] == ["ok", "broken", "ok", "drift"]
        assert [bool(attempt.contest) for attempt in history(NAME).retrainings.all()] == [False, True]
    assert len(history("shop").nights.all()) == 1
    with driftline_up(tmp_path) as running:
        running.api.wait_for_dag(f"driftline_{NAME}_check")
        assert NAME in running.api.request("GET", "/driftline/").text


@pytest.mark.services
def test_a_component_that_dies_is_named_and_takes_the_rest_down(tmp_path):
    with driftline_up(tmp_path) as running:
        family = running.family(recursive=True)
        next(process for process in running.family() if "scheduler" in " ".join(process.cmdline())).kill()
        assert running.process.wait(60) != 0
    assert "Airflow's scheduler stopped" in running.output.read_text()
    assert_gone(family)


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match="already in use"):
        up(tmp_path, taken.getsockname()[1])


def test_a_second_airflow_in_one_home_is_refused(tmp_path, driftline_home):
    with sole_use(driftline_home / "airflow"), pytest.raises(ConfigError, match="already running"):
        up(tmp_path, free_port())


def test_the_demo_leaves_a_users_monitor_of_the_same_name_alone():
    Shop(orders(14), name=NAME).night(14)
    with pytest.raises(ConfigError, match="A monitor of your own"):
        demo()
    assert len(history(NAME).nights.all()) == 1
