"""The tasks that a monitor's DAGs have besides the seven operators."""

import logging
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import BaseOperator, BaseSensorOperator, Context
from croniter import croniter

from driftline.airflow.addresses import page_url
from driftline.airflow.base import CHECK, DriftlineOperator
from driftline.airflow.compat import AirflowFailException, AirflowSkipException
from driftline.airflow.dates import is_backfill, window_of
from driftline.airflow.operators import verdict_of
from driftline.config.monitor import Monitor
from driftline.errors import ConfigError, DriftlineError
from driftline.results.history import Outcome, Window

if TYPE_CHECKING:
    from driftline.airflow.steps import Steps

log = logging.getLogger(__name__)


class DataArrivalSensor(BaseSensorOperator):
    """Waits for a window's rows, off the worker. It never fails on data: the check says what is wrong with them."""

    def __init__(self, *, settings: Monitor, **kwargs: Any) -> None:
        patience = settings.wait_for_data
        interval = min(timedelta(minutes=5), patience / 4)
        timeout = patience + 2 * settings.calendar.length + timedelta(days=7)  # the deadline in `poke` comes first
        super().__init__(mode="reschedule", poke_interval=interval, timeout=timeout, **kwargs)
        self.settings = settings

    def poke(self, context: Context) -> bool:
        try:
            window = window_of(self.settings, context)
            return datetime.now(UTC) >= self._deadline(window) or self._has_arrived(window)
        except DriftlineError as error:
            log.warning("%s", error)
            return isinstance(error, ConfigError)  # a file may yet come, and a database come back

    def _deadline(self, window: Window) -> datetime:
        """Counted from when the window's run was due, so that a window long past is not waited for."""
        monitor, due = self.settings, window.end
        if monitor.schedule:
            just_before = (due - timedelta(seconds=1)).astimezone(monitor.calendar.zone)
            due = croniter(monitor.schedule, just_before).get_next(datetime)
        return due.astimezone(UTC) + monitor.wait_for_data

    def _has_arrived(self, window: Window) -> bool:
        from driftline.airflow.connections import AirflowConnections
        from driftline.monitoring.checking import data_has_arrived
        from driftline.monitoring.job import Job
        from driftline.store.history import Store

        with Store() as store:
            return data_has_arrived(Job.open(self.settings, store, AirflowConnections()), window)


class CheckTableOperator(DriftlineOperator):
    """Checks a segmented monitor's whole table, and returns the numbers of the segments that are still to check."""

    alarm_rank = CHECK

    def work(self, steps: "Steps", context: Context) -> list[int]:
        log.info("%s: %s", steps.window.label, steps.check(with_segments=False).summary)
        return list(range(1, len(steps.done["segments"])))


class CheckSegmentOperator(DriftlineOperator):
    """Mapped over numbers, since a segment's name is users' text and must stay clear of templates."""

    def __init__(self, *, number: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.number = number

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        segment = steps.done["segments"][self.number]
        context["segment"] = segment  # type: ignore[typeddict-unknown-key]  # names this copy in the UI
        result = steps.check_segment(self.number)
        log.info("%s: %s", segment, result.summary)
        return verdict_of(steps, result)


class SignalRetrainingOperator(DriftlineOperator):
    """Emits an event on its one outlet if the night calls for retraining. A skipped task emits none."""

    def work(self, steps: "Steps", context: Context) -> None:
        night, asset = steps.night(), self.outlets[0]
        if not night.decision.retrain:
            raise AirflowSkipException(night.decision.reason)
        extra = verdict_of(steps, night)
        extra.update(reason=night.decision.reason, backfill=steps.backfill)
        if any(
            (event.extra or {}).get("window_end") == extra["window_end"] for event in context["inlet_events"][asset]
        ):
            raise AirflowSkipException("This window's event has been emitted before")
        context["outlet_events"][asset].extra = extra


class TriggerRetrainingOperator(TriggerDagRunOperator):
    """Starts a run if the night calls for it. The run's id names the window, so a second attempt adds none."""

    def __init__(self, *, flag_task_id: str, **kwargs: Any) -> None:
        super().__init__(skip_when_already_exists=True, **kwargs)
        self.flag_task_id = flag_task_id

    def execute(self, context: Context) -> Any:
        night = context["ti"].xcom_pull(task_ids=self.flag_task_id)
        if not night["retrain"]:
            raise AirflowSkipException("This night calls for no retraining")
        window = _window_in(night)
        self.trigger_run_id = f"driftline__{night['monitor']}__{window.key}"
        self.conf = {key: night[key] for key in ("monitor", "window_start", "window_end")}
        self.conf["backfill"] = is_backfill(context)
        return super().execute(context)


class ApprovePromotionOperator(ApprovalOperator):
    """Asks only if there is a winner, and passes a refusal on, so that the promoting task can record it."""

    def __init__(self, *, retrain_task_id: str, **kwargs: Any) -> None:
        super().__init__(subject="Promote the new model?", **kwargs)
        self.retrain_task_id = retrain_task_id

    def execute(self, context: Context) -> Any:
        from driftline.monitoring.notices import retraining_report_name

        result = context["ti"].xcom_pull(task_ids=self.retrain_task_id)
        if result["outcome"] != Outcome.WON:
            raise AirflowSkipException("There is no winner to promote")
        window = _window_in(result)
        self.subject = f"Promote version {result['version']} of {result['monitor']}?"
        self.body = (
            f"It passed the gate. [Read its report]({page_url(result['monitor'], retraining_report_name(window))})."
        )
        return super().execute(context)

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        return HITLOperator.execute_complete(self, context, event)


class InvalidMonitorOperator(BaseOperator):
    """Fails with what is wrong in a monitor file."""

    def __init__(self, *, problem: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.problem = problem

    def execute(self, context: Context) -> None:
        raise AirflowFailException(self.problem)


def _window_in(xcom: dict[str, Any]) -> Window:
    return Window(datetime.fromisoformat(xcom["window_start"]), datetime.fromisoformat(xcom["window_end"]))
