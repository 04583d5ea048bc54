"""Is the model out of date, and is it hurt? The second of a night's two questions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftline.drift.compare import compare
from driftline.errors import DataError
from driftline.monitoring.due import DueLabels
from driftline.monitoring.labels import label_name
from driftline.monitoring.performance import HARMLESS_LOSS, corrected, has_fallen, usual_auc
from driftline.monitoring.references import Past
from driftline.monitoring.registry import Registered, champion_of, inputs_of
from driftline.monitoring.samples import sample_of, samples_of, stack
from driftline.results.check import Status
from driftline.results.history import Flag, Measurement, ModelWatch
from driftline.sources.names import match_columns
from driftline.training.headroom import headroom
from driftline.training.metrics import auc_interval, estimate_auc

Scorer = Callable[[pd.DataFrame], NDArray[np.float64]]

_AGAINST_THE_MODEL = "\0model"  # files this check like a segment's, under a name that none can have
_SCORED_ROWS_A_WINDOW = 250
_WEEK = timedelta(weeks=1)
_SEARCHED_SPAN = 12 * _WEEK
_PATTERN_DOUBT = 0.2  # a false yes costs one attempt, which the gate refuses
_SCORE = "the model's score"


def watch_model(past: Past, status: Status, due: DueLabels | None) -> ModelWatch | None:
    job, column = past.job, past.job.monitor.prediction_column
    champion = champion_of(job, past.journal)
    if champion:
        score: Scorer = champion.scores
        watch = ModelWatch(champion.record.version, champion.record.expected_auc)
    elif column:
        score = partial(_own_scores, column)
        watch = ModelWatch(version=None)
    else:
        return None

    watches = [night.model for night in past.nights if night.model]
    earlier = [old.measured for old in watches if old.measured and old.version != watch.version]
    own = [old.measured for old in watches if old.measured and old.version == watch.version]
    if due and (measured := _measure(past, due, score, champion)):
        own.append(measured)
        watch = replace(watch, measured=measured, fell=has_fallen(own, earlier, watch.expected_auc))
    if watches and (last := watches[-1]).version == watch.version:
        watch = replace(watch, out_of_date_since=last.out_of_date_since, harmless=last.harmless)

    if status in (Status.OK, Status.DRIFT):  # broken rows say nothing about the model
        current = sample_of(job, past.window).frame
        watch = _watch_scores(past, watch, current, score, champion, [*earlier, *own])
        if champion:
            watch = _notice_age(past, replace(watch, unfamiliar=_unfamiliar(past, champion, current)))
    if champion and due:
        watch = replace(watch, headroom=_weekly_headroom(past, due, champion))
        watch = _clear_if_unharmed(watch, due, champion, [*earlier, *own])
    return watch


def _own_scores(column: str, rows: pd.DataFrame) -> NDArray[np.float64]:
    return pd.to_numeric(rows.reindex(columns=[column])[column], errors="coerce").to_numpy(float, na_value=np.nan)


def _measure(past: Past, due: DueLabels, score: Scorer, champion: Registered | None) -> Measurement | None:
    rows, time = due.newest, past.job.monitor.time_column
    if champion:
        rows = rows[rows[time] > champion.record.training.learned_from.end]
    with suppress(DataError):  # no rows, or one class
        scores = score(rows)
        rows, scores = rows[np.isfinite(scores)], scores[np.isfinite(scores)]
        measured = Measurement(due.window, auc_interval(rows[label_name(past.job)], scores, rows[time]), len(rows))
        with suppress(DataError):  # a user's scores may be no probabilities
            measured = replace(measured, estimated=estimate_auc(scores).value)
        return measured
    return None


def _watch_scores(
    past: Past,
    watch: ModelWatch,
    current: pd.DataFrame,
    score: Scorer,
    champion: Registered | None,
    measurements: list[Measurement],
) -> ModelWatch:
    job, time = past.job, past.job.monitor.time_column
    reference = stack(samples_of(job, past.trailing), current, _SCORED_ROWS_A_WINDOW)
    with suppress(DataError):
        before, now = (rows[[time]].assign(**{_SCORE: score(rows)}) for rows in (reference, current))
        options = job.check_options([], past.window, auc_threshold="auto", column_types={_SCORE: "number"})
        sentences = [culprit.sentence for culprit in compare(before, now, options).culprits]
        scores = now[_SCORE].dropna()
        watch = replace(
            watch,
            mean_score=float(scores.mean()) if len(scores) else None,
            score_drift=sentences[0].replace(f"`{_SCORE}`", _SCORE.capitalize()) if sentences else None,
        )
        estimate = estimate_auc(scores, champion.record.training.estimate_error if champion else 0)
        watch = replace(watch, estimate=corrected(estimate, measurements))
    return watch


def _unfamiliar(past: Past, champion: Registered, current: pd.DataFrame) -> tuple[Flag, ...]:
    """Where tonight's rows differ from all that the champion learned from."""
    job, artifacts = past.job, past.job.history.artifacts
    # A column that was redefined since is a reason to retrain in itself.
    redefined = {action.column for action in past.journal.redefinitions if champion.record.predates(action)}
    current = match_columns(current, champion.reference.columns)
    columns = [name for name in champion.reference.columns if name in current and name not in redefined]
    last = artifacts.check(past.nights[-1].window, _AGAINST_THE_MODEL) if past.nights else None
    options = job.check_options(columns, past.window)
    result = compare(champion.reference[columns], current[columns], options, last.learned if last else None)
    artifacts.save_check(past.window, _AGAINST_THE_MODEL, result)
    dependence = champion.record.dependence
    return tuple(
        Flag(str(c.column), Status.DRIFT, c.change, c.sentence, dependence=dependence.get(str(c.column), 0))
        for c in result.culprits
    )


