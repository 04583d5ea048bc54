"""When to retrain, and why."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from driftline.monitoring.due import DueLabels
from driftline.monitoring.references import Past
from driftline.monitoring.registry import champion_of
from driftline.results.check import Status
from driftline.results.history import Decision, Night, Outcome, Retraining

Cause = tuple[datetime, str]  # when it began, and what it is

_MOST_DOUBLINGS = 2
_WORTH_A_RETRAINING = 0.06  # in AUC times weeks
_MOST_WEEKS_FORGONE = 10


def decide(past: Past, night: Night, due: DueLabels | None) -> Decision:
    monitor = past.job.monitor
    if night.status is Status.BROKEN:
        return Decision(False, "Broken data starts no retraining, and these rows stay out of later ones.")
    if night.status is Status.TOO_LITTLE_DATA:
        return Decision(False, "A night without a verdict starts no retraining.")
    if night.label_fault:
        return Decision(False, "No retraining starts while the labels look faulty.")

    finished = (Outcome.REFUSED, Outcome.WON, Outcome.PROMOTED)
    earlier = past.job.history.retrainings.all(until=night.window.end - timedelta(seconds=1))
    attempts = [attempt for attempt in earlier if attempt.outcome in finished]
    if monitor.trains and past.journal.champion is None:
        return _first_model(night, attempts[-1] if attempts else None, monitor.retrain.cooldown)

    # Another DAG's training leaves no record here, so the nights that asked for it stand in.
    asked = [old.window.end for old in past.nights if old.decision.retrain]
    tried = [attempt.window.end for attempt in attempts] if monitor.trains else asked
    gains = list(_gain_on_offer(past, night, tried[-1])) if tried else []
    causes = sorted([*gains, *_causes(past, night, tried[-1] - monitor.label_delay if tried else None)])
    if not causes:
        return Decision(False, "Nothing calls for retraining.")
    since, cause = causes[0][0], " ".join(dict.fromkeys(text for _, text in causes))

    patience = min(_patience(attempts), 1) if gains else _patience(attempts)
    if tried and night.window.end < (rested := tried[-1] + monitor.retrain.cooldown * patience):
        return Decision(False, f"{cause} The cooldown lasts until {rested:%Y-%m-%d}.", since)
    if due and (known := len(due.since(since))) < (needed := monitor.retrain.min_new_labels):
        nights_needed = -(-needed // max(due.count.labelled or night.rows, 1))
        expected = since + nights_needed * monitor.calendar.length + monitor.label_delay
        until = max(expected, night.window.end + monitor.calendar.length)
        return Decision(False, f"{cause} Waiting for labels until {until:%Y-%m-%d}: {known:,} of {needed:,}.", since)
    return Decision(True, cause if monitor.trains else f"{cause} The signal goes to your own DAGs, if any.", since)


def _first_model(night: Night, last: Retraining | None, cooldown: timedelta) -> Decision:
    if last and last.outcome is Outcome.WON:
        return Decision(False, f"The first model, version {last.version}, awaits promotion.")
    if last and night.window.end < (rested := last.window.end + cooldown):
        return Decision(False, f"The first model was declined. The cooldown lasts until {rested:%Y-%m-%d}.")
    return Decision(True, "There is no model yet.")


def _causes(past: Past, night: Night, learned_until: datetime | None) -> Iterator[Cause]:
    """`learned_until` is where the labels ended that the last attempt had. Drift from before then has been tried."""
    judged = [old for old in (*past.nights, night) if old.status in (Status.OK, Status.DRIFT)]
    for before, old in zip([None, *judged], judged, strict=False):
        begins = old.status is Status.DRIFT and (before is None or before.status is Status.OK)
        if begins and (learned_until is None or old.window.start >= learned_until):
            yield old.window.start, f"Drift began on {old.window.start:%Y-%m-%d}."
            break
    if night.model and (since := night.model.out_of_date_since):
        yield since, f"The model has been out of date since {since:%Y-%m-%d}."
    if night.model and night.model.fell and (measured := night.model.measured):
        yield measured.window.start, f"The measured AUC fell to {measured.auc.value:.3f}."
    if champion := champion_of(past.job, past.journal):
        for action in filter(champion.record.predates, past.journal.redefinitions):
            yield action.effective, f"The model learned `{action.column}` before its change was accepted."


def _gain_on_offer(past: Past, night: Night, last_try: datetime) -> Iterator[Cause]:
    """A large gain is worth a retraining at once, and a small one after it has been forgone for long enough."""
    gain = night.model and night.model.headroom
    weeks = min((night.window.end - last_try) / timedelta(weeks=1), _MOST_WEEKS_FORGONE)
    if gain and gain * weeks > _WORTH_A_RETRAINING and (champion := champion_of(past.job, past.journal)):
        since = champion.record.training.learned_from.end
        yield since, f"The model's errors on new rows follow a pattern that is worth {gain:.3f} AUC."


def _patience(attempts: list[Retraining]) -> int:
    """How many cooldowns to wait. The first model starts none, and each refusal in a row doubles it."""
    if attempts and attempts[-1].champion_version is None:
        return 0
    refusals = len(list(takewhile(lambda attempt: attempt.outcome is Outcome.REFUSED, reversed(attempts))))
    return 1 << min(refusals, _MOST_DOUBLINGS)
