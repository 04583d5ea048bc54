"""What the operators share: their arguments, and how the tasks of one monitor find each other."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from airflow.sdk import DAG, BaseOperator, Context
from pydantic import SecretStr

from driftline.airflow.addresses import page_path
from driftline.airflow.compat import AirflowFailException
from driftline.airflow.dates import is_backfill, window_of
from driftline.airflow.links import ReportLink
from driftline.airflow.settings import Settings, build_monitor, conceal, name_after, pool, unpack
from driftline.config.monitor import Monitor
from driftline.errors import ConfigError, DriftlineError

if TYPE_CHECKING:
    from driftline.airflow.steps import Done, Steps

DONE_KEY = "driftline_steps"
CHECK, FLAG, ALERT = 1, 2, 3


class DriftlineOperator(BaseOperator):
    """A step of a monitor. The tasks of one monitor in a DAG share their arguments, so give each to one of them.

    All arguments are templated. Those not listed here mean what the same keys do in a monitor file.

    :param monitor: all settings at once: a monitor file's path, a mapping or a `Monitor`. Keywords override it.
    :param name: keys the history. By default that of `monitor`, of the operator upstream, or the DAG's id.
    :param conn_id: the connection of a source that names none.
    :param window_end: check the newest window that is complete at this moment, and not at the run's date.
    """

    template_fields: Sequence[str] = (
        "monitor",
        "name",
        "source",
        "conn_id",
        "time_column",
        "timezone",
        "window",
        "window_end",
        "reference",
        "auc_threshold",
        "entity_column",
        "segment_by",
        "ignore",
        "label_column",
        "label_delay",
        "retrain",
        "alerts",
        "fail_on_alert",
    )
    operator_extra_links = (ReportLink(),)
    ui_color = "#dcebf7"

    alarm_rank: ClassVar[int] = 0
    """Of a monitor's tasks, those of the highest rank carry out `fail_on_alert`."""
    writes_reports: ClassVar[bool] = False

    def __init__(
        self,
        *,
        monitor: str | Path | Mapping[str, Any] | Monitor | None = None,
        name: str | None = None,
        source: str | Path | Mapping[str, Any] | None = None,
        conn_id: str | None = None,
        time_column: str | None = None,
        timezone: str | None = None,
        window: str | timedelta | None = None,
        window_end: str | date | None = None,
        reference: Mapping[str, Any] | None = None,
        auc_threshold: float | str | None = None,
        entity_column: str | None = None,
        segment_by: str | None = None,
        ignore: str | Sequence[str] | None = None,
        label_column: str | None = None,
        label_delay: str | timedelta | None = None,
        retrain: Mapping[str, Any] | None = None,
        alerts: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        fail_on_alert: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.monitor = conceal(monitor)
        self.name = name
        self.source = conceal(source)
        self.conn_id = conn_id
        self.time_column = time_column
        self.timezone = timezone
        self.window = window
        self.window_end = window_end
        self.reference = reference
        self.auc_threshold = auc_threshold
        self.entity_column = entity_column
        self.segment_by = segment_by
        self.ignore = ignore
        self.label_column = label_column
        self.label_delay = label_delay
        self.retrain = retrain
        self.alerts = alerts
        self.fail_on_alert = fail_on_alert
        self.report_path: str | None = None
        if dag := self._own_dag:  # Airflow stores a DAG's default_args too
            shared = dag.default_args
            shared.update({key: conceal(shared[key]) for key in ("monitor", "source") if key in shared})

    def work(self, steps: "Steps", context: Context) -> Any:
        """Do this operator's step, and return its XCom."""
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        from driftline.airflow.steps import is_final

        try:
            with self._open_steps(context) as steps:
                self.report_path = page_path(steps.monitor.name)
                result = self.work(steps, context)
                context["ti"].xcom_push(key=DONE_KEY, value=steps.done)
                self.report_path = page_path(steps.monitor.name, self._report_name(steps))
                self._fail_on_alert(steps)
                return result
        except DriftlineError as error:
            if is_final(error):
                raise AirflowFailException(str(error)) from None
            raise

    def upstream_of_team(self) -> list["DriftlineOperator"]:
        upstream = self.get_flat_relative_ids(upstream=True)
        return [task for task in self.team if task.task_id in upstream]

    def _open_steps(self, context: Context) -> "Steps":
        from driftline.airflow.steps import Steps

        ti, name = context["ti"], self._name_of(self, context)
        others = [task for task in self.dag.tasks if task.task_id != self.task_id] if self._own_dag else []
        ours = [task for task in others if isinstance(task, DriftlineOperator)]
        self.team = [self, *(task for task in ours if self._name_of(task, context) == name)]
        arguments = pool({task.task_id: self._arguments(task, context) for task in self.team})
        monitor = build_monitor(name, arguments, self._own_dag, f"The task {self.task_id}")
        return Steps(
            monitor,
            window_of(monitor, context, arguments.get("window_end")),
            self._done_upstream(context),
            dag_id=self.dag_id,
            backfill=is_backfill(context),
            last_try=ti.try_number > ti.max_tries,
        )

    @property
    def _own_dag(self) -> DAG | None:
        return self.dag if self.has_dag() else None

    def _name_of(self, task: "DriftlineOperator", context: Context) -> str:
        if name := self._given_name(task, context):
            return name
        upstream = [other for other in task.get_flat_relatives(upstream=True) if isinstance(other, DriftlineOperator)]
        names = sorted({name for other in upstream if (name := self._given_name(other, context))})
        if len(names) > 1:
            raise ConfigError(f"The task {task.task_id} follows the monitors {' and '.join(names)}. Give it a name")
        if not names and task is self and context["ti"].map_index not in (None, -1):
            raise ConfigError(f"The copies of the mapped task {task.task_id} would share one history. Map name too")
        return names[0] if names else name_after(self.dag_id)

    def _given_name(self, task: "DriftlineOperator", context: Context) -> str | None:
        name = self._argument(task, "name", context)
        return name or unpack(self._argument(task, "monitor", context), self._own_dag).get("name")

    def _arguments(self, task: "DriftlineOperator", context: Context) -> Settings:
        given = (key for key in DriftlineOperator.template_fields if getattr(task, key) is not None)
        return {key: self._argument(task, key, context) for key in given}

    def _argument(self, task: "DriftlineOperator", key: str, context: Context) -> Any:
        """Airflow has rendered this task's templates, but not those of other tasks or of concealed URLs."""
        value = getattr(task, key)
        return self._render_secrets(value if task is self else self.render_template(value, context), context)

    def _render_secrets(self, value: Any, context: Context) -> Any:
        if isinstance(value, dict):
            return {key: self._render_secrets(item, context) for key, item in value.items()}
        if isinstance(value, SecretStr) and "{{" in value.get_secret_value():
            return SecretStr(self.render_template(value.get_secret_value(), context))
        return value

    def _done_upstream(self, context: Context) -> "Done":
        ti, done = context["ti"], Settings()
        for task in self.upstream_of_team():
            index = ti.map_index if task.get_closest_mapped_task_group() else -1
            record = ti.xcom_pull(task_ids=task.task_id, key=DONE_KEY, map_indexes=index) or {}
            done |= {key: value for key, value in record.items() if value}
        return done  # type: ignore[return-value]

    def _report_name(self, steps: "Steps") -> str | None:
        from driftline.monitoring.notices import check_report_name, retraining_report_name

        if not any(task.writes_reports for task in self.team):
            return None
        if steps.retraining():
            return retraining_report_name(steps.window)
        return check_report_name(steps.window) if steps.is_checked else None

    def _fail_on_alert(self, steps: "Steps") -> None:
        is_mine = self.alarm_rank == max(task.alarm_rank for task in self.team)
        if is_mine and steps.monitor.fail_on_alert and steps.is_checked and (night := steps.night()).status.alert:
            raise AirflowFailException(f"fail_on_alert is set, and {night.window.label} is {night.status}")
