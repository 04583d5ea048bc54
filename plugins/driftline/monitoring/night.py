"""Turns a window's checks into the night's record: verdict, severity, model watch, decision and notices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from driftline.config.monitor import Monitor
from driftline.config.windows import DAY
from driftline.errors import StoreError
from driftline.monitoring.checking import GRAVITY, compare_with
from driftline.monitoring.due import due_labels
from driftline.monitoring.incidents import find_incidents
from driftline.monitoring.job import Job
from driftline.monitoring.notices import news
from driftline.monitoring.policy import decide
from driftline.monitoring.references import Past
from driftline.monitoring.samples import prune_samples, sample_of
from driftline.monitoring.watching import watch_model
from driftline.results.check import CheckResult, Status
from driftline.results.history import Decision, Flag, Night, Severity, Window

# The share of the champion's reliance that the flagged columns carry.
NEGLIGIBLE_STAKE, LARGE_STAKE = 0.02, 0.25
_KEPT_SCORES, _KEPT_FLAGS = 40, 2_000


def conclude_night(
    job: Job, window: Window, segments: Sequence[str | None] = (None,), *, backfill: bool = False
) -> Night:
    """Record the night from the stored checks of these segments. A rerun replaces the record."""
    history, past = job.history, Past(job, window)
    night = _combine(job.monitor, window, {segment: _stored_check(job, window, segment) for segment in segments})
    due = due_labels(past, night.status is Status.BROKEN) if job.monitor.label_column else None
    night = replace(
        night,
        settled=night.status is Status.OK and _has_settled(past),
        model=watch_model(past, night.status, due),
        labels=due.count if due else None,
        label_fault=due.fault if due else None,
    )
    night = replace(night, decision=decide(past, night, due))

    with history.locked():
        is_newest = history.judged_until(window.end) == window.end
        if night.decision.retrain and not is_newest and history.retrainings.get(window) is None:
            night = replace(night, decision=Decision(False, "A later night has been checked, and decides instead."))
        history.nights.save(night)
        if history.nights.all(last=1)[0].window.end == window.end:
            history.update_info(overdue_after=job.monitor.overdue_after(window))
        if (info := history.info()) and info.crashed_on and info.crashed_on <= window.end:
            history.update_info(crashed_on=None)
        if is_newest and not backfill:
            nights = [*past.nights, night]
            incident = next(reversed(find_incidents(nights, past.journal)), None)
            for notice in news(history.name, nights, incident, history.notices.all()):
                history.notices.add(notice)
    if is_newest:
        prune_samples(job, _still_needed(past, segments))
    return night


def severity_of(monitor: Monitor, status: Status, flags: Sequence[Flag], auc: float | None) -> Severity:
    if not status.alert:
        return Severity.INFO
    shares = {flag.column: flag.dependence for flag in flags}.values()
    stake = sum(share or 0 for share in shares) if shares and None not in shares else None
    if status is Status.BROKEN:
        return Severity.WARNING if stake is not None and stake < NEGLIGIBLE_STAKE else Severity.CRITICAL
    if auc is not None and (monitor.warning_auc or monitor.critical_auc):
        if monitor.critical_auc and auc >= monitor.critical_auc:
            return Severity.CRITICAL
        return Severity.WARNING if auc >= (monitor.warning_auc or 0) else Severity.INFO
    if stake is None:
        return Severity.WARNING
    return (
        Severity.CRITICAL if stake >= LARGE_STAKE else Severity.INFO if stake < NEGLIGIBLE_STAKE else Severity.WARNING
    )


def _still_needed(past: Past, segments: Sequence[str | None]) -> list[Window]:
    """The windows whose samples later nights will ask for."""
    calendar = past.job.monitor.calendar
    pasts = [past, *(replace(past, segment=segment) for segment in segments if segment is not None)]
    windows = {old for each in pasts for old in (*each.trailing, *each.volume_windows)}
    # A window of several days that is run daily has another reference on each of those days.
    shifted = [calendar.window_at(old.end.date() + DAY * n) for old in windows for n in range(1, calendar.length.days)]
    return [past.window, *windows, *shifted, *([past.pinned] if past.pinned else [])]


def _stored_check(job: Job, window: Window, segment: str | None) -> CheckResult:
    if (result := job.history.artifacts.check(window, segment)) is None:
        part = "" if segment is None else f" for segment {segment!r}"
        raise StoreError(f"{job.monitor.name} has no check of {window.label}{part}. Run the check first")
    return result


def _combine(monitor: Monitor, window: Window, checks: Mapping[str | None, CheckResult]) -> Night:
    whole = checks[None]
    worst = max(checks, key=lambda segment: GRAVITY.index(checks[segment].status))
    status = checks[worst].status
    flags = [
        Flag(str(culprit.column), culprit.status, culprit.change, culprit.sentence, segment, culprit.dependence)
        for segment, check in checks.items()
        for culprit in check.culprits
    ]
    flags.sort(key=lambda flag: flag.status is not Status.BROKEN)
    scores: dict[str, float] = {}
    for column in (column for check in checks.values() for column in check.columns):
        scores[str(column.column)] = max(column.score, scores.get(str(column.column), 0))
    return Night(
        window,
        status,
        severity_of(monitor, status, flags, checks[worst].auc),
        summary=checks[worst].summary if worst is None else f"In {worst}: {checks[worst].summary}",
        rows=whole.current.rows,
        auc=whole.auc,
        auc_threshold=whole.auc_threshold,
        flags=tuple(flags[:_KEPT_FLAGS]),
        scores=dict(nlargest(_KEPT_SCORES, scores.items(), key=lambda item: item[1])),
        segments={segment: check.status for segment, check in checks.items() if segment is not None},
    )


def _has_settled(past: Past) -> bool:
    """Whether an incident ends tonight with its change still there, as its first night's reference shows."""
    incident = next(reversed(find_incidents(past.nights, past.journal)), None)
    if incident is None or incident.ending:
        return False
    flags = [flag for night in past.nights if night.window.end >= incident.first.end for flag in night.flags]
    segment = flags[0].segment if flags else None
    current = sample_of(past.job, past.window, segment).frame
    result = compare_with(Past(past.job, incident.first, segment), current, past.window)
    return any(column in incident.columns for column in result.drifting_features)
