"""What a person can decide. Each decision goes into the journal with their name, and needs no access to the data."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from driftline.errors import ConfigError
from driftline.monitoring.journal import Journal
from driftline.monitoring.notices import promotion_notice
from driftline.results.check import Change, Status
from driftline.results.history import Action, ActionKind, Flag, ModelVersion, Night, Outcome, Window
from driftline.store.history import History

LABELS = "(labels)"
"""Stands in for a column's name where a change in the labels is accepted."""


def acceptable(history: History) -> list[str]:
    """The columns that the latest verdict flags and that nobody has accepted yet."""
    return list(_changes(history.nights.all(), Journal.of(history)))


def accept(history: History, columns: Sequence[str], actor: str) -> list[Action]:
    """Make the present change of these columns, or of all flagged ones, the new normal."""
    with history.locked():
        changes = _changes(history.nights.all(), Journal.of(history))
        if not changes:
            raise ConfigError(f"{history.name} has nothing to accept: its latest night flags no column")
        if unknown := [column for column in columns if column not in changes]:
            raise ConfigError(f"{unknown[0]!r} is not flagged in {history.name}. Flagged: {', '.join(changes)}")
        accepted = []
        for column in dict.fromkeys(columns or changes):
            change, span = changes[column]
            kind = ActionKind.RETIRE if change is Change.GONE else ActionKind.ACCEPT
            accepted.append(_record(history, kind, actor, span.start, column=column, change=change, through=span.end))
        return accepted


def promote(history: History, version: int, actor: str, *, announce: bool = True) -> None:
    """Make a version the champion, in one transaction. Nights that have a verdict keep the champion that they had."""
    model = _whole_model(history, version)
    with history.locked():
        if Journal.of(history).champion == version:
            return
        _record(history, ActionKind.PROMOTE, actor, history.judged_until(model.window.end), version=version)
        retraining = history.retrainings.get(model.window)
        if retraining and retraining.outcome is not Outcome.PROMOTED:
            history.retrainings.save(retraining.ended(Outcome.PROMOTED, f"Promoted by {actor}."))
        if announce:
            history.notices.add(promotion_notice(history.name, model, retraining, actor))


def rollback(history: History, version: int | None, actor: str) -> int:
    """Put an earlier champion back, by default the one before, and hold automatic promotion. Returns its version."""
    with history.locked():
        earlier = Journal.of(history).succession[:-1]
        if not earlier:
            raise ConfigError(f"{history.name} has no earlier champion to roll back to")
        if version is not None and version not in earlier:
            choices = ", ".join(map(str, earlier))
            raise ConfigError(f"Version {version} is not an earlier champion of {history.name}. Choose from {choices}")
        model = _whole_model(history, version or earlier[-1])
        _record(history, ActionKind.ROLLBACK, actor, history.judged_until(model.window.end), version=model.version)
        return model.version


def release(history: History, actor: str) -> None:
    """Let automatic promotion go on after a rollback."""
    with history.locked():
        if not Journal.of(history).held:
            raise ConfigError(f"Automatic promotion of {history.name} is not on hold")
        _record(history, ActionKind.RELEASE, actor, history.journal.all()[-1].effective)


def _changes(nights: Sequence[Night], journal: Journal) -> dict[str, tuple[Change | None, Window]]:
    """Each open change, with the span of the nights that have shown it without a break."""
    judged = [night for night in reversed(nights) if night.status is not Status.TOO_LITTLE_DATA]
    changes: dict[str, tuple[Change | None, Window]] = {}
    for flag in journal.open_flags(judged[0]) if judged else ():
        changes.setdefault(flag.column, (flag.change, _span_of(flag, judged, journal)))
    counts = [night.labels.window for night in takewhile(lambda n: n.label_fault, nights[::-1]) if night.labels]
    if faulty := [window for window in counts if not journal.excuses(LABELS, window)]:
        changes[LABELS] = None, Window(faulty[-1].start, faulty[0].end)
    return changes


def _span_of(flag: Flag, newest_first: Sequence[Night], journal: Journal) -> Window:
    def shows_it(night: Night) -> bool:
        return any((other.column, other.status) == (flag.column, flag.status) for other in journal.open_flags(night))

    run = list(takewhile(shows_it, newest_first))
    # Where windows overlap, the rows that the night before saw are from before the change.
    start = max([run[-1].window.start, *(night.window.end for night in newest_first[len(run) :][:1])])
    return Window(start, run[0].window.end)


def _whole_model(history: History, version: int) -> ModelVersion:
    if (model := history.models.get(version)) is None:
        raise ConfigError(f"{history.name} has no version {version}. See `driftline models list {history.name}`")
    history.artifacts.model(model.checksum)  # refuses a damaged file
    return model


def _record(history: History, kind: ActionKind, actor: str, effective: datetime, **details: Any) -> Action:
    action = Action(kind, actor, effective, datetime.now(UTC), **details)
    history.journal.add(action)
    return action
