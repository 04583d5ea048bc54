"""One comparison of a current window with a reference, from frames to a verdict."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift import charts
from driftline.drift.adversarial import Adversary, Trial
from driftline.drift.columns import type_columns
from driftline.drift.inputs import LEAST_ROWS, validate
from driftline.drift.nights import Nights, cut
from driftline.drift.survey import Reading, survey
from driftline.drift.table import EMPTY, Table, build, presence
from driftline.drift.threshold import Threshold, by_chance, learn_threshold
from driftline.drift.usual import Caution
from driftline.drift.watched import emptied_columns, stuck_ids
from driftline.results.check import Change, CheckResult, ColumnScore, Culprit, Status

_MOST_PEELED = 10
_MOST_CHARTED = 50
_MANY = 10  # with more culprits than this, their number is the news


def compare(
    reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions, learned: Mapping[str, Any] | None = None
) -> CheckResult:
    """`learned` is that of an earlier result. Whatever in it still fits the reference is not learned again."""
    validate(reference, current, options)
    nights = cut(reference, current, options)
    result = CheckResult(Status.TOO_LITTLE_DATA, "", *nights.extents)
    for title, frame in (("current window", current), ("reference", reference)):
        if len(frame) < LEAST_ROWS:
            count = "1 row" if len(frame) == 1 else f"{len(frame)} rows"
            return replace(result, summary=f"The {title} has {count}, and a verdict needs at least {LEAST_ROWS}.")

    old, new = reference.take(np.concatenate(nights.reference)), current.take(nights.current)
    typing = type_columns(old, new, options)
    kinds = {name: kind for name, kind in typing.kinds.items() if name in new.columns}
    absent = [name for name in (*typing.kinds, *typing.watched) if name not in new.columns]
    # A column that never held anything is no loss.
    empty = {name: "empty in the reference, and now absent" for name in absent if old[name].isna().all()}
    result = replace(
        result,
        set_aside=typing.set_aside | empty,
        new_columns=tuple(name for name in new.columns if name not in old.columns and name not in typing.set_aside),
    )
    lost = [Culprit(name, Status.BROKEN, Change.GONE, f"`{name}` is gone") for name in absent if name not in empty]
    table = build(old, new, kinds, options.entity_column, [len(rows) for rows in nights.reference])
    comparable = not np.isnan(table.values).all()
    caution = Caution.of(len(kinds), options.simultaneous_checks, len(nights.reference) if nights.starts else None)
    # Measures of empty or constant columns come out as NaN, which every test reads as "nothing to say".
    with np.errstate(all="ignore"):
        if watched := [name for name in typing.watched if name in old.columns and name in new.columns]:
            lost += emptied_columns(presence(old, new, watched, table), nights, caution)
            lost += stuck_ids(old, new, typing.set_aside)
        if comparable:
            result = _judge(result, table, nights, caution, options, learned)
    if lost:
        result = replace(result, status=Status.BROKEN, culprits=(*lost, *result.culprits))
    elif not comparable:
        return replace(result, summary="No column can be compared: each is empty or was set aside.")
    return replace(result, summary=_summary(result))


def _judge(
    result: CheckResult,
    table: Table,
    nights: Nights,
    caution: Caution,
    options: CheckOptions,
    learned: Mapping[str, Any] | None,
) -> CheckResult:
    automatic = options.auc_threshold == "auto"
    readings = survey(table, caution, timed=bool(nights.starts))
    steady = np.flatnonzero([reading.steady for reading in readings])
    columns = steady if automatic and len(steady) else np.arange(len(readings))

    # More rows to learn from give a higher AUC, so tonight gets no more than the nights that it is measured against.
    alike = automatic and len(nights.reference) > 1
    rows = int(np.clip(np.median(table.sizes[:-1]) // 2, 100, 1_000))
    adversary = Adversary(table, options, rows) if alike else Adversary(table, options)
    trial = adversary.trial(columns)
    if options.auc_threshold == "auto":
        threshold = learn_threshold(adversary, trial, table, nights.starts, caution, options, learned)
    else:
        threshold = Threshold(float(options.auc_threshold), by_chance(trial), {}, {})
    differs = adversary.differs(trial, threshold.auc)

    flagged = [column for column, reading in enumerate(readings) if reading.flagged]
    flagged = [column for column in flagged if automatic or differs or readings[column].finding.broken]
    flagged.sort(key=lambda column: readings[column].urgency, reverse=True)
    if differs:
        flagged += _others(adversary, trial, threshold, flagged)
    culprits = tuple(
        _culprit(table, column, readings[column], nights, charted=place < _MOST_CHARTED)
        for place, column in enumerate(flagged)
    )
    broken = any(culprit.status is Status.BROKEN for culprit in culprits)
    starts = [*(nights.starts[night] for night in threshold.nights), *nights.starts[-1:]]
    return replace(
        result,
        status=Status.BROKEN if broken else Status.DRIFT if culprits or differs else Status.OK,
        auc=trial.scores.auc,
        auc_threshold=threshold.auc,
        p_value=trial.p_value,
        usual_auc=threshold.usual,
        auc_course=charts.course("AUC", starts, [*threshold.nights.values(), trial.scores.auc]),
        culprits=culprits,
        columns=_column_scores(table, readings, trial),
        held_out=charts.held_out(trial.scores),
        learned=threshold.learned,
    )


def _others(adversary: Adversary, trial: Trial, threshold: Threshold, flagged: list[int]) -> list[int]:
    """The columns that still tell the windows apart once the flagged ones are gone."""
    remaining = np.setdiff1d(trial.columns, flagged)
    if not len(remaining):
        return []
    rest = trial if len(remaining) == len(trial.columns) else adversary.trial(remaining)
    return adversary.peel(rest, threshold.auc, _MOST_PEELED)


def _culprit(table: Table, column: int, reading: Reading, nights: Nights, charted: bool) -> Culprit:
    culprit = reading.finding.about(table.names[column])
    if not charted:
        return culprit
    course = charts.course(reading.signal.measure, nights.starts, reading.course)
    return replace(culprit, histogram=charts.histogram(table, column), course=course)


def _column_scores(table: Table, readings: list[Reading], trial: Trial) -> tuple[ColumnScore, ...]:
    total = sum(trial.importance.values()) or 1
    empty = table.counts[..., EMPTY]
    before, tonight = empty[:-1].sum(axis=0) / table.split, empty[-1] / table.sizes[-1]
    return tuple(
        ColumnScore(
            name,
            table.kind(column),
            round(reading.score, 3),
            float(trial.importance.get(column, 0) / total),
            reading.steady,
            float(before[column]),
            float(tonight[column]),
        )
        for column, (name, reading) in enumerate(zip(table.names, readings, strict=True))
    )


def _summary(result: CheckResult) -> str:
    if result.status is Status.OK:
        count = len(result.columns)
        return f"Nothing unusual in {'the 1 column' if count == 1 else f'the {count:,} columns'} compared."
    if not result.culprits:
        return f"The windows differ, with an AUC of {result.auc:.2f}, but no column stands out."
    more = len(result.culprits) - 1
    if result.status is Status.DRIFT and more >= _MANY:
        return f"{more + 1:,} of the {len(result.columns):,} columns changed. For one, {result.culprits[0].sentence}."
    others = "" if not more else "; 1 more column changed" if more == 1 else f"; {more:,} more columns changed"
    return f"{result.culprits[0].sentence}{others}."
