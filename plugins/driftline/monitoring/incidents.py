"""Incidents are read off the nights, so a rerun or a repair can never leave them out of step."""

from collections.abc import Iterable, Sequence

from driftline.monitoring.journal import Journal
from driftline.results.check import Status
from driftline.results.history import Incident, Night

RECOVERED, SETTLED, ACCEPTED = "recovered", "settled at a new level", "accepted"


def find_incidents(nights: Iterable[Night], journal: Journal) -> list[Incident]:
    """Oldest first. A night without a verdict neither extends an incident nor ends it."""
    incidents: list[Incident] = []
    run: list[Night] = []
    for night in nights:
        if run and _is_accepted(run[-1], journal) and not _is_accepted(night, journal):
            incidents.append(_incident(run, ACCEPTED))
            run = []
        if night.status.alert:
            run.append(night)
        elif run and night.status is Status.OK:
            incidents.append(_incident(run, SETTLED if night.settled else RECOVERED))
            run = []
    if run:
        incidents.append(_incident(run, ACCEPTED if _is_accepted(run[-1], journal) else None))
    return incidents


def _is_accepted(night: Night, journal: Journal) -> bool:
    return bool(night.flags) and not journal.open_flags(night)


def _incident(run: Sequence[Night], ending: str | None) -> Incident:
    return Incident(
        first=run[0].window,
        last=run[-1].window,
        nights=len(run),
        status=Status.BROKEN if any(night.status is Status.BROKEN for night in run) else Status.DRIFT,
        columns=tuple(dict.fromkeys(flag.column for night in run for flag in night.flags)),
        ending=ending,
    )
