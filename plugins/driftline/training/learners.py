"""The three ensembles that candidates are made of, fitted on one set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from driftline.training.arrays import Floats, Matrix, chunks
from driftline.training.features import Feature, fit_features
from driftline.training.linear import LinearMembers, fit_linear_members
from driftline.training.rows import Rows
from driftline.training.sampling import Samples, undersample
from driftline.training.scorers import LinearScorer, Scaling, TreeScorer
from driftline.training.trees import fit_booster

Scorer = LinearScorer | TreeScorer

LINEAR_SEEDS, LINEAR_FOLDS = 10, 5
_LINEAR_COLUMNS = 300


@dataclass(frozen=True)
class Forest:
    """LightGBM members, one a seed. Seeds take turns among the styles, since unlike members average best."""

    styles: tuple[Mapping[str, Any], ...]
    seeds: tuple[int, int]  # fewest and most: a small sample is noisy, and cheap to draw again
    cells: int  # in all seeds' samples together, which settles their number
    max_rows: int  # in one seed's sample


_RANDOM_SPLITS = {"extra_trees": True, "feature_fraction_bynode": 0.9}
_DEEP = {"num_iterations": 200, "num_leaves": 127, "min_data_in_leaf": 10, "lambda_l2": 5, "max_bin": 255}
FORESTS = {
    "lightgbm": Forest(({}, _RANDOM_SPLITS | {"learning_rate": 0.18, "num_leaves": 63}), (2, 10), 800_000, 50_000),
    "deep": Forest((_DEEP | {"learning_rate": 0.05}, _DEEP | _RANDOM_SPLITS), (2, 6), 400_000, 200_000),
}


@dataclass
class Learner:
    """Fits each ensemble on demand and only once, so that candidates share the work."""

    rows: Rows
    seed: int
    threads: int
    row_weights: Floats | None = None
    variant: str = "plain"  # tells apart the learners of one fold
    _fitted: dict[str, list[Scorer]] = field(default_factory=dict, init=False)

    @cached_property
    def _encoded(self) -> tuple[tuple[Feature, ...], Matrix]:
        return fit_features(self.rows.columns, self.rows.positive)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self._encoded[0]

    def ensemble(self, name: str) -> list[Scorer]:
        """One scorer for each seed."""
        if name not in self._fitted:
            self._fitted[name] = self._fit_linear() if name == "linear" else self._fit_forest(FORESTS[name])
        return self._fitted[name]

    def linear_members(self, samples: Samples) -> tuple[Scaling, LinearMembers]:
        matrix = self._encoded[1][:, : len(self.features)]
        scaling = Scaling.of(self.features, matrix)
        scaled = np.empty(matrix.shape, dtype=np.float32)
        for part in chunks(len(matrix), matrix.shape[1], 2**18):
            scaled[part] = scaling.apply(matrix[part])
        if len(self.features) <= _LINEAR_COLUMNS:
            return scaling, self._regress(scaled, samples)
        # PCA takes time by the cube of the columns, so only those that differ most between the classes enter it.
        kept = np.argsort(-np.abs(self.rows.positive.astype(np.float32) @ scaled), kind="stable")[:_LINEAR_COLUMNS]
        members = self._regress(scaled[:, kept], samples)
        weights = np.zeros((len(self.features), len(members.intercepts)))
        weights[kept] = members.weights
        return scaling, LinearMembers(weights, members.intercepts)

    def _regress(self, scaled: Matrix, samples: Samples) -> LinearMembers:
        return fit_linear_members(scaled, self.rows.positive, samples, self.row_weights, least_deviation=1.0)

    def _fit_linear(self) -> list[Scorer]:
        samples = undersample(self.rows.positive, LINEAR_SEEDS, LINEAR_FOLDS, np.random.default_rng(self.seed % 2**32))
        scaling, members = self.linear_members(samples)
        weights = members.weights.T.reshape(LINEAR_SEEDS, LINEAR_FOLDS, -1).mean(axis=1)
        intercepts = members.intercepts.reshape(LINEAR_SEEDS, LINEAR_FOLDS).mean(axis=1)
        return [LinearScorer(scaling, tuple(w.tolist()), float(b)) for w, b in zip(weights, intercepts, strict=True)]

    def _fit_forest(self, forest: Forest) -> list[Scorer]:
        matrix, positive = self._encoded[1], self.rows.positive
        sample_rows = min(2 * positive.sum(), 2 * (~positive).sum(), forest.max_rows)
        turns = forest.cells // (sample_rows * max(matrix.shape[1], 20) * len(forest.styles))
        seeds = int(np.clip(turns * len(forest.styles), *forest.seeds))
        rng = np.random.default_rng(self.seed % 2**32)
        codes = tuple(range(len(self.features), matrix.shape[1]))
        scorers: list[Scorer] = []
        for turn, rows in enumerate(undersample(positive, seeds, 1, rng, forest.max_rows).rows_by_member()):
            style = forest.styles[turn % len(forest.styles)]
            parameters = {**style, "seed": int(rng.integers(2**31)), "num_threads": self.threads}
            weights = None if self.row_weights is None else self.row_weights[rows]
            booster = fit_booster(matrix[rows], positive[rows], parameters, weights, codes)
            scorers.append(TreeScorer(booster.model_to_string()))
        return scorers
