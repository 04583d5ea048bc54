"""Turns a folder of monitor files into DAGs."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from textwrap import indent
from typing import Any

import pendulum
from airflow.sdk import DAG, BaseNotifier, Param, get_parsing_context

from driftline.airflow import operators, tasks
from driftline.airflow.assets import retraining_asset
from driftline.config.loading import load_monitors
from driftline.config.monitor import Monitor
from driftline.errors import ConfigError

TAG = "driftline"
RETRIES = {"retries": 2, "retry_delay": timedelta(minutes=2)}
_LONG_AGO = (1970, 1, 2)

Notifiers = BaseNotifier | Sequence[BaseNotifier]


def monitor_dags(
    folder: str | Path, *, notifiers: Notifiers = (), default_args: Mapping[str, Any] | None = None
) -> dict[str, DAG]:
    """The DAGs of all monitor files under a folder, by id. Put them into a DAG file's `globals()`.

    :param notifiers: Airflow notifiers that get every monitor's alerts, beside its own channels.
    :param default_args: for all tasks, such as `queue`, `pool` or `retries`.
    """
    monitors, errors = load_monitors(Path(folder).absolute())
    wanted = get_parsing_context().dag_id  # a worker parses the file anew for each task, and needs one DAG
    dags = []
    for path, monitor in monitors.items():
        if wanted not in (None, check_dag_id(monitor.name), retrain_dag_id(monitor.name)):
            continue
        arguments = {**RETRIES, **(default_args or {}), "monitor": path}
        dags.append(_check_dag(monitor, arguments, notifiers))
        if monitor.trains:
            dags.append(_retrain_dag(monitor, arguments, notifiers))
    problems: dict[str, list[ConfigError]] = {}
    for path, error in errors.items():
        problems.setdefault(re.sub(r"[^A-Za-z0-9_-]", "_", path.stem)[:100], []).append(error)
    dags += [_invalid_dag(name, "\n".join(map(str, found))) for name, found in problems.items()]
    return {dag.dag_id: dag for dag in dags}


def check_dag_id(monitor: str) -> str:
    return f"driftline_{monitor}_check"


def retrain_dag_id(monitor: str) -> str:
    return f"driftline_{monitor}_retrain"


def _check_dag(monitor: Monitor, arguments: dict[str, Any], notifiers: Notifiers) -> DAG:
    with DAG(
        check_dag_id(monitor.name),
        description=f"Checks {monitor.name} for drift and broken data.",
        schedule=monitor.schedule,
        max_active_runs=1,  # each night builds on the one before
        **_common(monitor, arguments),
    ) as dag:
        if monitor.segment_by:
            check: Any = tasks.CheckTableOperator(task_id="check")
            checked: Any = tasks.CheckSegmentOperator.partial(
                task_id="check_segment", map_index_template="{{ (segment or 'segment') | truncate(200) }}"
            ).expand(number=check.output)
        else:
            check = checked = operators.AdversarialValidationOperator(task_id="check")
        if monitor.wait_for_data:
            tasks.DataArrivalSensor(task_id="wait_for_data", settings=monitor) >> check
        # A table with no segments tonight skips their task.
        flag = operators.FlagDriftingFeaturesOperator(task_id="flag", trigger_rule="none_failed_min_one_success")
        flag.set_upstream([check, checked])
        # The report comes first, so that an alert's link works. The alert goes out even if the report fails.
        report = operators.DriftReportOperator(task_id="report")
        flag >> report >> operators.DriftAlertOperator(task_id="alert", notifiers=notifiers)
        asset = retraining_asset(monitor.name)
        flag >> tasks.SignalRetrainingOperator(task_id="signal_retraining", inlets=[asset], outlets=[asset])
        if target := retrain_dag_id(monitor.name) if monitor.trains else monitor.training_dag:
            flag >> tasks.TriggerRetrainingOperator(
                task_id="start_retraining", trigger_dag_id=target, flag_task_id="flag"
            )
    return dag


def _retrain_dag(monitor: Monitor, arguments: dict[str, Any], notifiers: Notifiers) -> DAG:
    approval = monitor.retrain.approval
    with DAG(
        retrain_dag_id(monitor.name),
        description=f"Trains a challenger for {monitor.name}, and promotes it if it is better.",
        schedule=None,
        is_paused_upon_creation=False,  # or the runs that the check starts would wait unseen
        max_active_runs=16 if approval else 1,  # an unanswered question must not hold up later runs
        **_common(monitor, arguments),
    ) as dag:
        retrain = operators.RetrainEnsembleOperator(task_id="retrain", max_active_tis_per_dag=1)
        promote = operators.PromoteModelOperator(task_id="promote", trigger_rule="none_failed")
        operators.TimeSplitOperator(task_id="split") >> retrain >> promote
        if approval:
            approve = tasks.ApprovePromotionOperator(task_id="approve", retrain_task_id="retrain")
            ask = operators.DriftAlertOperator(task_id="alert_for_approval", trigger_rule="all_success")
            retrain >> operators.DriftReportOperator(task_id="report_for_approval") >> [ask, approve]
            approve >> promote
        report = operators.DriftReportOperator(task_id="report")
        promote >> report >> operators.DriftAlertOperator(task_id="alert", notifiers=notifiers)
    return dag


def _invalid_dag(name: str, problem: str) -> DAG:
    """An import error would disable every DAG of the file, so a wrong monitor file gets a DAG that fails."""
    with DAG(
        f"driftline_{name}_invalid",
        description=problem[:1000],
        doc_md=f"This monitor does not run until its file is corrected.\n\n{indent(problem, '    ')}",
        schedule="@daily",
        start_date=pendulum.datetime(*_LONG_AGO),  # so that the first run is due at once
        catchup=False,
        is_paused_upon_creation=False,
        tags=[TAG, "invalid monitor"],
    ) as dag:
        tasks.InvalidMonitorOperator(task_id="correct_the_monitor_file", problem=problem)
    return dag


def _common(monitor: Monitor, arguments: dict[str, Any]) -> dict[str, Any]:
    window_end = Param(
        None,
        type=["null", "string"],
        description="Use the newest window that is complete at this date, such as 2026-01-31. By default the run's.",
    )
    return {
        "start_date": pendulum.datetime(*_LONG_AGO, tz=monitor.timezone),  # sets the zone, and allows any backfill
        "catchup": False,
        "default_args": arguments,
        "params": {"window_end": window_end},
        "tags": [TAG],
    }
