"""LightGBM members."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from driftline.training.arrays import Flags, Floats, Matrix
from driftline.training.sampling import Samples

PARAMETERS: Mapping[str, Any] = {
    "objective": "binary",
    "num_iterations": 60,
    "learning_rate": 0.125,
    "num_leaves": 31,
    "feature_fraction_bynode": 0.4,
    "max_bin": 63,
    "cat_smooth": 200,
    "cat_l2": 200,
    "max_cat_threshold": 16,
    "min_data_per_group": 200,
    "bin_construct_sample_cnt": 20_000,
    "deterministic": True,
    "force_row_wise": True,
    "verbosity": -1,
}


def fit_booster(
    features: Matrix,
    positive: Flags,
    parameters: Mapping[str, Any],
    row_weights: Floats | None = None,
    categorical: tuple[int, ...] = (),
) -> lightgbm.Booster:
    """One member. Leaves are kept large and shrunk, but never so much that a small sample cannot be split."""
    leaf_rows = int(np.clip(len(positive) // 40, 2, 40))
    settings = {**PARAMETERS, "min_data_in_leaf": leaf_rows, "lambda_l2": leaf_rows / 2, **parameters}
    rows = lightgbm.Dataset(
        features, positive.astype(np.float32), weight=row_weights, categorical_feature=[*categorical]
    )
    return lightgbm.train(settings, rows)


@dataclass(frozen=True)
class TreeMembers:
    boosters: list[lightgbm.Booster]
    threads: int

    def only(self, members: NDArray[np.intp]) -> "TreeMembers":
        return TreeMembers([self.boosters[member] for member in members], self.threads)

    def probabilities(self, features: Matrix) -> Floats:
        return np.column_stack([booster.predict(features, num_threads=self.threads) for booster in self.boosters])


def fit_tree_members(
    features: Matrix, positive: Flags, samples: Samples, rng: np.random.Generator, threads: int
) -> TreeMembers:
    boosters = [
        fit_booster(features[rows], positive[rows], {"seed": int(rng.integers(2**31)), "num_threads": threads})
        for rows in samples.rows_by_member()
    ]
    return TreeMembers(boosters, threads)
