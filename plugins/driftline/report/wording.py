"""The plain sentences that reports, pages and alerts share. Names and commands stand in backticks."""

import shlex
from collections.abc import Sequence

from driftline.report import formats
from driftline.results.check import ROW_COUNT, Change, Status
from driftline.results.history import Incident, Night, Outcome, Retraining

MAX_NAMED_COLUMNS = 3

STATUSES = {
    Status.OK: "OK",
    Status.DRIFT: "Drift",
    Status.BROKEN: "Broken",
    Status.TOO_LITTLE_DATA: "Too little data",
}
CHANGES = {
    Change.MOVED: "moved",
    Change.RELATION: "out of step",
    Change.NEW_VALUES: "new values",
    Change.GONE: "gone",
    Change.RETYPED: "retyped",
    Change.EMPTIED: "emptied",
    Change.STUCK: "stuck",
    Change.RESCALED: "rescaled",
    Change.OUT_OF_RANGE: "out of range",
    Change.ROW_COUNT: "row count",
}
OUTCOMES = {
    Outcome.PLANNED: "Planned",
    Outcome.SKIPPED: "Skipped",
    Outcome.REFUSED: "Not promoted",
    Outcome.WON: "Awaits promotion",
    Outcome.PROMOTED: "Promoted",
}


def next_step(status: Status, columns: Sequence[str], monitor: str | None) -> str:
    """What to do about a verdict on these flagged columns. `monitor` is None for a bare check."""
    if status == Status.OK:
        return "Nothing needs doing."
    if status == Status.TOO_LITTLE_DATA:
        again = "clear this night's DAG run" if monitor else "check again"
        return f"If more rows were expected, load them and {again}. Otherwise compare longer windows."
    if status == Status.BROKEN:
        repair = f"Repair the job that feeds {_subject(columns)}"
        if monitor is None:
            return f"{repair}, then check again. Do not train on these rows."
        return (
            f"{repair}, then clear each broken night's DAG run to check it again. "
            f"If the change is intended, run {_accept(monitor, columns)}."
        )
    cause = f"Find out why {_subject(columns)} changed."
    if monitor is None:
        return f"{cause} If the change is real and lasting, retrain on rows that include it."
    return f"{cause} If the change is expected, run {_accept(monitor, columns)} to make it the new normal."


def night_step(night: Night, monitor: str | None, advice: Sequence[str] = ()) -> str:
    """The next step for a monitor's night, whose labels or model may need care though its columns do not."""
    steps = []
    if night.status != Status.OK:
        steps.append(next_step(night.status, [flag.column for flag in night.flags], monitor))
    if night.label_fault:
        steps.append("Check the job that delivers the labels.")
    elif not steps and night.model and night.model.fell and not night.decision.retrain:
        steps.append("The columns look as usual, but the model does worse: look for a change in the labels.")
    return " ".join([*steps, *advice]) or next_step(Status.OK, (), monitor)


def harm(night: Night, incident: Incident | None) -> str:
    """Whether the model is hurt. Labels from before a change say nothing about it, and an estimate is no proof."""
    watch = night.model
    if watch is None:
        return "Not known: no model was watched on this night."
    if watch.fell:
        return "Yes. Its measured AUC fell by more than noise explains."
    began = (incident.first if incident else night.window).start
    if night.status.alert and (watch.measured is None or watch.measured.window.end <= began):
        reliance = sum({flag.column: flag.dependence or 0 for flag in night.flags}.values())
        stake = f" It rests {formats.percent(reliance)} on the flagged columns." if reliance else ""
        return f"Not known yet: it has not been measured on the changed rows.{stake}"
    if watch.measured is None:
        return "Not known yet: no labels have been measured."
    return "No sign of it on the newest labelled rows."


def retraining_headline(retraining: Retraining) -> str:
    new = "The new model" if retraining.version is None else f"Version {retraining.version}"
    old = f"version {retraining.champion_version}"
    first = retraining.champion_version is None
    return {
        Outcome.PLANNED: "Training has not finished.",
        Outcome.SKIPPED: "No model was trained." if first else f"No model was trained, so {old} stayed.",
        Outcome.REFUSED: f"{new} was not promoted." if first else f"{new} was not promoted, so {old} stayed.",
        Outcome.WON: f"{new} is ready for promotion." if first else f"{new} beat {old} and awaits promotion.",
        Outcome.PROMOTED: f"{new} became the first champion." if first else f"{new} replaced {old} as champion.",
    }[retraining.outcome]


def retraining_step(retraining: Retraining, monitor: str) -> str:
    if retraining.outcome == Outcome.WON and retraining.version is not None:
        promote = _command("models", "promote", monitor, str(retraining.version))
        return f"If it waits for a person, approve its task in Airflow or run {promote}."
    if retraining.outcome == Outcome.PROMOTED and retraining.champion_version is not None:
        rollback = _command("models", "rollback", monitor, str(retraining.champion_version))
        return f"Nothing needs doing. To undo the promotion, run {rollback}."
    if retraining.outcome == Outcome.PLANNED:
        return "If the retraining DAG is no longer running, read its log and clear its run."
    if retraining.outcome == Outcome.SKIPPED:
        return "If the cause above will not pass by itself, remove it and clear the retraining's DAG run."
    return "Nothing needs doing."


def _subject(columns: Sequence[str]) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(columns) if name != ROW_COUNT]
    if not names:
        return "the table"
    if len(names) > MAX_NAMED_COLUMNS:
        names[MAX_NAMED_COLUMNS - 1 :] = [f"{len(names) - MAX_NAMED_COLUMNS + 1:,} other columns"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _accept(monitor: str, columns: Sequence[str]) -> str:
    """With no column the command accepts all that are flagged, so it names them only where that pastes safely."""
    names = list(dict.fromkeys(columns))
    pastes = all(name.isprintable() and "`" not in name and not name.startswith("-") for name in names)
    return _command("accept", monitor, *(names if pastes and len(names) <= MAX_NAMED_COLUMNS else ()))


def _command(*words: str) -> str:
    return f"`driftline {shlex.join(words)}`"
