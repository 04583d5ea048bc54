"""What each candidate learns from, and which ensembles it averages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from driftline.config.check import CheckOptions
from driftline.drift.uses import adversarial_split, adversarial_weights, features_to_drop
from driftline.errors import TooLittleDataError
from driftline.training.arrays import Floats
from driftline.training.features import encode
from driftline.training.learners import Learner
from driftline.training.metrics import auc
from driftline.training.scorers import Member, merged

SHARES: Mapping[str, Mapping[str, float]] = {
    "blend": {"lightgbm": 0.45, "deep": 0.35, "linear": 0.2},
    "lightgbm": {"lightgbm": 1.0},
    "deep": {"deep": 1.0},
    "linear": {"linear": 1.0},
}
_LIGHT_BLEND = {"lightgbm": 0.8, "linear": 0.2}
_HALF_LIFE = 0.2  # as a share of the rows
_STAND_IN_SHARE = 0.1
_VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Blend:
    """A candidate made concrete: a weighted mean of the log-odds of ensembles."""

    learner: Learner
    shares: Mapping[str, float]

    def members(self) -> tuple[Member, ...]:
        ensembles = [(merged(self.learner.ensemble(name)), share) for name, share in self.shares.items()]
        return tuple(Member(scorer, share / len(scorers)) for scorers, share in ensembles for scorer in scorers)


@dataclass
class Candidates:
    """The candidates for one set of rows. Where `current` is None, the newest rows stand in for it."""

    plain: Learner
    current: pd.DataFrame | None = None

    def blend(self, name: str) -> Blend:
        if name in SHARES:
            return Blend(self.plain, SHARES[name])
        corrections = {
            "recent": self._recent,
            "adversarial_weights": self._adversarial_weights,
            "drop_drifting": self._drop_drifting,
            "adversarial_split": self._adversarial_split,
        }
        try:
            return corrections[name]()
        except TooLittleDataError:  # too few rows to tell any drift, so there is none to correct for
            return Blend(self.plain, _LIGHT_BLEND)

    def _recent(self) -> Blend:
        age = 1 - self.plain.rows.times.searchsorted(self.plain.rows.times, side="right") / len(self.plain.rows)
        return self._weighted("recent", 0.5 ** (age / _HALF_LIFE))

    def _adversarial_weights(self) -> Blend:
        # The square root trades some of the correction for a larger effective sample.
        return self._weighted("adversarial", np.sqrt(adversarial_weights(*self._windows).to_numpy()))

    def _drop_drifting(self) -> Blend:
        rows = self.plain.rows
        dropped = [str(name) for name in features_to_drop(*self._windows)][: rows.columns.shape[1] // 2]
        return Blend(
            replace(self.plain, rows=rows.without(dropped), variant="steady") if dropped else self.plain, _LIGHT_BLEND
        )

    def _adversarial_split(self) -> Blend:
        """The rows that look most current choose between trees and the linear ensemble. Then all rows are learned."""
        rows = self.plain.rows
        reference, current, options = self._windows
        held_out = rows.columns.index.isin(adversarial_split(reference, current, _VALIDATION_SHARE, options)[1].index)
        if len(np.unique(rows.positive[~held_out])) < 2:
            raise TooLittleDataError("The rows that look least current hold one class")
        learner, validation = replace(self.plain, rows=rows[~held_out]), rows[held_out]
        matrix = encode(learner.features, validation.columns)
        trees, linear = (
            np.mean([scorer.log_odds(matrix, learner.threads) for scorer in learner.ensemble(name)], axis=0)
            for name in ("lightgbm", "linear")
        )
        share = max((0.2, 0.05, 0.5, 0.8), key=lambda s: auc(validation.positive, (1 - s) * trees + s * linear))
        return Blend(self.plain, {"lightgbm": 1 - share, "linear": share})

    def _weighted(self, variant: str, weights: Floats) -> Blend:
        """Each class keeps a mean weight of 1, so that the samples stay balanced."""
        positive = self.plain.rows.positive
        means = np.where(positive, weights[positive].mean(), weights[~positive].mean())
        return Blend(replace(self.plain, row_weights=weights / means, variant=variant), _LIGHT_BLEND)

    @cached_property
    def _windows(self) -> tuple[pd.DataFrame, pd.DataFrame, CheckOptions]:
        rows = self.plain.rows
        current = rows.columns.tail(int(_STAND_IN_SHARE * len(rows))) if self.current is None else self.current
        options = CheckOptions(column_types=rows.kinds, seed=self.plain.seed, threads=self.plain.threads)
        return rows.columns, current.rename(columns=str), options
