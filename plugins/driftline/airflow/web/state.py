"""How a monitor stands now. Its last verdict counts only while its checks still run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from driftline.monitoring.actions import LABELS
from driftline.monitoring.journal import Journal
from driftline.report.wording import STATUSES, night_step
from driftline.results.check import Status
from driftline.results.history import MonitorInfo, Night

# Most urgent first.
STATES: dict[str, str] = {
    "broken": STATUSES[Status.BROKEN],
    "crashed": "Crashed",
    "stale": "Stale",
    "drift": STATUSES[Status.DRIFT],
    "too_little_data": STATUSES[Status.TOO_LITTLE_DATA],
    "waiting": "Not checked yet",
    "accepted": "Accepted",
    "ok": STATUSES[Status.OK],
}


@dataclass(frozen=True)
class State:
    name: str
    summary: str
    step: str
    concerns: tuple[str, ...] = ()  # about the model and its labels, whatever the verdict on the columns

    @property
    def label(self) -> str:
        return STATES[self.name]

    @property
    def running(self) -> bool:
        return self.name not in ("crashed", "stale")

    @property
    def needs_attention(self) -> bool:
        return self.name in ("broken", "crashed", "stale", "drift") or bool(self.concerns)

    @property
    def tone(self) -> str:
        """The style of its colour. A concern keeps a quiet night from looking green."""
        return "drift" if self.concerns and self.name != "broken" else self.name

    @property
    def rank(self) -> int:
        return list(STATES).index(self.name) + (0 if self.needs_attention else len(STATES))


def state_of(info: MonitorInfo, night: Night | None, journal: Journal, advice: Sequence[str] = ()) -> State:
    """`advice` is for those who score with the champion."""
    if info.crashed_on:
        summary = f"The check of the window that ended {info.crashed_on:%Y-%m-%d %H:%M} UTC crashed."
        return State("crashed", summary, f"Read the failed task's log in `{info.dag_id}`, then clear its DAG run.")
    if info.overdue_after and info.overdue_after < datetime.now(UTC):
        summary = f"A check has been overdue since {info.overdue_after:%Y-%m-%d %H:%M} UTC."
        return State("stale", summary, f"See whether `{info.dag_id}` is paused or stuck, and the scheduler is running.")
    if night is None:
        return State("waiting", "No check has finished yet.", f"Wait for the first run of `{info.dag_id}`.")
    open_flags = tuple(journal.open_flags(night))
    accepted = night.status.alert and bool(night.flags) and not open_flags
    labels_accepted = night.labels and journal.excuses(LABELS, night.labels.window)
    label_fault = None if labels_accepted else night.label_fault
    left = replace(night, status=Status.OK if accepted else night.status, flags=open_flags, label_fault=label_fault)
    concerns = {"model hurt": night.model and night.model.fell, "faulty labels": label_fault}
    return State(
        "accepted" if accepted else night.status,
        "The change was accepted as the new normal." if accepted else night.summary,
        night_step(left, info.name, advice),
        tuple(concern for concern, holds in concerns.items() if holds),
    )