def _notice_age(past: Past, watch: ModelWatch) -> ModelWatch:
    """One odd night is weather. The model is out of date when a column is unfamiliar on two nights in a row."""
    last = next((night for night in reversed(past.nights) if night.status in (Status.OK, Status.DRIFT)), None)
    if watch.out_of_date_since or not (last and last.model and last.model.version == watch.version):
        return watch
    tonight, before = ({flag.column for flag in flags} for flags in (watch.unfamiliar, last.model.unfamiliar))
    return replace(watch, out_of_date_since=last.window.start) if (tonight & before) - {*watch.harmless} else watch


def _weekly_headroom(past: Past, due: DueLabels, champion: Registered) -> float | None:
    """Looked for once a week: each look reads weeks of labelled rows, and is a chance for luck to pass as a pattern."""
    trained = champion.record.window.end.date()
    last_run = max([past.window.start, *(night.window.end for night in past.nights[-1:])])  # windows may overlap
    weeks_before, weeks_now = ((moment.date() - trained) // _WEEK for moment in (last_run, past.window.end))
    if weeks_before == weeks_now:
        return None
    unseen_from = champion.record.training.learned_from.end + timedelta(seconds=1)
    rows = due.since(max(unseen_from, due.window.end - _SEARCHED_SPAN))
    with suppress(DataError):
        inputs, times = inputs_of(champion.model, rows), rows[past.job.monitor.time_column]
        found = headroom(champion.model, inputs, rows[label_name(past.job)], times)
        return found.gain if found.p_value < _PATTERN_DOUBT else 0.0
    return None


def _clear_if_unharmed(
    watch: ModelWatch, due: DueLabels, champion: Registered, measurements: list[Measurement]
) -> ModelWatch:
    """A non-inferiority test: even the low end of its AUC on the unfamiliar rows is close to the usual."""
    job, since = due.past.job, watch.out_of_date_since
    if since is None or len(rows := due.since(since)) < job.monitor.retrain.min_new_labels:
        return watch
    usual = usual_auc([old for old in measurements if old.window.end <= since], watch.expected_auc) or 1
    with suppress(DataError):
        measured = auc_interval(rows[label_name(job)], champion.scores(rows), rows[job.monitor.time_column])
        if measured.low > usual - HARMLESS_LOSS:
            harmless = dict.fromkeys([*watch.harmless, *(flag.column for flag in watch.unfamiliar)])
            return replace(watch, out_of_date_since=None, harmless=tuple(harmless))
    return watch
