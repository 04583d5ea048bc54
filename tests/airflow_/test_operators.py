import json
import sqlite3
from datetime import UTC, datetime, timedelta

import pendulum
import pytest
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import DAG, chain
from airflow.serialization.serialized_objects import LazyDeserializedDAG

from driftline.airflow.compat import AirflowFailException, AirflowSkipException
from driftline.airflow.operators import (
    AdversarialValidationOperator,
    DriftAlertOperator,
    DriftReportOperator,
    FlagDriftingFeaturesOperator,
    PromoteModelOperator,
    RetrainEnsembleOperator,
    TimeSplitOperator,
)
from driftline.airflow.tasks import DataArrivalSensor
from driftline.config.loading import load_monitor, parse_monitor
from driftline.errors import SourceUnavailableError, StoreError
from driftline.monitoring.journal import Journal
from tests.airflow_.running import StubRun, history, write_monitor
from tests.support.postgres import free_port
from tests.support.shop import changed, day, orders

NIGHT = 14


@pytest.fixture
def settings(tmp_path):
    """Of a table whose last night, the 15th, is broken."""
    changed(orders(15), "price", lambda _: None, 14).to_parquet(tmp_path / "orders.parquet")
    source = {"source": str(tmp_path / "orders.parquet"), "time_column": "ts", "reference": {"windows": 10}}
    return source | {"label_column": "label", "retrain": {"candidates": ["linear"]}}


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (AdversarialValidationOperator, {"status": "ok", "alert": False}),
        (FlagDriftingFeaturesOperator, {"drifting_features": [], "retrain": True}),
        (TimeSplitOperator, {"outcome": "planned", "rows": {"train": 4200}}),
        (RetrainEnsembleOperator, {"outcome": "won", "version": 1}),
        (PromoteModelOperator, {"outcome": "promoted", "version": 1}),
        (DriftAlertOperator, {"sent": 0}),
        (DriftReportOperator, {}),
    ],
)
def test_each_operator_works_alone(operator, expected, settings):
    with DAG("alone") as dag:
        operator(task_id="only", **settings)
    result = StubRun(NIGHT).execute_all(dag)
    assert json.loads(json.dumps(result)).items() >= (expected | {"monitor": "alone"}).items()
    assert history("alone").info().dag_id == "alone"
    assert len(history("alone").artifacts.report_names()) == (operator is DriftReportOperator)


@pytest.mark.parametrize("form", [str, load_monitor, lambda path: load_monitor(path).model_dump()])
def test_a_monitor_may_be_a_file_a_model_or_a_mapping_and_keywords_override_it(form, tmp_path):
    write_monitor(tmp_path, "shop", orders(NIGHT), auc_threshold=0.9)
    operator = AdversarialValidationOperator(task_id="check", monitor=form(tmp_path / "shop.yaml"), auc_threshold=0.8)
    result = StubRun(NIGHT).execute(operator)
    assert (result["monitor"], result["auc_threshold"]) == ("shop", 0.8)


def test_a_setting_given_to_one_task_holds_for_all_tasks_of_the_monitor(settings):
    with DAG("shared") as dag:
        check = AdversarialValidationOperator(task_id="check", name="shop", **settings)
        check >> FlagDriftingFeaturesOperator(task_id="flag", auc_threshold="{{ params.limit }}")
    run = StubRun(NIGHT, params={"limit": 0.77})
    assert run.execute_all(dag)["monitor"] == "shop"
    assert run.xcoms["check", "return_value"]["auc_threshold"] == 0.77


def test_two_values_for_one_setting_are_refused(settings):
    with DAG("torn", default_args=settings) as dag:
        check = AdversarialValidationOperator(task_id="check", auc_threshold=0.7)
        check >> FlagDriftingFeaturesOperator(task_id="flag", auc_threshold=0.8)
    with pytest.raises(AirflowFailException, match=r"check and flag .* differ in auc_threshold"):
        StubRun(NIGHT).execute_all(dag)


def test_two_named_monitors_share_a_dag_and_nothing_else(settings):
    with DAG("both", default_args=settings) as dag:
        for name, limit in (("a", 0.7), ("b", 0.8)):
            check = AdversarialValidationOperator(task_id=f"check_{name}", name=name, auc_threshold=limit)
            check >> FlagDriftingFeaturesOperator(task_id=f"flag_{name}")
    StubRun(NIGHT).execute_all(dag)
    assert [history(name).nights.latest().auc_threshold for name in "ab"] == [0.7, 0.8]


