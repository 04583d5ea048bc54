"""Fitted members in the form that a model file stores. Each scores a row the same alone as in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import lightgbm
import numpy as np

from driftline.training.arrays import Floats, Matrix
from driftline.training.features import Category, Feature

_SOFT_LIMIT = 4.0  # standard deviations
_EFFECT_UNIT = 0.5  # log-odds


@dataclass(frozen=True)
class Scaling:
    """Standard units for linear members. An empty cell is the mean, and an outlier counts only by its square root."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]

    @classmethod
    def of(cls, features: Sequence[Feature], matrix: Matrix) -> "Scaling":
        means, deviations = zip(*map(_mean_and_unit, features, matrix.T), strict=True)
        return cls(means, deviations)

    def apply(self, matrix: Matrix) -> Floats:
        units = (matrix[:, : len(self.means)] - np.array(self.means)) / (_SOFT_LIMIT * np.array(self.deviations))
        units[np.isnan(units)] = 0
        # Square roots round alike in every loop that NumPy may pick, which logarithms do not.
        return _SOFT_LIMIT * units / np.sqrt(np.sqrt(1 + units * units))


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


def merged(seeds: Sequence[LinearScorer | TreeScorer]) -> Sequence[LinearScorer | TreeScorer]:
    """The fewest scorers with the same mean as these seeds of one ensemble."""
    if not (linear := [scorer for scorer in seeds if isinstance(scorer, LinearScorer)]):
        return seeds
    weights = np.mean([scorer.weights for scorer in linear], axis=0)
    intercept = np.mean([scorer.intercept for scorer in linear])
    return [LinearScorer(linear[0].scaling, tuple(weights.tolist()), float(intercept))]


def _mean_and_unit(feature: Feature, column: Matrix) -> tuple[float, float]:
    """Flags and categories get a fixed unit.

    Their deviation is tiny when a few rows alone differ, and dividing by it would free their weight from the penalty.
    """
    cells = column[~np.isnan(column)].astype(float)
    if not len(cells):
        return 0.0, 1.0
    low, high = cells.min(), cells.max()
    if isinstance(feature, Category):
        unit = _EFFECT_UNIT
    else:
        unit = (high - low) / 2 if ((cells == low) | (cells == high)).all() else cells.std()
    return float(cells.mean()), float(unit) or 1.0
