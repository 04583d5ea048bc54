"""How good scores are, how sure that is, and whether one model beats another."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

from driftline.errors import DataError, TooLittleDataError
from driftline.results.check import Curve
from driftline.results.training import Comparison, Confusion, Interval, Metrics
from driftline.training.arrays import Flags, Floats

_UPPER_QUANTILE = 0.95  # of a 90% range
_CURVE_POINTS = 100
_CALIBRATION_BINS = 10
_TIME_BLOCKS = 12


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    positive, (values,) = _read(labels, scores)
    return _auc_and_influence(positive, values)[0]


def evaluate(labels: ArrayLike, scores: ArrayLike, threshold: float) -> Metrics:
    """A row counts as predicted positive when its score is at or above the threshold."""
    positive, (values,) = _read(labels, scores)
    _, hits, false_alarms = _counts_by_threshold(positive, values)
    recalls, precisions = hits / hits[-1], hits / (hits + false_alarms)
    false_rates, true_rates = np.append(0, false_alarms / false_alarms[-1]), np.append(0, recalls)
    confusion = Confusion(*np.bincount(2 * positive + (values >= threshold), minlength=4).tolist())
    return Metrics(
        auc=float(np.diff(false_rates) @ (true_rates[1:] + true_rates[:-1]) / 2),
        pr_auc=float(np.diff(true_rates) @ precisions),
        recall=confusion.true_positives / int(hits[-1]),
        precision=confusion.true_positives / max(1, confusion.true_positives + confusion.false_positives),
        threshold=float(threshold),
        confusion=confusion,
        roc=_thinned(false_rates, true_rates, along=false_rates + true_rates),
        precision_recall=_thinned(recalls, precisions, along=recalls + false_rates[1:]),
        calibration=_calibration_curve(positive, values),
    )


def best_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """The threshold at which recall most exceeds the false positive rate (Youden's J)."""
    positive, (values,) = _read(labels, scores)
    thresholds, hits, false_alarms = _counts_by_threshold(positive, values)
    best = int(np.argmax(hits / hits[-1] - false_alarms / false_alarms[-1]))
    return float(thresholds[best : best + 2].mean())


def auc_interval(labels: ArrayLike, scores: ArrayLike, times: ArrayLike | None = None) -> Interval:
    """The AUC with its 90% range. With times, the range allows for rows that depend on their neighbours."""
    positive, (values,) = _read(labels, scores)
    value, influence = _auc_and_influence(positive, values)
    error, freedom = _standard_error(influence, positive, times)
    if error > 0 and 0 < value < 1:
        reach = stdtrit(freedom, _UPPER_QUANTILE) * error / (value * (1 - value))
        return Interval(value, float(expit(logit(value) - reach)), float(expit(logit(value) + reach)))
    # A perfect order shows no spread, yet the next row of the rarer class may be out of place.
    doubt = (1 - (1 - _UPPER_QUANTILE) ** (1 / (freedom + 1))) / 2
    return Interval(value, max(0.0, value - doubt), min(1.0, value + doubt))


def compare_aucs(
    labels: ArrayLike, champion_scores: ArrayLike, challenger_scores: ArrayLike, times: ArrayLike | None = None
) -> Comparison:
    """DeLong's paired test. With times, it allows for rows that depend on their neighbours."""
    positive, both = _read(labels, champion_scores, challenger_scores)
    (champion, its_influence), (challenger, influence) = (_auc_and_influence(positive, values) for values in both)
    gain = challenger - champion
    error, freedom = _standard_error(influence - its_influence, positive, times)
    if error > 1e-12:
        return Comparison(gain, error, float(stdtr(freedom, -gain / error)))
    # Every row agrees, so all that is left is a sign test on the rarer class.
    return Comparison(gain, 0.0, 0.5 ** min(_rarer_count(positive), 1000) if gain > 0 else 1.0)


def estimate_auc(probabilities: ArrayLike, model_error: float = 0.0) -> Interval:
    """The AUC to expect if each row turns out positive with the probability given. It needs no labels.

    The range covers the luck of the outcomes, and `model_error`: a model's `summary.estimate_error`. No estimate from
    scores can see a change in what the inputs mean.
    """
    chances = np.asarray(probabilities, dtype=float)
    if chances.ndim != 1 or not ((chances >= 0) & (chances <= 1)).all():
        raise DataError("To estimate an AUC, give one probability between 0 and 1 for each row")
    if min(chances.sum(), (1 - chances).sum()) < 1:
        raise TooLittleDataError(f"Among these {len(chances):,} rows, less than one is expected in one of the classes")
    value, variance = expected_auc(chances)
    reach = float(ndtri(_UPPER_QUANTILE)) * sqrt(variance + model_error**2)
    return Interval(value, max(0.0, value - reach), min(1.0, value + reach))


def expected_auc(chances: Floats) -> tuple[float, float]:
    """The mean and the variance of the AUC, over the outcomes that these probabilities allow."""
    positives, negatives = chances.sum(), (1 - chances).sum()
    beats, beaten_by = _placements(chances, chances, 1 - chances)
    own_pairs = chances * (1 - chances)  # a row cannot be both halves of a pair
    value = ((chances * beats).sum() * negatives - own_pairs.sum() / 2) / (positives * negatives - own_pairs.sum())
    swing = (beats - value) / positives - (beaten_by - value) / negatives
    return float(value), float((own_pairs * swing**2).sum())


def _read(labels: ArrayLike, *scores: ArrayLike) -> tuple[Flags, Sequence[Floats]]:
    classes = np.asarray(labels, dtype=float)
    columns = [np.asarray(values, dtype=float) for values in scores]
    if not ((classes == 0) | (classes == 1)).all():
        raise DataError("Labels must be 0 or 1. Leave out the rows that have none")
    if any(values.shape != (len(classes),) or not np.isfinite(values).all() for values in columns):
        raise DataError(f"Give one finite score for each of the {len(classes):,} labels")
    if not _rarer_count(positive := classes == 1):
        raise TooLittleDataError(f"An AUC needs both classes, and {positive.sum():,} of {len(classes):,} are positive")
    return positive, columns


def _rarer_count(positive: Flags) -> int:
    return int(min(positive.sum(), (~positive).sum()))


def _placements(scores: Floats, as_positive: Floats, as_negative: Floats) -> tuple[Floats, Floats]:
    """For each row, the share of negatives that it outscores and of positives that outscore it. Ties count half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (np.bincount(ranks, weights) / weights.sum() for weights in (as_positive, as_negative))
    return (np.cumsum(negatives) - negatives / 2)[ranks], (1 - np.cumsum(positives) + positives / 2)[ranks]


def _auc_and_influence(positive: Flags, scores: Floats) -> tuple[float, Floats]:
    """The AUC, and each row's part in its sampling error."""
    beats, beaten_by = _placements(scores, positive.astype(float), (~positive).astype(float))
    value = round(float(beats[positive].mean()), 14)
    return value, np.where(positive, (beats - value) / positive.sum(), (beaten_by - value) / (~positive).sum()).round(
        14
    )


def _standard_error(influence: Floats, positive: Flags, times: ArrayLike | None) -> tuple[float, int]:
    """DeLong's error or, if larger, the one between blocks of time; with its degrees of freedom."""
    variance = sum(
        len(part) * part.var(ddof=1) for part in (influence[positive], influence[~positive]) if len(part) > 1
    )
    freedom = max(1, _rarer_count(positive) - 1)
    if times is not None and len(sums := np.bincount(_time_blocks(times, len(positive)), influence)) > 1:
        between_blocks = len(sums) * sums.var(ddof=1)
        if between_blocks > variance:
            variance, freedom = between_blocks, min(freedom, len(sums) - 1)
    return sqrt(variance), freedom


def _time_blocks(times: ArrayLike, rows: int) -> NDArray[np.intp]:
    """Consecutive blocks of about equal size, which part no rows of one timestamp."""
    ranks = pd.Series(times).rank(method="min").to_numpy()
    if len(ranks) != rows or np.isnan(ranks).any():
        raise DataError(f"Give one time for each of the {rows:,} labels")
    return np.unique((ranks - 1) * _TIME_BLOCKS // rows, return_inverse=True)[1]


def _counts_by_threshold(positive: Flags, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each distinct score from the highest down, with the positives and the negatives at or above it."""
    lowered, ranks = np.unique(-scores, return_inverse=True)
    return (
        -lowered,
        np.cumsum(np.bincount(ranks, positive), dtype=float),
        np.cumsum(np.bincount(ranks, ~positive), dtype=float),
    )


def _thinned(x: Floats, y: Floats, along: Floats) -> Curve:
    kept = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _CURVE_POINTS)))
    return Curve(tuple(x[kept].round(5).tolist()), tuple(y[kept].round(5).tolist()))


def _calibration_curve(positive: Flags, scores: Floats) -> Curve:
    edges = np.quantile(scores, np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1])
    bins = np.searchsorted(edges, scores)
    rows = np.bincount(bins)
    predicted, observed = (np.bincount(bins, values)[rows > 0] / rows[rows > 0] for values in (scores, positive))
    return Curve(tuple(predicted.round(5).tolist()), tuple(observed.round(5).tolist()))
