"""Fitted members in the form that a model file stores. Each scores a row the same alone as in a batch."""

from dataclasses import dataclass
from functools import cached_property

import lightgbm
import numpy as np

from driftline.training.arrays import Floats, Matrix

_SOFT_LIMIT = 4.0  # standard deviations


@dataclass(frozen=True)
class Scaling:
    """Standard units for linear members. An empty cell is the mean, and an outlier counts only by its logarithm."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]

    @classmethod
    def of(cls, matrix: Matrix) -> "Scaling":
        filled = (column[~np.isnan(column)].astype(float) for column in matrix.T)
        moments = [(cells.mean(), cells.std()) if len(cells) else (0.0, 0.0) for cells in filled]
        return cls(
            tuple(float(mean) for mean, _ in moments), tuple(float(deviation) or 1.0 for _, deviation in moments)
        )

    def apply(self, matrix: Matrix) -> Floats:
        units = (matrix[:, : len(self.means)] - np.array(self.means)) / (_SOFT_LIMIT * np.array(self.deviations))
        units[np.isnan(units)] = 0
        return _SOFT_LIMIT * np.arcsinh(units)


@dataclass(frozen=True)
class LinearScorer:
    """The mean log-odds of linear members is itself linear."""

    scaling: Scaling
    weights: tuple[float, ...]
    intercept: float

    def log_odds(self, matrix: Matrix, threads: int) -> Floats:
        # A matrix product adds up in an order that depends on the number of rows.
        return np.cumsum(self.scaling.apply(matrix) * self.weights, axis=1)[:, -1] + self.intercept

    def importance(self) -> Floats:
        return np.abs(self.weights)


@dataclass(frozen=True)
class TreeScorer:
    trees: str  # in LightGBM's text format

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.trees)

    def log_odds(self, matrix: Matrix, threads: int) -> Floats:
        return np.asarray(self.booster.predict(matrix, raw_score=True, num_threads=threads))

    def importance(self) -> Floats:
        return np.asarray(self.booster.feature_importance("gain"), dtype=float)


@dataclass(frozen=True)
class Member:
    scorer: LinearScorer | TreeScorer
    share: float  # of the model's log-odds
