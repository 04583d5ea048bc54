"""The steps of one monitor in one DAG run. Each does what it depends on, unless an upstream task has.

The use cases that need pandas are imported where they are called, so that alerts and reports start without it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, TypedDict

from driftline.config.monitor import Monitor
from driftline.errors import ConfigError, DataError, StoreError
from driftline.monitoring.delivery import record_crash, record_once, record_retraining_crash
from driftline.monitoring.notices import waiting_notice
from driftline.results.check import CheckResult
from driftline.results.history import Night, Outcome, Retraining, Window
from driftline.store.history import History, Store

if TYPE_CHECKING:
    from driftline.monitoring.job import Job

# Settings that a verdict does not rest on, and that may change between a check and the tasks after it.
_AFTER_THE_CHECK = {"alerts", "fail_on_alert", "retrain", "schedule", "threads", "wait_for_data"}


class Done(TypedDict, total=False):
    """What a task and those before it have done. It travels through XCom."""

    settings: str
    segments: list[str | None]  # the checked ones, where None is the whole table
    concluded: bool
    retraining: bool  # a task has considered it, whether or not the night called for it
    trained: bool


class Steps(ExitStack):
    def __init__(
        self, monitor: Monitor, window: Window, done: Done, *, dag_id: str, backfill: bool, last_try: bool
    ) -> None:
        super().__init__()
        self.monitor, self.window, self.done = monitor, window, done
        self.dag_id, self.backfill, self.last_try = dag_id, backfill, last_try

    @cached_property
    def store(self) -> Store:
        return self.enter_context(Store())

    @cached_property
    def history(self) -> History:
        history = self.store.history(self.monitor.name)
        if (info := history.info()) is None or info.dag_id is None:
            history.update_info(dag_id=self.dag_id)
        return history

    @cached_property
    def job(self) -> "Job":
        from driftline.airflow.connections import AirflowConnections
        from driftline.monitoring.job import Job

        return replace(Job.open(self.monitor, self.store, AirflowConnections()), history=self.history)

    @property
    def is_checked(self) -> bool:
        return "segments" in self.done

    def check(self, *, with_segments: bool = True) -> CheckResult:
        """Check the whole table and, unless other tasks will, its segments."""
        from driftline.monitoring.checking import check_window, segments_of

        with self._crash_recorded():
            self.history.update_info(dag_id=self.dag_id)
            segments = segments_of(self.job, self.window)
            mine = segments if with_segments else [None]
            whole, *_ = [check_window(self.job, self.window, segment, len(segments)) for segment in mine]
        self.done.update({"settings": self._fingerprint(), "segments": segments, "concluded": False})
        return whole

    def check_segment(self, number: int) -> CheckResult:
        from driftline.monitoring.checking import check_window

        with self._crash_recorded():
            self._require_same_settings()
            return check_window(self.job, self.window, self.done["segments"][number], len(self.done["segments"]))

    def night(self) -> Night:
        if self.done.get("concluded") and (night := self.history.nights.get(self.window)):
            return night
        from driftline.monitoring.night import conclude_night

        if not self.is_checked:
            self.check()
        with self._crash_recorded():
            self._require_same_settings()
            night = conclude_night(self.job, self.window, self.done["segments"], backfill=self.backfill)
        self.done["concluded"] = True
        return night

    def split(self) -> Retraining | None:
        from driftline.monitoring.retraining import plan_split

        if not self._should_retrain():
            return None
        with self._crash_recorded(retraining=True):
            return plan_split(self.job, self.window)

    def train(self) -> Retraining | None:
        from driftline.monitoring.retraining import train_challenger

        if not self._should_retrain():
            return None
        if self.done.get("trained"):
            return self.retraining()
        with self._crash_recorded(retraining=True):
            retraining = train_challenger(self.job, self.window)
        if self.monitor.retrain.approval and retraining.outcome is Outcome.WON and not self.backfill:
            advice = "Approve or reject it under Required Actions in Airflow."
            record_once(self.history, waiting_notice(self.monitor.name, retraining, advice))
        self.done["trained"] = True
        return retraining

    def promote(self, approver: str | None = None) -> Retraining | None:
        from driftline.monitoring.retraining import AUTOMATIC, promote_winner

        if (retraining := self.train()) is None or (self.monitor.retrain.approval and approver is None):
            return retraining
        with self._crash_recorded(retraining=True):
            return promote_winner(self.history, self.window, approver or AUTOMATIC, backfill=self.backfill)

    def retraining(self) -> Retraining | None:
        """This run's retraining, if it has one."""
        return self.history.retrainings.get(self.window) if self.done.get("retraining") else None

    def record_crash(self, error: BaseException | None, *, retraining: bool) -> None:
        record = record_retraining_crash if retraining else record_crash
        record(self.history, self.window, error, backfill=self.backfill)

    def _should_retrain(self) -> bool:
        """After a check, the night decides. With none, whoever started the run has."""
        self._require_same_settings()
        self.done["retraining"] = True
        # A monitor that cannot train goes on to the error that says so.
        return not (self.is_checked and self.monitor.trains) or self.night().decision.retrain

    def _fingerprint(self) -> str:
        return sha256((self.window.key + self.monitor.model_dump_json(exclude=_AFTER_THE_CHECK)).encode()).hexdigest()

    def _require_same_settings(self) -> None:
        if self.is_checked and self.done["settings"] != self._fingerprint():
            raise ConfigError(
                f"The settings or the window of {self.monitor.name} are no longer those of its check. "
                "Clear the whole run, and use no template whose value changes from task to task"
            )

    @contextmanager
    def _crash_recorded(self, *, retraining: bool = False) -> Iterator[None]:
        """Only the task that crashes knows why. A crash that a retry may mend is nobody's news yet."""
        try:
            yield
        except Exception as error:
            if self.last_try or is_final(error):
                with suppress(StoreError):
                    self.record_crash(error, retraining=retraining)
            raise


def is_final(error: BaseException) -> bool:
    """Whether trying again cannot help."""
    return isinstance(error, ConfigError | DataError)
