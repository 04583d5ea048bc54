"""What to tell people. Tonight's state is held against what they were last told, so a rerun says nothing twice."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import takewhile

from driftline.errors import DriftlineError
from driftline.monitoring.incidents import RECOVERED
from driftline.report.wording import next_step
from driftline.results.check import Status
from driftline.results.history import (
    Flag,
    Incident,
    ModelVersion,
    ModelWatch,
    Night,
    Notice,
    NoticeKind,
    Retraining,
    Severity,
    Window,
)

LISTED_FLAGS = 5
_OF_INCIDENTS = (NoticeKind.OPENED, NoticeKind.WORSENED, NoticeKind.CLOSED)


def check_report_name(window: Window) -> str:
    return f"check-{window.key}"


def retraining_report_name(window: Window) -> str:
    return f"retraining-{window.key}"


def news(monitor: str, nights: Sequence[Night], incident: Incident | None, told: Sequence[Notice]) -> Iterator[Notice]:
    """The notices that the last of `nights` calls for, given the latest incident and all earlier notices."""
    night = nights[-1]
    if notice := _incident_news(monitor, night, incident, told):
        yield notice
    # While an incident is open, its own notices speak for the model.
    if night.model and night.model.out_of_date_since and night.status is Status.OK:
        # A new champion that has seen only a little of the same change is no news.
        familiar = [old.window.end for old in nights if old.model and not _looks_new_to(old.model)]
        if not _was_told(told, NoticeKind.OUT_OF_DATE, max(familiar, default=nights[0].window.start)):
            lines = [*_flag_lines(night.model.unfamiliar), night.decision.reason]
            yield _notice(NoticeKind.OUT_OF_DATE, Severity.INFO, night, f"{monitor}: the model is out of date", lines)
    if night.label_fault:
        last_sound = max((n.window.end for n in nights if not n.label_fault), default=nights[0].window.start)
        if not _was_told(told, NoticeKind.LABEL_FAULT, last_sound):
            advice = f"Retraining waits. Repair the feed or, if this is real, run `driftline accept {monitor}`."
            title = f"{monitor}: the labels look faulty"
            yield _notice(NoticeKind.LABEL_FAULT, Severity.WARNING, night, title, [f"{night.label_fault}.", advice])


def promotion_notice(monitor: str, model: ModelVersion, retraining: Retraining | None, actor: str) -> Notice:
    lines = [retraining.reason] if retraining else []
    lines.append(f"Promoted by {actor}.")
    if retraining and retraining.champion_version:
        lines.append(f"To undo it, run `driftline models rollback {monitor}`.")
    title = f"{monitor}: model version {model.version} is the champion"
    report = retraining_report_name(model.window)
    return Notice(NoticeKind.PROMOTED, Severity.INFO, model.window, title, tuple(lines), report=report)


def waiting_notice(monitor: str, winner: Retraining, *advice: str) -> Notice:
    title = f"{monitor}: model version {winner.version} waits for a person to promote it"
    report = retraining_report_name(winner.window)
    return Notice(NoticeKind.WINNER_WAITS, Severity.INFO, winner.window, title, (winner.reason, *advice), report=report)


def crash_notice(monitor: str, window: Window, error: BaseException | None, *, retraining: bool = False) -> Notice:
    # Only our own messages are known to hold no secret.
    cause = str(error) if isinstance(error, DriftlineError) else f"It ended with {type(error).__name__}."
    step, state = ("retraining", "The champion stays.") if retraining else ("check", "This window has no verdict.")
    lines = (*([cause] if error else []), f"{state} Read the task's log, then clear the run.")
    title = f"{monitor}: the {step} of {window.label} crashed"
    return Notice(NoticeKind.CRASHED, Severity.WARNING if retraining else Severity.CRITICAL, window, title, lines)


def _incident_news(monitor: str, night: Night, incident: Incident | None, told: Sequence[Notice]) -> Notice | None:
    """A message holds all the columns and the highest severity of its incident so far."""
    newest_first = (notice for notice in reversed(told) if notice.kind in _OF_INCIDENTS)
    unclosed = list(takewhile(lambda notice: notice.kind is not NoticeKind.CLOSED, newest_first))
    if unclosed and night.status is Status.OK:
        # A repaired night leaves no incident behind.
        ending = incident.ending if incident and incident.last.end >= unclosed[0].window.end else RECOVERED
        title = f"{monitor}: the incident is over ({ending})"
        return _notice(NoticeKind.CLOSED, Severity.INFO, night, title, [night.summary], unclosed[0].columns)
    if not (night.status.alert and incident):
        return None
    # The others are of an earlier incident, whose end went unannounced.
    known = [notice for notice in unclosed if notice.window.end >= incident.first.end]
    columns = tuple(dict.fromkeys([*(flag.column for flag in night.flags), *(known[0].columns if known else ())]))
    severity = max([night.severity, *(notice.severity for notice in known)], key=lambda level: level.rank)
    broke = night.status is Status.BROKEN and all(notice.status is not Status.BROKEN for notice in known)
    if known and not broke and (severity, len(columns)) == (known[0].severity, len(known[0].columns)):
        return None
    state = "broken data" if night.status is Status.BROKEN else "drift"
    title = f"{monitor}: {'worse, ' if known else ''}{state} since {incident.first.label}"
    lines = [*(_flag_lines(night.flags) or [night.summary]), next_step(night.status, columns, monitor)]
    return _notice(NoticeKind.WORSENED if known else NoticeKind.OPENED, severity, night, title, lines, columns)


def _looks_new_to(model: ModelWatch) -> bool:
    return bool(model.out_of_date_since or (model.unfamiliar and not model.unharmed))


def _was_told(told: Sequence[Notice], kind: NoticeKind, after: datetime) -> bool:
    return any(notice.kind is kind and notice.window.end > after for notice in told)


def _flag_lines(flags: Sequence[Flag]) -> list[str]:
    lines = [
        (f"In {flag.segment}: " if flag.segment is not None else "")
        + flag.sentence
        + ("." if flag.dependence is None else f" (the model rests {flag.dependence:.0%} on it).")
        for flag in flags[:LISTED_FLAGS]
    ]
    return lines + ([f"{len(flags) - LISTED_FLAGS} more in the report."] if len(flags) > LISTED_FLAGS else [])


def _notice(
    kind: NoticeKind, severity: Severity, night: Night, title: str, lines: Sequence[str], columns: Sequence[str] = ()
) -> Notice:
    return Notice(
        kind,
        severity,
        night.window,
        title,
        tuple(lines),
        status=night.status,
        auc=night.auc,
        auc_threshold=night.auc_threshold,
        columns=tuple(columns),
        report=check_report_name(night.window),
    )
