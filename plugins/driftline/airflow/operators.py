"""The seven operators. Each takes the arguments of `DriftlineOperator`, and does any step that it lacks upstream."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseNotifier, Context

from driftline.airflow.base import ALERT, CHECK, FLAG, DriftlineOperator
from driftline.airflow.compat import AirflowFailException, AirflowSkipException
from driftline.errors import StoreError
from driftline.results.check import CheckResult
from driftline.results.history import Night, Retraining

if TYPE_CHECKING:
    from driftline.airflow.channels import Channels
    from driftline.airflow.steps import Steps

__all__ = [
    "AdversarialValidationOperator",
    "DriftAlertOperator",
    "DriftReportOperator",
    "FlagDriftingFeaturesOperator",
    "PromoteModelOperator",
    "RetrainEnsembleOperator",
    "TimeSplitOperator",
]

_LISTED_FEATURES = 50
_FAILED = ("failed", "upstream_failed")


class AdversarialValidationOperator(DriftlineOperator):
    """Compares the run's window with its reference, and stores the result."""

    alarm_rank = CHECK

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        result = steps.check()
        self.log.info("%s: %s", steps.window.label, result.summary)
        return verdict_of(steps, result)


class FlagDriftingFeaturesOperator(DriftlineOperator):
    """Records the night: its verdict, its culprits, the model's state, and whether to alert and to retrain."""

    alarm_rank = FLAG

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        night = steps.night()
        for line in (night.summary, *(flag.sentence for flag in night.flags[:_LISTED_FEATURES]), night.decision.reason):
            self.log.info("%s", line)
        features = list(dict.fromkeys(flag.column for flag in night.flags))[:_LISTED_FEATURES]
        return verdict_of(steps, night) | {"drifting_features": features, "retrain": night.decision.retrain}


class _RetrainingOperator(DriftlineOperator):
    """After a check, it acts only if the night calls for retraining. It succeeds either way, so later tasks run."""

    def outcome_of(self, steps: "Steps", retraining: Retraining | None) -> dict[str, Any]:
        self.log.info("%s", retraining.reason if retraining else f"No retraining. {steps.night().decision.reason}")
        outcome, version = (retraining.outcome.value, retraining.version) if retraining else (None, None)
        return _ids(steps) | {"outcome": outcome, "version": version}


class TimeSplitOperator(_RetrainingOperator):
    """Cuts the labelled rows by time, into those that a challenger learns from and those that test it."""

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        plan = steps.split()
        return self.outcome_of(steps, plan) | {"rows": {span.name: span.rows for span in (plan.spans if plan else ())}}


class RetrainEnsembleOperator(_RetrainingOperator):
    """Trains a challenger, holds it against the champion, and registers it if it wins."""

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        return self.outcome_of(steps, steps.train())


class PromoteModelOperator(_RetrainingOperator):
    """Makes a winning challenger the champion, in the name of whoever answered an `ApprovalOperator` upstream."""

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        from airflow.providers.standard.operators.hitl import ApprovalOperator

        from driftline.monitoring.retraining import decline_winner

        approver = None
        for task in self.get_flat_relatives(upstream=True):
            if isinstance(task, ApprovalOperator) and (answer := context["ti"].xcom_pull(task_ids=task.task_id)):
                approver = (answer.get("responded_by_user") or {}).get("name") or "the default answer"
                if answer["chosen_options"] != [task.APPROVE]:
                    return self.outcome_of(
                        steps, steps.train() and decline_winner(steps.history, steps.window, approver)
                    )
        return self.outcome_of(steps, steps.promote(approver))


class DriftReportOperator(DriftlineOperator):
    """Writes the HTML reports of the check and the retraining upstream, and returns where they are."""

    writes_reports = True

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        from driftline.monitoring.reporting import write_check_report, write_retraining_report

        reports = {}
        if steps.is_checked or not steps.done.get("retraining"):
            steps.night()
            reports["check_report"] = write_check_report(steps.history, steps.window)
        if steps.retraining():
            reports["retraining_report"] = write_retraining_report(steps.history, steps.window)
        for place in reports.values():
            self.log.info("Wrote %s", place)
        return _ids(steps) | reports


