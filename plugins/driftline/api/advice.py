"""What whoever scores with a model must know, on the command line and on the pages alike."""

from driftline.monitoring.journal import Journal
from driftline.results.history import ActionKind
from driftline.store.history import History


def scoring_advice(history: History, version: int | None = None) -> list[str]:
    """A line for each accepted change that a version, by default the champion, would silently misread."""
    journal = Journal.of(history)
    if not journal.redefinitions or (version or journal.champion) is None:
        return []
    from driftline.monitoring.registry import registered  # heavy, and the pages seldom get here

    model = registered(history, version)
    return [
        f"Version {model.record.version} learned `{action.column}` as it was before {action.effective:%Y-%m-%d}. "
        + ("Give it that column empty." if action.kind is ActionKind.RETIRE else "Convert that column back to score.")
        for action in filter(model.predates, journal.redefinitions)
    ]
