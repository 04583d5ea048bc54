"""From the log-odds of balanced samples to probabilities that hold on later rows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from driftline.training.arrays import Flags, Floats
from driftline.training.metrics import auc, expected_auc

_LEAST_SLOPE, _MOST_SLOPE = 0.05, 3.0  # above zero, so that the order of the scores is kept
_PRIOR_ROWS = 10  # of the rarer class: how much a slope of 1 counts for against the rows
_SURE = 20.0  # log-odds
_BLOCKS = 8
_UNSEEN_ERROR = 0.02  # in AUC: later windows stray further than those that the calibration was fitted on


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float

    def probabilities(self, log_odds: Floats) -> Floats:
        scaled = self.slope * log_odds + self.intercept
        # Beyond about 37 every probability would round to 1, and rows would tie.
        excess = np.maximum(np.abs(scaled) - _SURE, 0)
        return expit(scaled - np.sign(scaled) * (excess - excess / (1 + excess / 5)))


def calibrate(log_odds: Floats, positive: Flags) -> Calibration:
    """The logistic curve under which these rows' probabilities imply their real positive rate and their real AUC.

    Give rows later than those that the scores were learned from. A fit by likelihood (Platt's) lets a few confident
    mistakes flatten the whole curve, which then understates the AUC.
    """
    in_order = np.sort(log_odds)

    def with_slope(slope: float) -> Calibration:
        reach = slope * np.abs(in_order).max() + 30
        shift = brentq(lambda shift: expit(slope * in_order + shift).mean() - positive.mean(), -reach, reach, xtol=1e-6)
        return Calibration(slope, float(shift))

    def implied_auc(slope: float) -> float:
        return expected_auc(with_slope(slope).probabilities(in_order))[0]

    rarer = int(min(positive.sum(), (~positive).sum()))
    target = (rarer * auc(positive, log_odds) + _PRIOR_ROWS * implied_auc(1.0)) / (rarer + _PRIOR_ROWS)
    if target <= implied_auc(_LEAST_SLOPE):
        return with_slope(_LEAST_SLOPE)
    if target >= implied_auc(_MOST_SLOPE):
        return with_slope(_MOST_SLOPE)
    return with_slope(float(brentq(lambda slope: implied_auc(slope) - target, _LEAST_SLOPE, _MOST_SLOPE, xtol=1e-3)))


def estimate_error(probabilities: Floats, positive: Flags) -> float:
    """How far the label-free estimate strays from the real AUC over blocks of time, beyond the luck of the outcomes."""
    excess = []
    for chances, labels in zip(np.array_split(probabilities, _BLOCKS), np.array_split(positive, _BLOCKS), strict=True):
        if labels.any() and not labels.all():
            value, luck = expected_auc(chances)
            excess.append((value - auc(labels, chances)) ** 2 - luck)
    return float(np.sqrt(max(0.0, float(np.mean(excess or [0.0]))) + _UNSEEN_ERROR**2))