class DriftAlertOperator(DriftlineOperator):
    """Sends the monitor's news to each channel once, or to the task's log if it has no channel.

    It also runs after a failed task, to tell of the crash. It then fails too, so that the failure is not hidden.

    :param notifiers: Airflow notifiers, in whose templates `alert` is the message.
    """

    alarm_rank = ALERT

    def __init__(
        self,
        *,
        notifiers: BaseNotifier | Sequence[BaseNotifier] = (),
        trigger_rule: str = "all_done",
        **kwargs: Any,
    ) -> None:
        super().__init__(trigger_rule=trigger_rule, **kwargs)
        self.notifiers = [notifiers] if isinstance(notifiers, BaseNotifier) else list(notifiers)

    def work(self, steps: "Steps", context: Context) -> dict[str, Any]:
        from driftline.airflow.channels import open_channels
        from driftline.monitoring.delivery import deliver

        before = list(self.upstream_task_ids)
        if before and self._count(context, before, "skipped") == self._count(context, before):
            raise AirflowSkipException("All tasks upstream were skipped")
        notifiers = [task.notifiers for task in self.team if isinstance(task, DriftAlertOperator)]
        channels = open_channels(steps.monitor, notifiers, context)
        after_failure = self._count(context, before, *_FAILED)
        try:
            check_crashed = after_failure and self._record_crash(steps, channels, context)
            if not check_crashed and (steps.is_checked or not (after_failure or steps.done.get("retraining"))):
                steps.night()
        finally:  # if that crashed, there is news too
            sent = deliver(steps.history, channels, f"{self.dag_id} {context['dag_run'].run_id} {self.task_id}")
        if after_failure:
            raise AirflowFailException("The alerts are out. This task fails because one before it did")
        return _ids(steps) | {"sent": sent}

    def _record_crash(self, steps: "Steps", channels: "Channels", context: Context) -> bool:
        """A task that was killed has recorded nothing. Returns whether the night is left without a verdict."""
        from driftline.airflow.channels import send_unrecorded
        from driftline.monitoring.notices import crash_notice

        upstream = self.upstream_of_team()
        flags = [task.task_id for task in upstream if isinstance(task, FlagDriftingFeaturesOperator)]
        retrainers = [task.task_id for task in upstream if isinstance(task, _RetrainingOperator)]
        if steps.is_checked:
            check_crashed = not steps.done.get("concluded") and self._count(context, flags, *_FAILED) > 0
        else:
            check_crashed = not retrainers or any(task.alarm_rank in (CHECK, FLAG) for task in upstream)
        if check_crashed or self._count(context, retrainers, "failed"):
            try:
                steps.record_crash(None, retraining=not check_crashed)
            except StoreError as error:
                if steps.last_try and not steps.backfill:
                    notice = crash_notice(steps.monitor.name, steps.window, error, retraining=not check_crashed)
                    send_unrecorded(notice, channels)
                raise
        return check_crashed

    def _count(self, context: Context, task_ids: list[str], *states: str) -> int:
        """How many instances of these tasks this run has, in any of these states."""
        if not task_ids:
            return 0
        run_ids = [context["dag_run"].run_id]
        return context["ti"].get_ti_count(
            dag_id=self.dag_id, task_ids=task_ids, run_ids=run_ids, states=[*states] or None
        )


def verdict_of(steps: "Steps", result: CheckResult | Night) -> dict[str, Any]:
    """XCom and asset events take plain JSON, and a NumPy number is not."""
    numbers = {"auc": result.auc, "auc_threshold": result.auc_threshold}
    plain = {key: None if value is None else float(value) for key, value in numbers.items()}
    return _ids(steps) | {"status": result.status.value, "alert": result.status.alert, **plain}


def _ids(steps: "Steps") -> dict[str, Any]:
    window = steps.window
    return {
        "monitor": steps.monitor.name,
        "window_start": window.start.isoformat(),
        "window_end": window.end.isoformat(),
    }
