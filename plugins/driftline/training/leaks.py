"""Columns that give the label away, as one that is filled in after the outcome often does."""

import numpy as np

from driftline.drift.values import HUGE
from driftline.training.features import fit_features
from driftline.training.metrics import auc
from driftline.training.rows import Rows

_TOO_GOOD = 0.98


def giveaways(rows: Rows) -> list[str]:
    """The columns that alone rank the rows almost perfectly, by their values or by being empty."""
    features, matrix = fit_features(rows.columns, rows.positive)
    found = []
    for feature, values in zip(features, matrix.T, strict=False):  # codes follow the features
        aucs = (auc(rows.positive, np.nan_to_num(values, nan=fill)) for fill in (-HUGE, HUGE))
        if any(max(value, 1 - value) >= _TOO_GOOD for value in aucs):
            found.append(feature.column)
    return found
