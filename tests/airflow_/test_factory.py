import json
import subprocess
import sys

import pytest
from airflow.models.asset import AssetEvent
from airflow.models.dagrun import DagRun
from airflow.serialization.serialized_objects import LazyDeserializedDAG
from airflow.utils.session import create_session
from sqlalchemy import select

from driftline.airflow.factory import monitor_dags
from driftline.monitoring.journal import Journal
from tests.airflow_.running import FACTORY, history, load_dags, run_dag, write_monitor
from tests.support.airflow import PROJECT
from tests.support.shop import changed, day, on_days, orders

LABELLED = {"label_column": "label", "retrain": {"candidates": ["linear"]}}


@pytest.fixture
def build(dags_folder, tmp_path):
    def build(name, frame=None, **settings):
        write_monitor(tmp_path / "monitors", name, frame, reference={"windows": 10}, **settings)
        dags = load_dags(dags_folder, FACTORY.format(folder=str(tmp_path / "monitors")))
        return dags[f"driftline_{name}_check"], dags.get(f"driftline_{name}_retrain")

    return build


def confs_of(dag_id):
    return [run.conf for run in DagRun.find(dag_id=dag_id)]


def events_of(dag_id):
    with create_session() as session:
        return list(session.scalars(select(AssetEvent.extra).where(AssetEvent.source_dag_id == dag_id)))


def test_a_new_monitor_asks_once_for_its_first_model_and_gets_it(build, webhook):
    check, retrain = build("first", orders(14), alerts={"webhook": "hook"}, **LABELLED)
    run, again = run_dag(check, 14), run_dag(check, 14)
    assert run.state == again.state == "success"
    [conf], [event] = confs_of(retrain.dag_id), events_of(check.dag_id)
    assert conf["window_end"] == event["window_end"] == day(14).isoformat()
    assert (event["status"], event["reason"]) == ("ok", "There is no model yet.")
    assert again.xcom("flag", "_link_ReportLink") == "/driftline/monitors/first/reports/check-20260115T000000Z"

    assert run_dag(retrain, **conf).state == "success"
    assert Journal.of(history("first")).champion == 1
    assert [message["kind"] for message in webhook.messages] == ["promoted"]
    assert history("first").info().dag_id == check.dag_id
    assert len(history("first").artifacts.report_names()) == 2


def test_a_failed_delivery_fails_the_run_and_blocks_neither_report_nor_retraining(build, webhook, dags_folder):
    theirs = "from airflow.sdk import DAG, task\nwith DAG('theirs'):\n    task(lambda: None, task_id='fit')()"
    load_dags(dags_folder, theirs, "theirs.py")
    frame = orders(14, new_world_from=13).drop(columns="label")
    check, retrain = build("own", frame, alerts={"webhook": "hook"}, training_dag="theirs")
    webhook.status = 500
    run = run_dag(check, 14, backfill=False)
    assert run.state == "failed"
    assert {task for task, state in run.tasks.items() if state != "success"} == {"alert"}
    assert retrain is None
    assert [conf["monitor"] for conf in confs_of("theirs")] == ["own"]


def test_a_backfill_stays_one_in_the_retraining_that_it_starts(build, webhook):
    check, retrain = build("past", orders(14), alerts={"webhook": "hook"}, **LABELLED)
    run_dag(check, 14, backfill=True)
    [conf] = confs_of(retrain.dag_id)
    run_dag(retrain, **conf)
    assert Journal.of(history("past")).champion == 1
    assert webhook.messages == []


