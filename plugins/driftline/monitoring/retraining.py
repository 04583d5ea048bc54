"""One retraining in three steps: split, train and test, promote. Each step can be repeated without harm."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from driftline.errors import ConfigError, TooLittleDataError
from driftline.monitoring import actions
from driftline.monitoring.delivery import record_once
from driftline.monitoring.gate import hold_contest, split_rows, verdict
from driftline.monitoring.job import Job, thinned
from driftline.monitoring.journal import Journal
from driftline.monitoring.labels import label_name
from driftline.monitoring.notices import waiting_notice
from driftline.monitoring.registry import Registered, champion_of, registered
from driftline.monitoring.samples import sample_of
from driftline.monitoring.training_rows import training_rows
from driftline.results.check import Status
from driftline.results.history import ModelVersion, Outcome, Retraining, Window
from driftline.store.history import History
from driftline.training.model import Model
from driftline.training.train import refit, train

Progress = Callable[[str], None]

AUTOMATIC = "Driftline"
_REFERENCE_ROWS, _REFERENCE_CELLS = 100_000, 5_000_000
_UNFINISHED = (Outcome.PLANNED, Outcome.SKIPPED)


def plan_split(job: Job, window: Window) -> Retraining:
    """Decide which rows the challenger learns from, and on which it meets the champion."""
    return _plan(job, window)[0]


def train_challenger(job: Job, window: Window, progress: Progress | None = None) -> Retraining:
    """Train on the split, let the gate judge, and register a winner, refitted on all labelled rows."""
    plan, rows = _plan(job, window)
    if rows is None:
        return plan
    journal, time = Journal.of(job.history, window), job.monitor.time_column
    parts = {span.name: rows[rows[time].between(span.start, span.end)] for span in plan.spans}
    current = _unlabelled_newest(job, window, journal)
    try:
        model = fit(job, parts["train"], current, progress)
        result = replace(plan, outcome=Outcome.WON, reason="There was no champion to beat.", training=model.summary)
        if plan.champion_version is not None:
            champion = registered(job.history, plan.champion_version)
            contest = hold_contest(job, champion, model, parts["train"], parts["test"], training_arguments(job, rows))
            is_outdated = any(map(champion.record.predates, journal.redefinitions))
            wins, reason = verdict(contest, champion_is_outdated=is_outdated)
            result = replace(result, outcome=Outcome.WON if wins else Outcome.REFUSED, reason=reason, contest=contest)
        if result.outcome is Outcome.WON and len(parts["train"]) < len(rows):
            model = refit(model, rows, current, threads=job.monitor.threads, progress=progress)
    except TooLittleDataError as error:
        return _save(job.history, replace(plan, outcome=Outcome.SKIPPED, reason=f"{error}."))
    if result.outcome is Outcome.REFUSED:
        return _save(job.history, result)
    return _register(job, result, model, rows, journal)


def promote_winner(history: History, window: Window, actor: str = AUTOMATIC, *, backfill: bool = False) -> Retraining:
    """Promote this window's winner, unless the champion has changed since they met or a rollback holds it."""
    with history.locked():
        retraining, journal = _recorded(history, window), Journal.of(history)
        if retraining.outcome is not Outcome.WON or retraining.version is None:
            return retraining
        if journal.champion != retraining.champion_version:
            remark = f"Version {journal.champion} has become the champion meanwhile, and stays."
            history.retrainings.save(retraining.ended(Outcome.REFUSED, remark))
        elif journal.held and actor == AUTOMATIC:
            remark = f"A rollback holds automatic promotion until `driftline models release {history.name}`."
            history.retrainings.save(held := retraining.ended(Outcome.WON, remark))
            if not backfill:
                record_once(history, waiting_notice(history.name, held))
        else:
            actions.promote(history, retraining.version, actor, announce=not backfill)
        return _recorded(history, window)


def decline_winner(history: History, window: Window, actor: str) -> Retraining:
    """Record that a person did not approve this window's winner. Its version stays in the registry."""
    with history.locked():
        if (retraining := _recorded(history, window)).outcome is Outcome.WON:
            history.retrainings.save(retraining.ended(Outcome.REFUSED, f"Declined by {actor}."))
        return _recorded(history, window)


