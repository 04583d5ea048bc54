"""What whoever scores with a model must know, on the command line and on the pages alike."""

from driftline.monitoring.journal import Journal
from driftline.results.history import ActionKind
from driftline.store.history import History


def scoring_advice(history: History, version: int | None = None) -> list[str]:
    """A line for each accepted change that a version, by default the champion, would silently misread."""
    journal = Journal.of(history)
    if (model := history.models.get(version or journal.champion or 0)) is None:
        return []
    return [
        f"Version {model.version} learned `{action.column}` as it was before {action.effective:%Y-%m-%d}. "
        + ("Give it that column empty." if action.kind is ActionKind.RETIRE else "Convert that column back to score.")
        for action in filter(model.predates, journal.redefinitions)
    ]