def test_segments_are_mapped_tasks_with_one_alert(build, webhook):
    frame = orders(14, rows_a_day=600).drop(columns="label").replace({"fr": "{{ 7*7 }}"})
    frame.loc[on_days(frame, 13) & (frame["country"] != "de"), "price"] = None
    check, _ = build("parts", frame, segment_by="country", alerts={"webhook": "hook"}, fail_on_alert=True)
    run = run_dag(check, 14)
    copies = [ti for ti in run.instances if ti.task_id == "check_segment"]
    assert sorted(ti.rendered_map_index for ti in copies) == ["de", "us", "{{ 7*7 }}"]
    assert history("parts").nights.latest().segments == {"de": "ok", "us": "broken", "{{ 7*7 }}": "broken"}
    assert len(webhook.messages) == 1
    assert (run.state, run.tasks["report"], run.tasks["alert"]) == ("failed", "success", "failed")


def test_a_first_check_that_crashes_fails_the_run_alerts_and_shows_on_the_pages(build, webhook):
    check, _ = build("typo", orders(3), label_column="lable", alerts={"webhook": "hook"})
    run = run_dag(check, 3)
    assert (run.state, run.tasks["wait_for_data"], run.tasks["check"]) == ("failed", "success", "failed")
    [message] = webhook.messages
    assert message["kind"] == "crashed"
    assert "lable" in message["text"]
    info = history("typo").info()
    assert (info.dag_id, info.crashed_on) == (check.dag_id, day(3))


def test_a_crashed_retraining_alerts_and_leaves_the_verdicts_alone(build, webhook):
    _, retrain = build("lost", alerts={"webhook": "hook"}, **LABELLED)
    assert run_dag(retrain, 14).state == "failed"
    assert [message["title"] for message in webhook.messages] == [
        "[warning] lost: the retraining of 2026-01-14 crashed"
    ]
    assert history("lost").info().crashed_on is None


def test_a_broken_night_starts_no_retraining(build):
    check, retrain = build("faulty", changed(orders(14), "price", lambda _: None, 13), **LABELLED)
    run = run_dag(check, 14)
    assert (run.state, run.xcom("flag")["status"]) == ("success", "broken")
    assert confs_of(retrain.dag_id) == events_of(check.dag_id) == []


def test_a_wrong_file_gets_a_failing_dag_that_names_the_fix_and_spares_the_others(dags_folder, tmp_path):
    write_monitor(tmp_path, "good")
    write_monitor(tmp_path, "bad file", time_colum="ts")
    dags = load_dags(dags_folder, FACTORY.format(folder=str(tmp_path)))
    assert set(dags) == {"driftline_good_check", "driftline_bad_file_invalid"}
    wrong = dags["driftline_bad_file_invalid"]
    for part in ("bad file.yaml", "time_colum", "Did you mean time_column?"):
        assert part in wrong.description
    assert wrong.is_paused_upon_creation is False
    assert run_dag(wrong).state == "failed"


def test_only_the_check_dag_is_scheduled_and_the_retrain_dag_is_never_paused(tmp_path):
    write_monitor(tmp_path, "shop", timezone="Europe/Berlin", schedule="0 5 * * *", **LABELLED)
    check, retrain = monitor_dags(tmp_path).values()
    assert (check.schedule, check.timezone.name, check.catchup) == ("0 5 * * *", "Europe/Berlin", False)
    assert (retrain.schedule, retrain.is_paused_upon_creation) == (None, False)
    assert all(task.retries for task in (*check.tasks, *retrain.tasks))


def test_a_database_url_stays_out_of_the_serialized_dags(tmp_path):
    source = {"table": "orders", "url": "postgresql://me:hunter2@db/shop"}
    write_monitor(tmp_path, "shop", source=source, segment_by="country", **LABELLED)
    for dag in monitor_dags(tmp_path).values():
        assert "hunter2" not in json.dumps(LazyDeserializedDAG.from_dag(dag).data)


def test_parsing_the_dag_folder_imports_nothing_heavy():
    script = """
import runpy, sys, pathlib
for path in pathlib.Path("dags").glob("*.py"):
    runpy.run_path(str(path.absolute()))
assert "driftline.airflow.factory" in sys.modules
print([name for name in ("pandas", "lightgbm", "sklearn", "scipy", "pyarrow") if name in sys.modules])
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=PROJECT, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "[]"