def fit(job: Job, rows: pd.DataFrame, current: pd.DataFrame | None = None, progress: Progress | None = None) -> Model:
    candidates = job.monitor.retrain.candidates or None
    return train(rows, current=current, candidates=candidates, progress=progress, **training_arguments(job, rows))


def training_arguments(job: Job, rows: pd.DataFrame) -> dict[str, Any]:
    monitor = job.monitor
    return {
        "time_column": monitor.time_column,
        "label_column": monitor.label_column,
        "ignore": [name for name in monitor.non_features if name in rows and name != monitor.label_column],
        "column_types": job.column_types(rows.columns),
        "seed": monitor.seed,
        "threads": monitor.threads,
    }


def _plan(job: Job, window: Window) -> tuple[Retraining, pd.DataFrame | None]:
    """The attempt's record and, if training is still to come, its rows."""
    history = job.history
    if not job.monitor.trains:
        raise ConfigError(f"{history.name} trains no model: that takes a label_column, and no model of your own")
    if (earlier := history.retrainings.get(window)) and earlier.outcome not in _UNFINISHED:
        return earlier, None
    job.require_columns()
    night, champion = history.nights.get(window), _champion_after(job, window)
    asked = night.decision if night and night.decision.retrain else None
    plan = Retraining(
        window,
        trigger=asked.reason if asked else "Started by hand." if champion else "There is no model yet.",
        outcome=Outcome.PLANNED,
        reason="The rows are split.",
        since=asked.since if asked else None,
        champion_version=champion.record.version if champion else None,
    )
    try:
        rows = training_rows(job, window)
        plan = _save(history, replace(plan, spans=split_rows(job, rows, champion, plan.since)))
    except TooLittleDataError as error:
        return _save(history, replace(plan, outcome=Outcome.SKIPPED, reason=f"{error}.")), None
    return plan, rows if plan.outcome is Outcome.PLANNED else None


def _champion_after(job: Job, window: Window) -> Registered | None:
    """The one to beat. A promotion or a rollback that follows a night's verdict takes effect as its window ends."""
    actions_so_far = tuple(action for action in job.history.journal.all() if action.effective <= window.end)
    return champion_of(job, Journal(actions_so_far))


def _unlabelled_newest(job: Job, window: Window, journal: Journal) -> pd.DataFrame | None:
    night = job.history.nights.get(window)
    if night is None or night.status not in (Status.OK, Status.DRIFT):
        return None
    return sample_of(job, window).frame.drop(columns=[label_name(job), *journal.retired], errors="ignore")


def _register(job: Job, result: Retraining, model: Model, rows: pd.DataFrame, journal: Journal) -> Retraining:
    """The files come first: a version never points at a file that is not there."""
    history, monitor = job.history, job.monitor
    columns = [name for name in rows if name in (monitor.time_column, monitor.entity_column, *model.columns)]
    reference = thinned(rows[columns], job.row_limit(_REFERENCE_ROWS, _REFERENCE_CELLS), monitor.seed)
    checksum = history.artifacts.save_model(model.to_bytes(), reference.to_parquet(index=False))
    normal_since = {str(action.column): action.effective for action in journal.redefinitions}
    with history.locked():
        number = history.models.next_number()
        saved = _save(history, result := replace(result, version=number))
        if saved is result:
            auc = model.summary.validation.auc
            history.models.add(
                ModelVersion(number, result.window, checksum, auc, model.summary, model.dependence, normal_since)
            )
        return saved


def _save(history: History, retraining: Retraining) -> Retraining:
    """Of two runs at once, the first to finish stands."""
    with history.locked():
        if (earlier := history.retrainings.get(retraining.window)) and earlier.outcome not in _UNFINISHED:
            return earlier
        history.retrainings.save(retraining)
        return retraining


def _recorded(history: History, window: Window) -> Retraining:
    if (retraining := history.retrainings.get(window)) is None:
        raise ConfigError(f"{history.name} has no retraining for {window.label}. Retrain first")
    return retraining
