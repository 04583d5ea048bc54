"""From the log-odds of balanced samples to probabilities that hold on later rows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit

from driftline.training.arrays import Flags, Floats

_SLOPES = (0.05, 3.0)  # above zero, so that the order of the scores is kept
_SLOPE_DOUBT = 0.5  # the prior deviation of the slope from 1; it matters only when rows are few
_SURE = 20.0  # log-odds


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
    """Platt scaling, to be fitted on rows later than those that the scores were learned from."""

    def intercept_for(slope: float) -> float:
        reach = slope * np.abs(log_odds).max() + 30
        return float(brentq(lambda shift: expit(slope * log_odds + shift).mean() - positive.mean(), -reach, reach))

    def loss(slope: float) -> float:
        scaled = slope * log_odds + intercept_for(slope)
        return float(np.logaddexp(0, np.where(positive, -scaled, scaled)).sum() + ((slope - 1) / _SLOPE_DOUBT) ** 2 / 2)

    slope = float(minimize_scalar(loss, bounds=_SLOPES, method="bounded", options={"xatol": 1e-3}).x)
    return Calibration(slope, intercept_for(slope))
