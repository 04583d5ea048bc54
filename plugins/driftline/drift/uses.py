"""What else the classifier's scores are good for: a validation set, training weights, and features to drop."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift.adversarial import LEAST_THRESHOLD, Adversary
from driftline.drift.classifier import Effort, deal, fit, screen
from driftline.drift.columns import type_columns
from driftline.drift.inputs import LEAST_ROWS, validate
from driftline.drift.table import Table, build
from driftline.drift.values import Array
from driftline.errors import ConfigError, DataError, TooLittleDataError

MAX_WEIGHT = 20.0
_COLUMNS = 24
_CHUNK = 100_000


def adversarial_split(
    reference: pd.DataFrame, current: pd.DataFrame, share: float, options: CheckOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reference as (train, validation), where validation is the `share` of rows that look most current."""
    if not (isinstance(share, float | np.floating) and 0 < share < 1):
        raise ConfigError(f"share is {share!r}. Use a number between 0 and 1, such as 0.2")
    scores = _reference_log_odds(reference, current, options)
    ties = np.random.default_rng(options.seed).random(len(scores))
    chosen = np.zeros(len(scores), bool)
    chosen[np.lexsort((ties, -scores))[: np.clip(round(share * len(scores)), 1, len(scores) - 1)]] = True
    return reference.loc[~chosen], reference.loc[chosen]


def adversarial_weights(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> pd.Series:
    """Weights, of mean 1 and at most MAX_WEIGHT, under which the reference looks like the current window."""
    weights = np.exp(_reference_log_odds(reference, current, options).clip(-7, 7))
    weights /= weights.mean()
    while weights.max() > MAX_WEIGHT:  # rescaling lifts the clipped weights again, so aim a little lower
        weights = np.minimum(weights, 0.99 * MAX_WEIGHT)
        weights /= weights.mean()
    result = pd.Series(weights, index=reference.index, name="weight")
    result.attrs["effective_sample_size"] = float(weights.sum() ** 2 / (weights**2).sum())
    return result


def features_to_drop(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> list[Hashable]:
    """The columns without which the windows look alike, most telling first."""
    table = _sample(reference, current, options)
    adversary = Adversary(table, options)
    threshold = LEAST_THRESHOLD if options.auc_threshold == "auto" else options.auc_threshold
    trial = adversary.trial(np.arange(len(table.names)))
    return [table.names[column] for column in adversary.peel(trial, threshold, most=len(table.names))]


def _sample(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> Table:
    validate(reference, current, options)
    if min(len(reference), len(current)) < LEAST_ROWS:
        raise TooLittleDataError(
            f"The windows have {len(reference):,} and {len(current):,} rows. Each needs at least {LEAST_ROWS}"
        )
    kinds = {name: kind for name, kind in type_columns(reference, current, options).kinds.items() if name in current}
    if not kinds:
        raise DataError("The windows share no column that can be compared. Name one in column_types")
    return build(_some(reference, options), _some(current, options), kinds, options.entity_column)


def _some(frame: pd.DataFrame, options: CheckOptions) -> pd.DataFrame:
    return frame.sample(min(len(frame), options.max_rows or len(frame)), random_state=options.seed % 2**32)


def _overlapping(table: Table) -> Array:
    """A column whose values the windows never share, such as a label that one lacks, would hide all other shifts."""
    shared = [np.isin(bins[: table.split], bins[table.split :]).any() for bins in table.bins]
    return np.flatnonzero(shared) if any(shared) else np.arange(len(shared))


def _reference_log_odds(reference: pd.DataFrame, current: pd.DataFrame, options: CheckOptions) -> Array:
    """A score for every reference row, from a model that did not learn from that row."""
    sample = _sample(reference, current, options)
    columns = _overlapping(sample)
    if options.lightgbm_params is None:  # of a wide table, read in full only the columns that may matter
        old, new = np.split(np.arange(sample.bounds[-1]), [sample.split])
        columns = screen(sample, columns, old, new, 2 * _COLUMNS)
    kinds = {sample.names[column]: sample.kind(column) for column in columns.tolist()}
    table = build(reference, _some(current, options), kinds, options.entity_column)
    folds = options.folds if options.folds > 1 else 3
    effort = Effort(options.max_rows, _COLUMNS, rounds=40, learning_rate=0.2)
    rows, fold_of = deal(table, folds, options.seed)
    old = rows < table.split
    scores = np.empty(len(reference))
    for fold in range(folds):
        seen = fold_of != fold
        model = fit(table, np.arange(len(kinds)), rows[seen & old], rows[seen & ~old], effort, options)
        unseen = np.sort(rows[~seen & old])
        for start in range(0, len(unseen), _CHUNK):
            chunk = unseen[start : start + _CHUNK]
            scores[chunk] = model.log_odds(model.features(chunk))
    return scores