@pytest.mark.parametrize("later", [FlagDriftingFeaturesOperator, RetrainEnsembleOperator, DriftReportOperator])
def test_settings_that_changed_after_the_check_are_refused(later, tmp_path):
    write_monitor(tmp_path, "shop", orders(NIGHT), label_column="label")
    with DAG("edited", default_args={"monitor": tmp_path / "shop.yaml"}):
        check, after = AdversarialValidationOperator(task_id="check"), later(task_id="after")
        check >> after
    run = StubRun(NIGHT)
    run.execute(check)
    write_monitor(tmp_path, "shop", label_column="label", ignore="age")
    with pytest.raises(AirflowFailException, match="no longer those of its check"):
        run.execute(after)


def test_after_a_broken_check_nothing_is_trained(settings):
    with DAG("careful", default_args=settings) as dag:
        AdversarialValidationOperator(task_id="check") >> PromoteModelOperator(task_id="promote")
    assert StubRun(NIGHT + 1).execute_all(dag)["outcome"] is None
    assert history("careful").retrainings.all() == []


@pytest.mark.parametrize(
    ("answer", "champion", "reason"),
    [("Approve", 1, "Promoted by ada."), ("Reject", None, "Declined by ada."), (None, None, "no champion to beat.")],
)
def test_with_approval_only_a_person_promotes(answer, champion, reason, settings):
    settings["retrain"]["approval"] = True
    with DAG("asking", default_args=settings):
        promote = PromoteModelOperator(task_id="promote")
        ApprovalOperator(task_id="ask", subject="Promote?") >> promote
    run = StubRun(NIGHT)
    run.xcoms["ask", "return_value"] = answer and {"chosen_options": [answer], "responded_by_user": {"name": "ada"}}
    run.execute(promote)
    assert Journal.of(history("asking")).champion == champion
    assert history("asking").retrainings.latest().reason.endswith(reason)
    assert [notice.kind for notice in history("asking").notices.all()] == ["winner_waits"] + ["promoted"] * bool(
        champion
    )


@pytest.mark.parametrize("operator", [AdversarialValidationOperator, FlagDriftingFeaturesOperator, DriftAlertOperator])
def test_fail_on_alert_fails_only_an_alerting_night(operator, settings):
    task = operator(task_id="gate", fail_on_alert=True, **settings)
    StubRun(NIGHT).execute(task)
    with pytest.raises(AirflowFailException, match="2026-01-15 is broken"):
        StubRun(NIGHT + 1).execute(task)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"auc_threshold": 7}, "The task check: auc_threshold"),
        ({"time_column": "when"}, "when"),
        ({"source": None}, "source"),
    ],
)
def test_wrong_settings_fail_without_retries(wrong, message, settings):
    with pytest.raises(AirflowFailException, match=message):
        StubRun(NIGHT).execute(AdversarialValidationOperator(task_id="check", **settings | wrong), tries_left=2)


def test_an_outage_is_retried_and_is_news_only_on_the_last_try():
    source = {"table": "orders", "url": f"postgresql://me:hunter2@127.0.0.1:{free_port()}/shop"}
    task = AdversarialValidationOperator(task_id="check", name="shop", source=source, time_column="ts")
    for tries_left, notices in ((1, 0), (0, 1)):
        with pytest.raises(SourceUnavailableError) as raised:
            StubRun(NIGHT).execute(task, tries_left)
        assert "hunter2" not in str(raised.value)
        assert len(history("shop").notices.all()) == notices


@pytest.mark.parametrize("store_is_down", [False, True])
def test_a_killed_check_alerts_and_the_alert_task_does_not_hide_it(store_is_down, settings, webhook, monkeypatch):
    with DAG("killed", default_args=settings):
        alert = DriftAlertOperator(task_id="alert", alerts={"webhook": "hook"})
        AdversarialValidationOperator(task_id="check") >> alert
    if store_is_down:
        monkeypatch.setenv("DRIFTLINE_DATABASE_URL", f"postgresql+psycopg://127.0.0.1:{free_port()}/history")
    run = StubRun(NIGHT)
    run.states["check"] = "failed"
    for tries_left in (1, 0):
        with pytest.raises(StoreError if store_is_down else AirflowFailException):
            run.execute(alert, tries_left)
    assert [message["title"] for message in webhook.messages] == ["[critical] killed: the check of 2026-01-14 crashed"]


