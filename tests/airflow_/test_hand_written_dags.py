from pathlib import Path

from driftline.airflow.factory import monitor_dags
from driftline.monitoring.journal import Journal
from tests.airflow_.running import FACTORY, history, load_dags, run_dag
from tests.support.airflow import PROJECT
from tests.support.shop import changed, orders

ALL_SEVEN = """
from airflow.sdk import DAG, chain
from driftline.airflow.operators import *

with DAG("seven") as dag:
    chain(
        AdversarialValidationOperator(task_id="check", source="orders.parquet", time_column="ts", auc_threshold=0.7),
        FlagDriftingFeaturesOperator(task_id="flag"),
        DriftAlertOperator(task_id="alert", alerts={"webhook": "hook"}),
        TimeSplitOperator(task_id="split", label_column="label"),
        RetrainEnsembleOperator(task_id="retrain", retrain={"candidates": ["linear"]}),
        PromoteModelOperator(task_id="promote"),
        DriftReportOperator(task_id="report"),
    )
"""


def example(dags_folder, name):
    [dag] = load_dags(dags_folder, (PROJECT / "dags" / f"{name}.py").read_text()).values()
    return dag


def test_all_seven_alert_above_an_auc_of_0_7_and_stay_quiet_below(dags_folder, webhook):
    frame = changed(changed(orders(14), "age", lambda age: age + 4, 12, 13), "age", lambda age: age + 15, 13)
    frame.to_parquet(dags_folder / "orders.parquet")
    dag = load_dags(dags_folder, ALL_SEVEN)["seven"]

    quiet = run_dag(dag, 13)
    assert set(quiet.tasks.values()) == {"success"}
    assert quiet.xcom("check")["auc"] < 0.7
    assert webhook.messages == []
    assert Journal.of(history("seven")).champion == 1

    loud = run_dag(dag, 14)
    assert set(loud.tasks.values()) == {"success"}
    [alert] = [message for message in webhook.messages if message["kind"] == "opened"]
    assert alert["auc"] > alert["auc_threshold"] == 0.7
    assert alert["columns"] == loud.xcom("flag")["drifting_features"] == ["age"]


def test_the_check_example_runs(dags_folder):
    run = run_dag(example(dags_folder, "driftline_example_check"))
    assert (run.state, run.xcom("check")["status"]) == ("success", "ok")
    assert Path(run.xcom("report")["check_report"]).exists()


def test_the_loop_example_runs(dags_folder):
    run = run_dag(example(dags_folder, "driftline_example_loop"))
    assert (run.state, run.xcom("promote")["outcome"]) == ("success", "promoted")
    assert Path(run.xcom("report")["retraining_report"]).exists()


def test_the_example_monitor_runs_and_never_by_itself(dags_folder):
    folder = PROJECT / "include" / "monitors"
    check = load_dags(dags_folder, FACTORY.format(folder=str(folder)))["driftline_flights_check"]
    run = run_dag(check, window_end="2013-03-06")
    assert (run.state, run.xcom("flag")["status"], run.tasks["start_retraining"]) == ("success", "ok", "success")
    assert monitor_dags(folder)[check.dag_id].schedule is None