def test_another_tasks_failure_is_not_called_a_crash_and_holds_back_no_alert(settings, webhook):
    with DAG("bystander", default_args=settings):
        check, alert = (
            AdversarialValidationOperator(task_id="check"),
            DriftAlertOperator(task_id="alert", alerts={"webhook": "hook"}),
        )
        check >> EmptyOperator(task_id="other") >> RetrainEnsembleOperator(task_id="retrain") >> alert
    run = StubRun(NIGHT + 1)
    run.execute(check)
    run.states.update(other="failed", retrain="upstream_failed")
    with pytest.raises(AirflowFailException, match="one before it"):
        run.execute(alert)
    assert [message["kind"] for message in webhook.messages] == ["opened"]


def test_an_alert_task_in_a_skipped_branch_is_skipped(settings):
    with DAG("branch", default_args=settings):
        alert = DriftAlertOperator(task_id="alert")
        EmptyOperator(task_id="before") >> alert
    run = StubRun(NIGHT)
    run.states["before"] = "skipped"
    with pytest.raises(AirflowSkipException):
        run.execute(alert)


@pytest.mark.parametrize("access", [{"conn_id": "warehouse"}, {"url": "sqlite:///{{ params.file }}"}])
def test_a_table_is_read_through_a_connection_or_a_templated_url(access, tmp_path, monkeypatch):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        orders(NIGHT).to_sql("orders", database, index=False)
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps({"conn_type": "sqlite", "host": str(tmp_path / "shop.db")}))
    source = {"table": "orders", "url": access.get("url")}
    task = FlagDriftingFeaturesOperator(
        task_id="t", name="shop", source=source, conn_id=access.get("conn_id"), time_column="ts"
    )
    StubRun(NIGHT, params={"file": tmp_path / "shop.db"}).execute(task)
    assert history("shop").nights.latest().rows == 300


def test_a_database_url_stays_out_of_the_serialized_dag_and_the_rendered_fields():
    source = {"table": "orders", "url": "postgresql://me:hunter2@db/shop"}
    with DAG("secret", default_args={"source": source}) as dag:
        chain(
            AdversarialValidationOperator(task_id="check"),
            DriftReportOperator(task_id="report", monitor={"label_source": source}),
        )
    assert "hunter2" not in json.dumps(LazyDeserializedDAG.from_dag(dag).data)
    for task in dag.tasks:
        task.render_template_fields({})
        assert "hunter2" not in repr([getattr(task, field) for field in task.template_fields])
    assert "hunter2" in source["url"]


def test_a_dag_id_that_is_no_name_still_gets_a_history_of_its_own(settings):
    names = set()
    for dag_id in ("team.shop", "team_shop"):
        with DAG(dag_id) as dag:
            AdversarialValidationOperator(task_id="check", **settings)
        names.add(StubRun(NIGHT).execute_all(dag)["monitor"])
    assert len(names) == 2


@pytest.mark.parametrize(("schedule", "hours"), [("@daily", 24), ("0 */6 * * *", 6), (timedelta(hours=12), 12)])
def test_the_dag_implies_the_window_and_the_time_zone(schedule, hours, settings):
    with DAG("implied", schedule=schedule, start_date=pendulum.datetime(2026, 1, 1, tz="Asia/Tokyo")) as dag:
        AdversarialValidationOperator(task_id="check", **settings)
    result = StubRun(logical_date=day(NIGHT) - timedelta(hours=9)).execute_all(dag)
    assert result["window_end"] == "2026-01-15T00:00:00+09:00"
    assert datetime.fromisoformat(result["window_start"]) == day(NIGHT) - timedelta(hours=9 + hours)


def test_late_data_is_waited_for_off_the_worker_unless_the_window_is_long_past(tmp_path):
    def is_over(days_ago):
        monitor = {"name": "shop", "source": str(tmp_path / "late.parquet"), "time_column": "ts", "wait_for_data": "2d"}
        sensor = DataArrivalSensor(task_id="wait", settings=parse_monitor(monitor))
        assert sensor.reschedule
        return sensor.poke(StubRun(logical_date=today - timedelta(days=days_ago)).context)

    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    frame = orders(11).assign(ts=lambda rows: rows["ts"] + (today - day(11)))
    assert not is_over(0)  # no file yet
    frame[:3005].to_parquet(tmp_path / "late.parquet")
    assert not is_over(0)
    frame.to_parquet(tmp_path / "late.parquet")
    assert is_over(0)
    assert is_over(30)
